"""Which class is the event, and whether a tree is read for that event's risk."""

from mctree.model.schema import RISK_OBJECTIVES, Schema
from mctree.model.tree import Tree


def positive_class(tree: Tree, schema: Schema) -> int | None:
    """A schema of format 1 names none, so it gets a job's default: the rarer class of two."""
    if schema.positive_class is not None or len(schema.classes) != 2:
        return schema.positive_class
    first, second = tree.nodes[0].train.by_weight
    return int(second <= first)


def is_risk_tree(tree: Tree, schema: Schema) -> bool:
    """It was grown to rank cases by risk or to find the events, or under a direction of risk."""
    return positive_class(tree, schema) is not None and (
        schema.objective in RISK_OBJECTIVES or any(feature.monotone for feature in schema.features)
    )
