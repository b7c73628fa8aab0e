"""A tree on new rows, with or without their outcomes."""

from collections.abc import Iterator
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from mctree.errors import Invalid, Notice
from mctree.evidence import breakdown, comparison, drift
from mctree.evidence.breakdown import Breakdown, Group
from mctree.evidence.comparison import Difference, Rival, Verdict
from mctree.evidence.drift import Calibration, Spread
from mctree.messages import notice
from mctree.model.evaluate.figures import Metrics, describe_sample
from mctree.model.evaluate.risk_table import Curves, curves
from mctree.model.evaluate.sample import Sample
from mctree.model.evaluate.scoring import Scorer
from mctree.model.explain import wording
from mctree.model.explain.record_warnings import usual_range
from mctree.model.rates import by_class
from mctree.model.schema import Label, Rows, Schema
from mctree.model.tree import Tree

# A long-tailed column puts a few ordinary rows far outside the training range.
_NOTABLE_SHARE_OUT_OF_RANGE = 0.05


class LeafShift(TypedDict):
    """Shares are by weight. Without outcomes there are no `counts` by class."""

    leaf_id: int
    label: Label
    n: int
    counts: dict[str, int] | None
    share: float
    train_share: float
    shift: float


class Evaluation(TypedDict):
    n: int
    metrics: Metrics | None
    leaves: list[LeafShift]
    psi: float
    calibration: Calibration | None
    curves: Curves | None
    warnings: list[Notice]
    groups: NotRequired[list[Group]]
    difference: NotRequired[dict[str, Difference] | None]
    verdict: NotRequired[Verdict | None]


def evaluate(
    tree: Tree,
    schema: Schema,
    rows: Rows,
    *,
    by: Breakdown | None = None,
    against: Rival | None = None,
) -> Evaluation:
    if not len(rows):
        raise Invalid(f"No row has a label in {schema.target!r}, so there is nothing to score.")
    sample, scorer = Sample.routed(tree, rows), Scorer.of(tree, schema)
    new, training = Spread.of(sample), Spread.of_training(tree)
    has_outcomes, positive = rows.labels is not None, scorer.positive
    found: Evaluation = {
        "n": len(rows),
        "metrics": describe_sample(sample, scorer, schema) if has_outcomes else None,
        "leaves": _leaves(tree, schema, sample, has_outcomes, new, training),
        "psi": drift.psi(new, training),
        "calibration": None,
        "curves": None,
        "warnings": [
            *_novelty_warnings(tree, schema, rows),
            *drift.drift_warnings(tree, positive, new, training),
        ],
    }
    if positive is not None:
        risks = scorer.rates[positive]
        found["calibration"] = drift.calibration(sample, risks, positive if has_outcomes else None)
        if has_outcomes:
            found["curves"] = curves(sample, risks, positive)
            found["warnings"] += drift.calibration_warnings(
                sample, risks, positive, training.n_rows, wording.class_text(schema, positive)
            )
    if by is not None:
        found["groups"] = breakdown.groups(tree, schema, rows, by)
    if against is not None:
        difference = comparison.differences(tree, schema, rows, against) if has_outcomes else None
        found["difference"] = difference
        found["verdict"] = comparison.verdict(difference, schema) if difference else None
    return found


def _leaves(
    tree: Tree, schema: Schema, sample: Sample, has_outcomes: bool, new: Spread, training: Spread
) -> list[LeafShift]:
    by_leaf = tree.leaf_ids, sample.counts().T.tolist(), new.shares, training.shares
    return [
        {
            "leaf_id": leaf_id,
            "label": schema.classes[tree.nodes[leaf_id].label],
            "n": sum(counts),
            "counts": by_class(schema, counts) if has_outcomes else None,
            "share": float(now),
            "train_share": float(before),
            "shift": float(now - before),
        }
        for leaf_id, counts, now, before in zip(*by_leaf, strict=True)
    ]


def _novelty_warnings(tree: Tree, schema: Schema, rows: Rows) -> Iterator[Notice]:
    for index in tree.tested_features:
        feature, column = schema.features[index], rows.values[index]
        novelties = []
        if feature.kind == "categorical":
            unseen = column >= len(feature.categories)
            novelties.append(("unseen_category", unseen, "has a value that training never saw"))
        if not feature.had_gaps:
            what = "is missing, as it never was in training,"
            novelties.append(("missing_value", np.isnan(column), what))
        low, high = usual_range(feature)
        if (far_off := (column < low) | (column > high)).mean() >= _NOTABLE_SHARE_OUT_OF_RANGE:
            novelties.append(("out_of_range", far_off, "is well outside its range in training"))
        for code, affected, what in novelties:
            if n_affected := int(affected.sum()):
                share = f"{n_affected:,} of {wording.counted(len(rows), 'row')}"
                message = f"{feature.name!r} {what} in {share}."
                yield notice(code, message, feature.name)
