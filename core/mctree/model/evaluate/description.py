"""A tree described in JSON: its nodes, rules, columns and figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctree.errors import Invalid, Notice
from mctree.model.evaluate import metrics
from mctree.model.explain import wording
from mctree.model.explain.conditions import (
    Condition,
    leaf_paths,
    merged_conditions,
    rule_text,
    tested_features,
)
from mctree.model.rates import by_class, smoothed_rates
from mctree.model.routing import route
from mctree.model.schema import Rows, Schema
from mctree.model.tree import Tree

TREE_JSON_FORMAT = 1

# Share of rows that must have moved between leaves, beyond what chance moves, for a warning.
_NOTABLE_SHIFT = 0.1


def describe_tree(
    tree: Tree, schema: Schema, grouped_test_rows: Rows | None = None
) -> dict[str, Any]:
    """With `grouped_test_rows`, the test intervals resample groups instead of rows."""
    figures = describe_metrics(tree, schema)
    if figures["test"] is not None:
        test_counts = [node.test_counts for node in tree.nodes]
        figures["test"]["intervals"] = _intervals(tree, schema, test_counts, grouped_test_rows)
    return {
        "classes": list(schema.classes),
        "metrics": figures,
        "rules": _rules(tree, schema),
        "tree": tree_json(tree, schema),
        "columns": describe_columns(tree, schema),
    }


def describe_metrics(tree: Tree, schema: Schema) -> dict[str, Any]:
    return {
        "train": _metrics(tree, schema, [node.counts for node in tree.nodes]),
        "validation": _metrics(tree, schema, [node.validation_counts for node in tree.nodes]),
        "test": _metrics(tree, schema, [node.test_counts for node in tree.nodes]),
    }


def evaluate(tree: Tree, schema: Schema, rows: Rows) -> dict[str, Any]:
    """Score the tree on new labelled rows, and compare where they land with the training rows."""
    if rows.labels is None or not len(rows):
        raise Invalid(f"No row has a label in {schema.target!r}, so there is nothing to score.")
    leaf_ids = route(tree, rows.values)
    counts = metrics.count_pairs(
        leaf_ids, rows.labels, len(tree.nodes), len(schema.classes)
    ).tolist()
    leaves = []
    for leaf_id, node in enumerate(tree.nodes):
        if node.test is None:
            share = sum(counts[leaf_id]) / len(rows)
            train_share = sum(node.counts) / sum(tree.nodes[0].counts)
            leaves.append(
                {
                    "leaf_id": leaf_id,
                    "label": schema.classes[node.label],
                    "counts": by_class(schema, counts[leaf_id]),
                    "share": share,
                    "train_share": train_share,
                    "shift": share - train_share,
                }
            )
    figures = metrics.describe_confusion(_confusion(tree, counts), schema)
    figures["intervals"] = _intervals(tree, schema, counts, rows)
    warnings = _novelty_warnings(tree, schema, rows) + _shift_warnings(tree, leaves, len(rows))
    return {"metrics": figures, "leaves": leaves, "warnings": warnings}


def tree_json(tree: Tree, schema: Schema) -> dict[str, Any]:
    described: dict[int, dict[str, Any]] = {}
    for node_id in reversed(range(len(tree.nodes))):  # children come after their parent
        node = tree.nodes[node_id]
        counts = by_class(schema, node.counts)
        if node.test is None:
            described[node_id] = {
                "id": node_id,
                "label": schema.classes[node.label],
                "counts": counts,
                "probabilities": by_class(schema, smoothed_rates(tree, node_id)),
            }
            continue
        test = {
            "feature": schema.features[node.test.feature].name,
            "op": node.test.op,
            **Condition.of(node.test, True, schema).operands(),
            "missing": "yes" if node.test.missing_goes_yes else "no",
        }
        children = {"yes": described[node.yes], "no": described[node.no]}
        described[node_id] = {"id": node_id, "test": test, "counts": counts, **children}
    return {"format": TREE_JSON_FORMAT, "root": described[0]}


def describe_columns(tree: Tree, schema: Schema) -> list[dict[str, Any]]:
    return [
        {
            "name": feature.name,
            "kind": feature.kind,
            "label": feature.label,
            "unit": feature.unit,
            "cost": feature.cost,
            "fixed": feature.fixed,
            "whole": feature.whole,
            "low": None if feature.low is None else wording.ordered_value(feature, feature.low),
            "high": None if feature.high is None else wording.ordered_value(feature, feature.high),
            "categories": list(feature.categories),
        }
        for feature in (schema.features[index] for index in tested_features(tree))
    ]


def _rules(tree: Tree, schema: Schema) -> list[dict[str, Any]]:
    rules = []
    for leaf_id, path in leaf_paths(tree):
        leaf, conditions = tree.nodes[leaf_id], merged_conditions(path, schema)
        test_counts = leaf.test_counts
        rules.append(
            {
                "leaf_id": leaf_id,
                "conditions": [condition.to_json() for condition in conditions],
                "text": rule_text(conditions),
                "label": schema.classes[leaf.label],
                "counts": by_class(schema, leaf.counts),
                "test_counts": None if test_counts is None else by_class(schema, test_counts),
            }
        )
    return rules


def _confusion(tree: Tree, counts: Sequence[Sequence[int] | None]) -> NDArray[np.int64]:
    n_classes = len(tree.nodes[0].counts)
    confusion = np.zeros((n_classes, n_classes), dtype=np.int64)
    for node, in_node in zip(tree.nodes, counts, strict=True):
        if node.test is None and in_node is not None:
            confusion[:, node.label] += in_node
    return confusion


def _metrics(
    tree: Tree, schema: Schema, counts: Sequence[Sequence[int] | None]
) -> dict[str, Any] | None:
    confusion = _confusion(tree, counts)
    return metrics.describe_confusion(confusion, schema) if confusion.any() else None


def _intervals(
    tree: Tree, schema: Schema, counts: Sequence[Sequence[int] | None], rows: Rows | None
) -> dict[str, list[float]]:
    if rows is None or rows.groups is None or rows.labels is None:
        return metrics.row_intervals(_confusion(tree, counts), schema)
    predicted = np.array([node.label for node in tree.nodes])[route(tree, rows.values)]
    return metrics.group_intervals(rows.labels, predicted, rows.groups, schema)


def _novelty_warnings(tree: Tree, schema: Schema, rows: Rows) -> list[Notice]:
    warnings: list[Notice] = []
    for index in tested_features(tree):
        feature, column = schema.features[index], rows.values[index]
        novelties = {}
        if feature.kind == "categorical":
            unseen = column >= len(feature.categories)
            novelties["unseen_category"] = unseen, "has a value that training never saw"
        if not feature.had_gaps:
            novelties["missing_value"] = (
                np.isnan(column),
                "is missing, as it never was in training,",
            )
        for code, (affected, what) in novelties.items():
            if n_affected := int(affected.sum()):
                share = f"{n_affected:,} of {wording.counted(len(rows), 'row')}"
                message = f"{feature.name!r} {what} in {share}."
                warnings.append({"code": code, "message": message, "column": feature.name})
    return warnings


def _shift_warnings(tree: Tree, leaves: Sequence[dict[str, Any]], n_rows: int) -> list[Notice]:
    moved = sum(abs(leaf["shift"]) for leaf in leaves) / 2
    shares = np.array([leaf["train_share"] for leaf in leaves])
    variances = shares * (1 - shares) * (1 / n_rows + 1 / sum(tree.nodes[0].counts))
    by_chance = np.sqrt(variances).sum() / 2
    if moved < by_chance + max(_NOTABLE_SHIFT, by_chance):
        return []
    most = max(leaves, key=lambda leaf: abs(leaf["shift"]))
    message = (
        f"These rows are spread over the leaves unlike the training rows: {moved:.0%} have moved. "
        f"Leaf {most['leaf_id']} changed most, from {most['train_share']:.0%} of the rows to "
        f"{most['share']:.0%}."
    )
    return [{"code": "leaf_shift", "message": message}]
