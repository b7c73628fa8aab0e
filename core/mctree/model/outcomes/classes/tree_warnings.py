"""What a reader should know of a tree's labels and probabilities before trusting them."""

from collections.abc import Iterator

import numpy as np

from mctree.errors import Notice
from mctree.messages import counted, percent
from mctree.model.arrays import Floats
from mctree.model.outcomes.classes.access import classes_of, is_risk_tree
from mctree.model.outcomes.classes.sentences import class_text
from mctree.model.quality.intervals import WORTH_OF_A_FITTED_ROW, beyond_chance
from mctree.model.quality.sample import Sample
from mctree.model.quality.shapes import Metrics
from mctree.model.rows import label_key
from mctree.model.schema import Schema
from mctree.model.tree import Tree

_FEW_EVENTS = 10


def one_label_warnings(tree: Tree, schema: Schema) -> Iterator[Notice]:
    label, *others = {tree.nodes[leaf].label for leaf in tree.leaf_ids}
    if not others:
        message = f"This tree labels every record {class_text(schema, label)}."
        if tree.n_leaves > 1 and is_risk_tree(schema):
            message += " Its probabilities still rank records: use them, or set a cut-off."
        yield {"code": "one_label", "message": message}


def held_out_warnings(schema: Schema, positive: int, test: Metrics) -> Iterator[Notice]:
    n_events = test["per_class"][label_key(classes_of(schema).labels[positive])]["n"]
    if n_events < _FEW_EVENTS:
        yield {
            "code": "few_test_events",
            "message": f"The test figures are rough, as {class_text(schema, positive)} "
            f"occurs in {n_events} of the {counted(test['n'], 'test row')}. "
            "Cross-validation uses more.",
        }
    yield from recall_warnings(schema, test, "the test rows")


def recall_warnings(schema: Schema, metrics: Metrics, rows: str) -> Iterator[Notice]:
    classes = classes_of(schema)
    interval = metrics["intervals"].get("recall")
    if interval and classes.min_recall and interval[1] < classes.min_recall:
        yield {
            "code": "recall_below_floor",
            "message": f"Recall on {rows} is {metrics['recall']:.1%}: below the "
            f"{100 * classes.min_recall:g}% asked for, by more than chance explains.",
        }


def calibration_warnings(
    sample: Sample, risks: Floats, positive: int, n_training_rows: float, event: str
) -> Iterator[Notice]:
    risk, total = risks[sample.leaf], sample.weight.sum()
    errors = (sample.actual == positive) - risk
    bias = errors @ sample.weight / total
    # As the rows show it, or as the tree predicts it: a few rows can show none.
    shown = sample.variance_of_sums(errors - bias, np.zeros_like(sample.leaf), 1)[0]
    variance = max(shown, sample.squares @ (risk * (1 - risk))) / total**2
    # The tree's rates are estimates too.
    variance *= 1 + total**2 / sample.squares.sum() / (WORTH_OF_A_FITTED_ROW * n_training_rows)
    # Half a row less, since counts are whole.
    if beyond_chance(max(abs(bias) - 0.5 / sample.n_rows, 0.0), variance):
        expected = risk @ sample.weight / total
        message = (
            f"The tree expects {event} in {percent(expected)} of these rows, but it occurs "
            f"in {percent(expected + bias)}. That is beyond chance: its probabilities are "
            f"too {'low' if bias > 0 else 'high'} here."
        )
        yield {"code": "miscalibrated", "message": message}
