"""A tree's nodes, rules and columns as JSON."""

from typing import Literal

from typing_extensions import TypedDict

from mctree.model.disclosure import disclosed
from mctree.model.explain import plain, wording
from mctree.model.explain.conditions import Condition, Operands, merged_conditions, rule_text
from mctree.model.outcomes.answers import NodeFields, RuleFields
from mctree.model.rows import Label
from mctree.model.schema import Direction, Feature, Kind, Schema
from mctree.model.tree import SplitTest, Tree

TREE_JSON_FORMAT = 1


class Question(Operands):
    """A value goes to `yes` if it is below `threshold`, among `values`, or missing, as `op` says.

    `missing` names the branch of a missing value. A date's threshold is an ISO string.
    """

    feature: str
    op: Literal["<", "in", "missing"]
    missing: Literal["yes", "no"]


class Leaf(NodeFields):
    """`n` and `counts` are real training rows. Any weights are in `weighted_counts`.

    With classes, `value` is the event's probability, or null without an event. Otherwise it is a
    mean, a rate or a hazard ratio, and the fields beside it are those of a Prediction. For a time,
    the root and each leaf have a `curve`.
    """

    id: int


class SplitNode(NodeFields):
    id: int
    test: Question
    yes: "SplitNode | Leaf"
    no: "SplitNode | Leaf"


class Nodes(TypedDict):
    format: int
    root: SplitNode | Leaf


class ConditionJson(Operands):
    """`op` is one of a Step's, or `between` for `low <= value < high`."""

    feature: str
    op: str
    or_missing: bool
    text: str


class Rule(RuleFields):
    """`words` is the rule as people write it. `text` is exact for any value, missing ones too."""

    leaf_id: int
    conditions: list[ConditionJson]
    words: str
    text: str


class TreeColumn(TypedDict):
    """A feature, with the job's options for it and what training showed of it.

    `low` and `high` are its training range, rounded outward. `whole` says that it held whole
    numbers, `percent` that its cells were written as 45% for 0.45, and `had_gaps` that it had
    missing values.
    """

    name: str
    kind: Kind
    label: str | None
    unit: str | None
    cost: float
    fixed: bool
    whole: bool
    percent: bool  # its cells were written as 45%, and its values are 0.45
    low: float | str | None
    high: float | str | None
    categories: list[Label]
    ordered: bool
    monotone: Direction | None
    had_gaps: bool


def tree_json(tree: Tree, schema: Schema) -> Nodes:
    answers = schema.outcome.answers(tree, schema)
    described: dict[int, SplitNode | Leaf] = {}
    for node_id, node in reversed(list(enumerate(tree.nodes))):  # children come after their parent
        if node.test is None:
            leaf: Leaf = {"id": node_id, **answers.node(node_id)}
            described[node_id] = leaf
        else:
            split: SplitNode = {
                "id": node_id,
                "test": _question(node.test, schema),
                **answers.node(node_id),
                "yes": described[node.yes],
                "no": described[node.no],
            }
            described[node_id] = split
    return {"format": TREE_JSON_FORMAT, "root": described[0]}


def rules_json(tree: Tree, schema: Schema) -> list[Rule]:
    answers = schema.outcome.answers(tree, schema)
    by_leaf = {leaf_id: merged_conditions(path, schema) for leaf_id, path in tree.paths().items()}
    return [
        {
            "leaf_id": leaf_id,
            "conditions": list(map(_condition_json, conditions)),
            "words": plain.rule_words(conditions),
            "text": rule_text(conditions),
            **answers.rule(leaf_id),
        }
        for leaf_id, conditions in by_leaf.items()
    ]


def describe_columns(tree: Tree, schema: Schema) -> list[TreeColumn]:
    tree, schema = disclosed(tree, schema)
    return [describe_column(feature) for feature in schema.tested_by(tree)]


def describe_column(feature: Feature) -> TreeColumn:
    return {
        "name": feature.name,
        "kind": feature.kind,
        "label": feature.label,
        "unit": feature.unit,
        "cost": feature.cost,
        "fixed": feature.fixed,
        "whole": feature.whole,
        "percent": wording.is_percentage(feature),
        "low": None if feature.low is None else wording.ordered_value(feature, feature.low),
        "high": None if feature.high is None else wording.ordered_value(feature, feature.high),
        "categories": list(feature.categories),
        "ordered": feature.ordered,
        "monotone": feature.monotone,
        "had_gaps": feature.had_gaps,
    }


def _condition_json(condition: Condition) -> ConditionJson:
    return {
        "feature": condition.feature.name,
        "op": condition.op,
        **condition.operands(),
        "or_missing": condition.or_missing,
        "text": plain.words(condition),
    }


def _question(test: SplitTest, schema: Schema) -> Question:
    return {
        "feature": schema.features[test.feature].name,
        "op": test.op,
        **Condition.of(test, True, schema).operands(),
        "missing": "yes" if test.missing_goes_yes else "no",
    }
