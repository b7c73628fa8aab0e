"""A schema's classes, for code that has no meaning without them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from mctree.errors import Invalid
from mctree.model.schema import RISK_OBJECTIVES, Schema

if TYPE_CHECKING:
    from mctree.model.outcomes.classes.outcome import Classes


def classes_of(schema: Schema, option: str | None = None) -> "Classes":
    """`option` is what asked for them, and is refused by name if there are none."""
    if (kind := schema.outcome.kind) != "class":
        detail = f"{option or 'This'} needs classes, but this tree predicts a {kind}."
        raise Invalid(detail, field=option)
    return cast("Classes", schema.outcome)


def with_classes(schema: Schema, **changes: Any) -> Schema:
    return replace(schema, outcome=replace(classes_of(schema), **changes))


def is_risk_tree(schema: Schema) -> bool:
    """It was grown to rank cases by risk or to find the events, or under a direction of risk."""
    return classes_of(schema).positive_class is not None and (
        schema.objective in RISK_OBJECTIVES or any(feature.monotone for feature in schema.features)
    )
