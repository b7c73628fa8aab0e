"""A tree described in JSON: its nodes, rules, columns and figures."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from mctree.errors import Notice
from mctree.model.disclosure import disclosed
from mctree.model.explain import appearance, wording
from mctree.model.explain.conditions import (
    Condition,
    ConditionJson,
    Operands,
    merged_conditions,
    rule_text,
)
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.rates import by_class, smoothed_rates
from mctree.model.outcomes.classes.risk_table import Curves, RiskRow, curves, risk_table
from mctree.model.quality.figures import MetricSets, describe_metrics, describe_sample
from mctree.model.quality.importances import importances
from mctree.model.quality.sample import Sample
from mctree.model.quality.scoring import Scorer
from mctree.model.quality.tree_warnings import tree_warnings
from mctree.model.rows import Label, Rows, label_key
from mctree.model.schema import Direction, Feature, Kind, Schema
from mctree.model.tree import SplitTest, Tree

TREE_JSON_FORMAT = 1


class _Counted(TypedDict):
    counts: dict[str, int]
    weighted_counts: NotRequired[dict[str, float]]
    probabilities: dict[str, float]


class Question(Operands):
    feature: str
    op: Literal["<", "in", "missing"]
    missing: Literal["yes", "no"]


class Leaf(_Counted):
    id: int
    label: Label


class Split(_Counted):
    id: int
    test: Question
    yes: "Split | Leaf"
    no: "Split | Leaf"


class Nodes(TypedDict):
    format: int
    root: Split | Leaf


class Rule(_Counted):
    leaf_id: int
    conditions: list[ConditionJson]
    text: str
    label: Label
    test_counts: dict[str, int] | None


class TreeColumn(TypedDict):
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


class CurveSets(TypedDict):
    train: Curves | None
    test: Curves | None


class Description(TypedDict):
    classes: list[Label]
    class_keys: list[str]
    positive_class: Label | None
    weighted: bool  # rates, probabilities and metrics go by the rows' weights
    metrics: MetricSets
    rules: list[Rule]
    tree: Nodes
    columns: list[TreeColumn]
    importances: dict[str, float]
    risk_table: list[RiskRow] | None
    curves: CurveSets | None
    warnings: list[Notice]
    colours: dict[str, str] | None
    branches: dict[str, appearance.Branch]
    gaps_note: str | None


def describe_tree(
    tree: Tree, schema: Schema, test_rows: Rows | Sample | None = None
) -> Description:
    """If `test_rows` have groups, the test intervals resample those instead of rows."""
    classes = classes_of(schema)
    scorer, metrics = Scorer.of(tree, schema), describe_metrics(tree, schema)
    train, test = Sample.stored(tree, "train"), Sample.stored(tree, "test")
    if test is not None:
        if isinstance(test_rows, Sample):
            test = test_rows
        elif test_rows is not None and test_rows.groups is not None:
            test = Sample.routed(tree, test_rows)
        metrics["test"] = describe_sample(test, scorer, schema)
    colours = appearance.class_colours(tree, schema)
    described: Description = {
        "classes": list(classes.labels),
        "class_keys": list(map(label_key, classes.labels)),
        "positive_class": None,
        "weighted": tree.nodes[0].train.weights is not None,
        "metrics": metrics,
        "rules": _rules(tree, schema),
        "tree": tree_json(tree, schema),
        "columns": describe_columns(tree, schema),
        "importances": importances(tree, schema),
        "risk_table": None,
        "curves": None,
        "warnings": tree_warnings(tree, schema, metrics),
        "colours": by_class(schema, colours) if colours else None,
        "branches": {str(node): words for node, words in appearance.branches(tree, schema).items()},
        "gaps_note": appearance.gaps_note(tree, schema),
    }
    if (positive := scorer.positive) is not None:
        risks = scorer.rates[positive]
        described["positive_class"] = classes.labels[positive]
        described["risk_table"] = risk_table(tree.leaf_ids, risks, positive, train, test)
        on_train, on_test = (curves(s, risks, positive) if s else None for s in (train, test))
        described["curves"] = {"train": on_train, "test": on_test}
    return described


def tree_json(tree: Tree, schema: Schema) -> Nodes:
    described: dict[int, Split | Leaf] = {}
    for node_id, node in reversed(list(enumerate(tree.nodes))):  # children come after their parent
        counted = _counted(tree, schema, node_id)
        if node.test is None:
            leaf: Leaf = {"id": node_id, "label": classes_of(schema).labels[node.label], **counted}
            described[node_id] = leaf
        else:
            split: Split = {
                "id": node_id,
                "test": _question(node.test, schema),
                **counted,
                "yes": described[node.yes],
                "no": described[node.no],
            }
            described[node_id] = split
    return {"format": TREE_JSON_FORMAT, "root": described[0]}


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


def _question(test: SplitTest, schema: Schema) -> Question:
    return {
        "feature": schema.features[test.feature].name,
        "op": test.op,
        **Condition.of(test, True, schema).operands(),
        "missing": "yes" if test.missing_goes_yes else "no",
    }


def _counted(tree: Tree, schema: Schema, node_id: int) -> _Counted:
    node = tree.nodes[node_id]
    counted: _Counted = {
        "counts": by_class(schema, node.train.rows),
        "probabilities": by_class(schema, smoothed_rates(tree, node_id)),
    }
    if node.train.weights is not None:
        counted["weighted_counts"] = by_class(schema, node.train.weights)
    return counted


def _rules(tree: Tree, schema: Schema) -> list[Rule]:
    rules: list[Rule] = []
    for leaf_id, path in tree.paths().items():
        leaf, conditions = tree.nodes[leaf_id], merged_conditions(path, schema)
        test_counts = leaf.test_rows.rows if leaf.test_rows else None
        rules.append(
            {
                "leaf_id": leaf_id,
                "conditions": [condition.to_json() for condition in conditions],
                "text": rule_text(conditions),
                "label": classes_of(schema).labels[leaf.label],
                **_counted(tree, schema, leaf_id),
                "test_counts": None if test_counts is None else by_class(schema, test_counts),
            }
        )
    return rules
