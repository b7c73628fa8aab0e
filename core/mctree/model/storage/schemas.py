"""A schema as versioned JSON, which every later release must open."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from mctree.messages import refuse_unknown_format
from mctree.model.outcomes.base import Outcome
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.outcomes.counts.outcome import Count
from mctree.model.outcomes.numbers.outcome import Number
from mctree.model.outcomes.times.outcome import Time
from mctree.model.schema import Cohort, Feature, Profile, Schema
from mctree.model.tree import Tree

SCHEMA_FORMAT = 3  # earlier formats lack some fields, whose defaults are right for them

_OUTCOMES: dict[str, type[Outcome]] = {
    outcome.kind: outcome for outcome in (Classes, Number, Count, Time)
}


def schema_to_stored(schema: Schema) -> dict[str, Any]:
    stored = asdict(schema)
    stored["outcome"]["kind"] = schema.outcome.kind
    return {"format": SCHEMA_FORMAT, **stored}


def schema_from_stored(stored: Mapping[str, Any], load_tree: Callable[[], Tree]) -> Schema:
    """`load_tree` gives any tree of this schema. Only format 1 needs one."""
    fields = dict(stored)
    refuse_unknown_format("schema", number := fields.pop("format"), SCHEMA_FORMAT)
    if number == 1 and len(fields["classes"]) == 2:  # it names no event, and showed the rarer class
        first, second = load_tree().nodes[0].train.rows
        fields["positive_class"] = int(second <= first)
    if number <= 2:
        moved = fields.keys() & {"positive_class", "error_costs", "min_recall"}
        fields["outcome"] = {"kind": "class", "labels": fields.pop("classes")}
        fields["outcome"] |= {name: fields.pop(name) for name in moved}
    outcome = _frozen(fields["outcome"])
    fields["outcome"] = _OUTCOMES[outcome.pop("kind")](**outcome)
    fields["features"] = list(map(_feature, fields["features"]))
    return Schema(**_frozen(fields))


def _feature(stored: Mapping[str, Any]) -> Feature:
    fields = _frozen(stored)
    if profile := fields.get("profile"):
        cohorts = {k: profile[k] and Cohort(**_frozen(profile[k])) for k in ("train", "test")}
        fields["profile"] = Profile(**_frozen({**profile, **cohorts}))
    return Feature(**fields)


def _frozen(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _as_tuples(value) for name, value in fields.items()}


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
