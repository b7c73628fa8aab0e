"""The phrases that warnings and refusals share."""

from collections.abc import Sequence
from typing import Any

from mctree.errors import Notice, OverLimit
from mctree.limits import Limits

_QUOTED_LENGTH = 60


def quote(value: Any) -> str:
    """A user's value, short enough for a message and with control characters escaped."""
    if isinstance(value, str) and len(value) > _QUOTED_LENGTH:
        value = value[:_QUOTED_LENGTH] + "…"
    return repr(value)


def listing(items: Sequence[str], total: int | None = None, shown: int = 5) -> str:
    """The first few items, and how many more there are."""
    more = (len(items) if total is None else total) - len(items[:shown])
    return ", ".join(items[:shown]) + (f" and {more:,} more" if more > 0 else "")


def quote_all(values: Sequence[Any], shown: int = 5) -> str:
    return listing([quote(value) for value in values[:shown]], len(values), shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def notice(code: str, message: str, column: str | None = None) -> Notice:
    if column is None:
        return {"code": code, "message": message}
    return {"code": code, "message": message, "column": column}


def over_limit(limits: Limits, name: str, what: str) -> OverLimit:
    return OverLimit(
        f"{what}: the limit {name} is {getattr(limits, name)}. "
        f"Send less, or raise MCTREE_{name.upper()}."
    )
