"""Metrics as JSON: in brief for lists of trees, and in full for one."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, cast

import numpy as np
from typing_extensions import TypedDict

from mctree.model.arrays import Floats
from mctree.model.outcomes.classes.access import classes_of
from mctree.model.outcomes.classes.rates import by_class
from mctree.model.quality.bootstrap import Intervals
from mctree.model.quality.intervals import metric_intervals, recall_and_precision
from mctree.model.quality.metrics import METRICS, Scores
from mctree.model.quality.sample import Sample, defined, stored_sums
from mctree.model.quality.scoring import Scorer
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.model.tree import ROW_SETS, Tree

_CELLS_AT_ONCE = 100_000


class ScoreSets(TypedDict):
    train: Scores
    validation: Scores | None
    test: Scores | None


class ClassScores(TypedDict):
    precision: float | None
    recall: float | None
    n: int
    intervals: NotRequired[Intervals]


class Metrics(Scores):
    """`n` and `confusion` (actual to predicted class) count real rows; the rest weigh them."""

    n: int
    confusion: dict[str, dict[str, int]]
    weighted_confusion: NotRequired[dict[str, dict[str, float]]]
    per_class: dict[str, ClassScores]
    intervals: NotRequired[Intervals]  # on rows that the tree was not fitted to


class MetricSets(TypedDict):
    train: Metrics
    validation: Metrics | None
    test: Metrics | None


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


def describe_metrics(tree: Tree, schema: Schema) -> MetricSets:
    """Without intervals."""
    scorer = Scorer.of(tree, schema)
    samples = {rows: Sample.stored(tree, rows) for rows in ROW_SETS}
    return cast(
        MetricSets,
        {
            rows: sample and describe_sample(sample, scorer, schema, intervals=None)
            for rows, sample in samples.items()
        },
    )


def describe_sample(
    sample: Sample,
    scorer: Scorer,
    schema: Schema,
    intervals: Literal["all", "rates"] | None = "all",
) -> Metrics:
    confusion = sample.merged(scorer.labels, sample.n_classes)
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
        **cast(Metrics, as_scores(scorer.scores(sample.table()))),
        "n": sample.n_rows,
        "confusion": _by_both_classes(schema, counts.tolist()),
        "per_class": per_class,
    }
    if sample.is_weighted:
        described["weighted_confusion"] = _by_both_classes(schema, confusion.table().tolist())
    if intervals:
        described["intervals"] = metric_intervals(sample, scorer, resample=intervals == "all")
    return described


def as_scores(values: Mapping[str, Floats | float]) -> Scores:
    return cast(Scores, {name: defined(values.get(name, math.nan)) for name in METRICS})


def _score_together(trees: Sequence[Tree], schema: Schema) -> list[ScoreSets]:
    each = [Scorer.of(tree, schema) for tree in trees]
    labels, rates = np.array([s.labels for s in each]), np.array([s.rates for s in each])
    scorer = Scorer(labels, rates, each[0].positive, classes_of(schema).error_costs)
    sets: list[dict[str, Scores | None]] = [dict.fromkeys(ROW_SETS) for _ in trees]
    for rows in ROW_SETS:
        if stored_sums(trees[0], rows) is not None:
            tables = np.array([stored_sums(tree, rows) for tree in trees], dtype=np.float64)
            scores = scorer.scores(tables.swapaxes(1, 2))
            by_tree = np.transpose(list(scores.values())).tolist()
            for of_tree, values in zip(sets, by_tree, strict=True):
                of_tree[rows] = as_scores(dict(zip(scores, values, strict=True)))
    return cast(list[ScoreSets], sets)


def _by_both_classes(schema: Schema, matrix: Sequence[Sequence[Any]]) -> dict[str, dict[str, Any]]:
    return by_class(schema, [by_class(schema, row) for row in matrix])
