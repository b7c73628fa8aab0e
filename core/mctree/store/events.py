"""Who did what. An event is written with the change that it tells of, and is never erased."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import sqlalchemy as sa

from mctree.store.database import Database
from mctree.store.ids import searchable_name
from mctree.store.paging import Page, newest_first
from mctree.store.records import Json, as_record
from mctree.store.sql_tables import events

Action = Literal[
    "publish",
    "rollback",
    "change_note",
    "stop",
    "purge",
    "change_log",
    "erase_case",
    "add_outcomes",
    "delete_dataset",
    "delete_job",
    "delete_tree",
    "create_key",
    "revoke_key",
]


@dataclass(frozen=True)
class Event:
    at: float
    key: str | None
    action: Action
    subject: str
    model: str | None
    details: Json


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, limit: int, cursor: str | None, model: str | None = None) -> Page[Event]:
        query = events.select()
        if model is not None:
            query = query.filter_by(model=searchable_name(model))
        with self._database.read() as connection:
            return newest_first(connection, query, limit, cursor, partial(as_record, Event))


def record_event(
    database: Database,
    connection: sa.Connection,
    by: str | None,
    action: Action,
    subject: str,
    *,
    model: str | None = None,
    **details: Any,
) -> None:
    """`by` is a key's name, and `subject` a name or id. Never pass personal data: it would stay."""
    connection.execute(
        events.insert().values(
            at=database.now(), key=by, action=action, subject=subject, model=model, details=details
        )
    )
