"""Metrics as JSON: in brief for lists of trees, and in full for one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.formulas import LeafPredictions
from mctree.model.outcomes.classes.intervals import metric_intervals, recall_and_precision
from mctree.model.outcomes.classes.rates import by_class
from mctree.model.outcomes.scorer import IntervalChoice
from mctree.model.quality.metrics import Scores, as_scores
from mctree.model.quality.sample import Sample, stored_sums
from mctree.model.quality.shapes import ClassScores, Metrics, ScoreSets
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.model.tree import ROW_SETS, Tree

_CELLS_AT_ONCE = 100_000


def score_sets(trees: Sequence[Tree], schema: Schema) -> list[ScoreSets]:
    """The scores of trees that count the same rows. Those of one size are scored together."""
    n_classes = schema.outcome.n_labels
    by_size = defaultdict(list)
    for place, tree in enumerate(trees):
        by_size[tree.n_leaves].append(place)
    found: dict[int, ScoreSets] = {}
    for n_leaves, places in by_size.items():
        at_once = max(_CELLS_AT_ONCE // (n_classes * max(n_leaves, n_classes)), 1)
        for first in range(0, len(places), at_once):
            some = places[first : first + at_once]
            found |= zip(some, _score_together([trees[i] for i in some], schema), strict=True)
    return [found[place] for place in range(len(trees))]


def describe_sample(
    sample: Sample,
    predicted: LeafPredictions,
    schema: Schema,
    intervals: IntervalChoice | None,
) -> Metrics:
    confusion = sample.merged(predicted.labels, sample.n_classes)
    recall, precision = recall_and_precision(confusion)
    counts = confusion.counts()
    per_class: dict[str, ClassScores] = {}
    for index, label in enumerate(classes_of(schema).labels):
        scores = per_class[label_key(label)] = {
            "precision": precision.value(index),
            "recall": recall.value(index),
            "n": int(counts[index].sum()),
        }
        if intervals:
            scores["intervals"] = {
                "precision": precision.interval(index),
                "recall": recall.interval(index),
            }
    described: Metrics = {
        **cast(Metrics, as_scores("class", predicted.scores(sample.table()))),
        "n": sample.n_rows,
        "weighted": sample.is_weighted,
        "confusion": _by_both_classes(schema, counts.tolist()),
        "per_class": per_class,
    }
    if sample.is_weighted:
        described["weighted_confusion"] = _by_both_classes(schema, confusion.table().tolist())
    if intervals:
        described["intervals"] = metric_intervals(sample, predicted, resample=intervals == "all")
    return described


def _score_together(trees: Sequence[Tree], schema: Schema) -> list[ScoreSets]:
    each = [LeafPredictions.of(tree, schema) for tree in trees]
    labels, rates = np.array([s.labels for s in each]), np.array([s.rates for s in each])
    predicted = LeafPredictions(labels, rates, each[0].positive, classes_of(schema).error_costs)
    sets: list[dict[str, Scores | None]] = [dict.fromkeys(ROW_SETS) for _ in trees]
    for rows in ROW_SETS:
        if stored_sums(trees[0], rows) is not None:
            tables = np.array([stored_sums(tree, rows) for tree in trees], dtype=np.float64)
            scores = predicted.scores(tables.swapaxes(1, 2))
            by_tree = np.transpose(list(scores.values())).tolist()
            for of_tree, values in zip(sets, by_tree, strict=True):
                of_tree[rows] = as_scores("class", dict(zip(scores, values, strict=True)))
    return cast(list[ScoreSets], sets)


def _by_both_classes(schema: Schema, matrix: Sequence[Sequence[Any]]) -> dict[str, dict[str, Any]]:
    return by_class(schema, [by_class(schema, row) for row in matrix])
