"""How coded values are spelled, in JSON and in sentences."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

from mctree.model.schema import Feature, Label, Schema, label_key

SECONDS_A_DAY = 86_400
LARGEST_EXACT_INTEGER = 2**53

_EXACT_DIGITS = 15  # of a float
_EPOCH = datetime(1970, 1, 1)
_LEADING_UNITS = frozenset("$£€¥₹₩")
_ATTACHED_UNITS = frozenset(["%", "‰", "°", "°C", "°F"])
_BARE_ANSWERS = frozenset(["yes", "no", "y", "n", "true", "false", "t", "f"])
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_RULE_SYNTAX = re.compile(r'["<>=!{}]|\s(and|or|in|is|not)\s|^[\s(\d-]|\s$')


def json_number(number: float) -> int | float:
    whole = float(number).is_integer() and abs(number) <= LARGEST_EXACT_INTEGER
    return int(number) if whole else number


def number_text(number: float) -> str:
    """The shortest decimal that reads back as `number`, without an exponent unless extreme."""
    text = repr(number).removesuffix(".0")
    return f"{Decimal(text):f}" if "e" in text and 1e-9 <= abs(number) < 1e21 else text


def date_text(seconds: float) -> str:
    """ISO 8601 in UTC, with no time at midnight. Such strings sort as their moments do."""
    return (_EPOCH + timedelta(seconds=seconds)).isoformat().removesuffix("T00:00:00")


def moment_text(feature: Feature, seconds: float) -> str:
    """With its zone where training's was not UTC, since a time without one is read in that."""
    hours = (feature.reading.get("offsets") or [0])[0]
    if not hours:
        return date_text(seconds)
    moment = (_EPOCH + timedelta(seconds=seconds)).replace(tzinfo=UTC)
    with suppress(OverflowError):  # at the ends of the calendar
        moment = moment.astimezone(timezone(timedelta(hours=hours)))
    return moment.isoformat()


def ordered_value(feature: Feature, value: float) -> float | str:
    """A number or date as JSON holds it."""
    return moment_text(feature, value) if feature.kind == "date" else json_number(value)


def ordered_text(feature: Feature, value: float) -> str:
    return moment_text(feature, value) if feature.kind == "date" else number_text(value)


def is_percentage(feature: Feature) -> bool:
    """Its cells were written as 45%, and are held as 0.45."""
    return feature.kind == "numeric" and bool(feature.reading.get("percent"))


def unit_affixes(feature: Feature) -> tuple[str, str]:
    """What stands before and after a number: $5, 5%, 5 years."""
    unit = feature.unit
    if is_percentage(feature):
        unit = unit or "%"
        if "%" not in unit and "cent" not in unit:
            unit = f"% {unit}"
        return "", unit if unit.startswith("%") else f" {unit}"
    if not unit or feature.kind != "numeric":
        return "", ""
    if unit in _LEADING_UNITS:
        return unit, ""
    return "", unit if unit in _ATTACHED_UNITS else f" {unit}"


def with_unit(feature: Feature, value: float) -> str:
    before, after = unit_affixes(feature)
    if is_percentage(feature):
        return f"{rough(100 * value, _EXACT_DIGITS)}{after}"
    return f"{before}{ordered_text(feature, value)}{after}"


def one_line(text: str) -> str:
    """Spell out control characters, which would break a line, a terminal or XML."""
    return _CONTROL.sub(lambda found: json.dumps(found[0])[1:-1], text)


def quoted(category: Label) -> str:
    return one_line(json.dumps(category, ensure_ascii=False))


def spoken_category(category: Label) -> str:
    return f'"{category}"' if isinstance(category, str) else label_key(category)


def spoken_name(feature: Feature) -> str:
    return feature.label or feature.name


def rule_name(feature: Feature) -> str:
    """A column's name in a rule, quoted only where it could be taken for the rule's syntax."""
    name = feature.name
    return quoted(name) if _RULE_SYNTAX.search(name) or _CONTROL.search(name) else name


def class_text(schema: Schema, index: int) -> str:
    """A class in a sentence. One that means nothing alone (1, yes) is given its column."""
    label = schema.classes[index]
    if isinstance(label, str) and label.casefold() not in _BARE_ANSWERS:
        return label
    return f"{schema.target} = {label_key(label)}"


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
