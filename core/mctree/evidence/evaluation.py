"""A tree on new rows, with or without their outcomes."""

from collections.abc import Iterator
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from mctree.errors import Invalid, Notice
from mctree.evidence import breakdown, comparison, drift
from mctree.evidence.breakdown import Breakdown, Group
from mctree.evidence.comparison import Rival
from mctree.evidence.drift import Calibration, Spread
from mctree.evidence.landing import Landed
from mctree.evidence.verdict import Differences, Verdict
from mctree.messages import counted, notice
from mctree.model.explain import wording
from mctree.model.explain.record_warnings import never_seen, usual_range
from mctree.model.outcomes.classes.access import classes_of, with_classes
from mctree.model.outcomes.classes.rates import by_class
from mctree.model.outcomes.classes.risk_table import Curves, curves
from mctree.model.quality.figures import Metrics, describe_sample
from mctree.model.quality.sample import Sample
from mctree.model.quality.scoring import Scorer
from mctree.model.quality.tree_warnings import recall_warnings
from mctree.model.rows import Label, Rows
from mctree.model.schema import Schema
from mctree.model.tree import Tree

# A long-tailed column puts a few ordinary rows far outside the training range.
_NOTABLE_SHARE_OUT_OF_RANGE = 0.05


class LeafShift(TypedDict):
    """Shares are by weight. `counts` are of the rows that have an outcome, or null without any."""

    leaf_id: int
    label: Label
    n: int
    counts: dict[str, int] | None
    share: float
    train_share: float
    shift: float


class Evaluation(TypedDict):
    """`n` counts rows without an outcome too. `n_left_out` are training rows, not among them."""

    n: int
    n_left_out: int
    weighted: bool
    metrics: Metrics | None
    leaves: list[LeafShift]
    psi: float
    calibration: Calibration | None
    curves: Curves | None
    warnings: list[Notice]
    groups: NotRequired[list[Group]]
    difference: NotRequired[Differences | None]
    verdict: NotRequired[Verdict | None]


def evaluate(
    tree: Tree,
    schema: Schema,
    rows: Rows,
    *,
    by: Breakdown | None = None,
    against: Rival | None = None,
) -> Evaluation:
    """A label is negative for a row without an outcome, and past the classes if it is unknown."""
    if not len(rows):
        raise Invalid(f"No row has a label in {schema.target!r}, so there is nothing to score.")
    landed, scorer, shown = Landed.of(tree, rows), Scorer.of(tree, schema), schema
    if rows.labels is not None and rows.labels.max() >= schema.outcome.n_labels:
        scorer = scorer.with_unknown_class(tree.nodes[0].train.effective_rows)
        shown = _with_unknown_class(schema)
    everyone, scored, positive = landed.everyone(scorer), landed.scored(scorer), scorer.positive
    new = Spread.of(everyone)
    references = [Spread.of_training(tree)] if everyone.is_weighted else drift.references(tree)
    training = drift.nearest(new, references)
    metrics = describe_sample(scored, scorer, shown) if scored else None
    found: Evaluation = {
        "n": len(rows),
        "n_left_out": 0,
        "weighted": everyone.is_weighted,
        "metrics": metrics,
        "leaves": _leaves(tree, shown, everyone, scored, new, training),
        "psi": drift.psi(new, training),
        "calibration": None,
        "curves": None,
        "warnings": [
            *_novelty_warnings(tree, schema, rows),
            *drift.drift_warnings(tree, positive, new, training),
            *(recall_warnings(schema, metrics, "these rows") if metrics else ()),
        ],
    }
    if positive is not None:
        risks, event = scorer.rates[positive], wording.class_text(schema, positive)
        found["calibration"] = drift.calibration(
            scored or everyone, risks, positive if scored else None
        )
        if scored:
            found["curves"] = curves(scored, risks, positive)
            found["warnings"] += drift.calibration_warnings(
                scored, risks, positive, tree.nodes[0].train.effective_rows, event
            )
    if by is not None:
        found["groups"] = breakdown.groups(landed, scorer, shown, by)
    if against is not None:
        found["difference"] = found["verdict"] = None
        if scored:
            found["difference"], found["verdict"] = comparison.compare(
                landed, scorer, schema, against
            )
    return found


def _with_unknown_class(schema: Schema) -> Schema:
    classes = classes_of(schema)
    name = "(unknown)"
    while name in classes.labels:
        name = f"({name})"
    return with_classes(schema, labels=(*classes.labels, name))


def _leaves(
    tree: Tree,
    schema: Schema,
    everyone: Sample,
    scored: Sample | None,
    new: Spread,
    training: Spread,
) -> list[LeafShift]:
    sizes, counts = everyone.counts().sum(axis=0), (scored or everyone).counts().T.tolist()
    return [
        {
            "leaf_id": leaf_id,
            "label": classes_of(schema).labels[tree.nodes[leaf_id].label],
            "n": int(sizes[place]),
            "counts": by_class(schema, counts[place]) if scored else None,
            "share": float(new.shares[place]),
            "train_share": float(training.shares[place]),
            "shift": float(new.shares[place] - training.shares[place]),
        }
        for place, leaf_id in enumerate(tree.leaf_ids)
    ]


def _novelty_warnings(tree: Tree, schema: Schema, rows: Rows) -> Iterator[Notice]:
    for index in tree.tested_features:
        feature, column = schema.features[index], rows.values[index]
        novelties = []
        if feature.kind == "categorical":
            unseen = never_seen(feature, rows, index)
            novelties.append(("unseen_category", unseen, "has a value that training never saw"))
        if not feature.had_gaps:
            what = "is missing, as it never was in training,"
            novelties.append(("missing_value", np.isnan(column), what))
        low, high = usual_range(feature)
        if (far_off := (column < low) | (column > high)).mean() >= _NOTABLE_SHARE_OUT_OF_RANGE:
            novelties.append(("out_of_range", far_off, "is well outside its range in training"))
        for code, affected, what in novelties:
            if n_affected := int(affected.sum()):
                share = f"{n_affected:,} of {counted(len(rows), 'row')}"
                message = f"{feature.name!r} {what} in {share}."
                yield notice(code, message, feature.name)
