"""Paging by key, so that a page never repeats or skips an item when rows come and go."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import sqlalchemy as sa

from mctree.errors import Invalid

Item = TypeVar("Item")


class Page(NamedTuple, Generic[Item]):
    items: Sequence[Item]
    next_cursor: str | None


def bad_cursor() -> Invalid:
    return Invalid("cursor is not one that this list gave. Pass its next_cursor.", field="cursor")


def cursor_number(cursor: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", cursor):
        raise bad_cursor()
    return int(cursor)


def page_of(
    rows: Sequence[sa.Row[Any]], limit: int, key: str, read: Callable[[sa.Row[Any]], Item]
) -> Page[Item]:
    """Make a page of rows that were fetched with one to spare."""
    next_cursor = str(getattr(rows[limit - 1], key)) if len(rows) > limit else None
    return Page([read(row) for row in rows[:limit]], next_cursor)


def newest_first(
    connection: sa.Connection,
    query: sa.Select[Any],
    limit: int,
    cursor: str | None,
    read: Callable[[sa.Row[Any]], Item],
) -> Page[Item]:
    number = query.selected_columns["number"]
    if cursor is not None:
        query = query.where(number < cursor_number(cursor))
    rows = connection.execute(query.order_by(number.desc()).limit(limit + 1)).all()
    return page_of(rows, limit, "number", read)
