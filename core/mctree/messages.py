"""The phrases that warnings and refusals share."""

from collections.abc import Sequence
from typing import Any

from mctree.errors import Invalid, Notice, UnsupportedFormat

_QUOTED_LENGTH = 60


def quote(value: Any) -> str:
    """A user's value, short enough for a message and with control characters escaped."""
    text = value if isinstance(value, str) else repr(value)
    if len(text) > _QUOTED_LENGTH:
        text = text[:_QUOTED_LENGTH] + "…"
    return repr(text) if isinstance(value, str) else text


def listing(items: Sequence[str], total: int | None = None, shown: int = 5) -> str:
    """The first few items, and how many more there are."""
    more = (len(items) if total is None else total) - len(items[:shown])
    return ", ".join(items[:shown]) + (f" and {more:,} more" if more > 0 else "")


def quote_all(values: Sequence[Any], shown: int = 5) -> str:
    return listing([quote(value) for value in values[:shown]], len(values), shown)


def notice(code: str, message: str, column: str | None = None) -> Notice:
    if column is None:
        return {"code": code, "message": message}
    return {"code": code, "message": message, "column": column}


def refuse_unknown_format(what: str, stored: int, newest: int) -> None:
    if stored not in range(1, newest + 1):
        raise UnsupportedFormat(
            f"This release of mctree cannot read this {what}, in format {stored}. It reads "
            f"formats 1 to {newest}. Upgrade mctree."
        )


def refused(field: str, finding: str) -> Invalid:
    return Invalid(f"{field}: {finding}", field=field)
