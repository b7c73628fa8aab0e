"""The phrases and forms of numbers that sentences, warnings and refusals share."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from mctree.errors import Invalid, Notice, UnsupportedFormat

LARGEST_EXACT_INTEGER = 2**53

_QUOTED_LENGTH = 60
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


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


def json_number(number: float) -> int | float:
    whole = float(number).is_integer() and abs(number) <= LARGEST_EXACT_INTEGER
    return int(number) if whole else number


def number_text(number: float) -> str:
    """The shortest decimal that reads back as `number`, without an exponent unless extreme."""
    text = repr(number).removesuffix(".0")
    return f"{Decimal(text):f}" if "e" in text and 1e-9 <= abs(number) < 1e21 else text


def one_line(text: str) -> str:
    """Spell out control characters, which would break a line, a terminal or XML."""
    return _CONTROL.sub(lambda found: json.dumps(found[0])[1:-1], text)


def listed(items: Sequence[str], conjunction: str) -> str:
    if len(items) < 3:
        return f" {conjunction} ".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def percent(share: float) -> str:
    """To two digits, or as many as it takes not to say 100% of what is less."""
    if share > 0.99:
        return "100%" if share == 1 else f"{min(100 * share, 99.9):.1f}%"
    return f"{rough(100 * share)}%"


def rough(number: float, digits: int = 2) -> str:
    return number_text(float(f"{number:.{digits}g}"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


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
