"""How coded values are spelled, in JSON and in sentences."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

from mctree.messages import json_number, number_text, one_line, rough
from mctree.model.rows import Label, label_key
from mctree.model.schema import Feature

SECONDS_A_DAY = 86_400

_EXACT_DIGITS = 15  # of a float
_EPOCH = datetime(1970, 1, 1)
_LEADING_UNITS = frozenset("$£€¥₹₩")
_ATTACHED_UNITS = frozenset(["%", "‰", "°", "°C", "°F"])
_RULE_SYNTAX = re.compile(r'["<>=!{}]|\s(and|or|in|is|not)\s|^[\s(\d-]|\s$')


def date_text(seconds: float) -> str:
    """ISO 8601 in UTC, with no time at midnight. Such strings sort as their moments do."""
    return (_EPOCH + timedelta(seconds=seconds)).isoformat().removesuffix("T00:00:00")


def zone_hours(feature: Feature) -> float:
    """By how much the time zone of a column of dates is ahead of UTC."""
    return float((feature.reading.get("offsets") or [0])[0])


def moment_text(feature: Feature, seconds: float) -> str:
    """With its zone where training's was not UTC, since a time without one is read in that."""
    if not (hours := zone_hours(feature)):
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


def quoted(category: Label) -> str:
    return one_line(json.dumps(category, ensure_ascii=False))


def spoken_category(category: Label) -> str:
    return f'"{category}"' if isinstance(category, str) else label_key(category)


def spoken_name(feature: Feature) -> str:
    return feature.label or feature.name


def rule_name(feature: Feature) -> str:
    """A column's name in a rule, quoted only where it could be taken for the rule's syntax."""
    name = feature.name
    return quoted(name) if _RULE_SYNTAX.search(name) or one_line(name) != name else name
