"""A tree on new rows, with or without their outcomes."""

from collections.abc import Iterator
from typing import NotRequired

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.evidence import breakdown, comparison, drift
from mctree.evidence.breakdown import Breakdown
from mctree.evidence.cohorts import cohorts_panel
from mctree.evidence.columns import ColumnShift, column_shifts, columns_panel
from mctree.evidence.comparison import Rival
from mctree.evidence.drift import Spread
from mctree.evidence.landing import Landed
from mctree.messages import counted, notice
from mctree.model.explain.record_warnings import never_seen, usual_range
from mctree.model.outcomes.scorer import Scorer
from mctree.model.quality.panels import Panel
from mctree.model.quality.sample import Sample
from mctree.model.quality.shapes import Assessment, Group, LeafFindings
from mctree.model.quality.verdict import Differences, Verdict
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.model.tree import Tree

# A long-tailed column puts a few ordinary rows far outside the training range.
_NOTABLE_SHARE_OUT_OF_RANGE = 0.05


class LeafShift(LeafFindings):
    """Shares are by weight.

    `shift` is the leaf's `share` of these rows less its `train_share`.
    """

    leaf_id: int
    value: float | None
    n: int
    share: float
    train_share: float
    shift: float


class Evaluation(Assessment):
    """`n` counts rows without an outcome too. `n_left_out` are training rows, not among them.

    `metrics` is null if no row has an outcome. `summary` says the `calibration` in words. `by` adds
    `groups`, in which missing values are the group null. `against` adds `difference`, this tree
    less that one, and a `verdict`.

    In `psi`, a leaf that is empty on one side counts as half a row there. Rows without weights are
    held against a weighted tree's training rows both by count and by weight, and the nearer of the
    two is shown.
    """

    n: int
    n_left_out: int
    weighted: bool
    leaves: list[LeafShift]
    psi: float
    columns: list[ColumnShift]
    warnings: list[Notice]
    panels: list[Panel]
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
    if against is not None:
        comparison.check_comparable(schema, against.schema)
    landed, scorer = Landed.of(tree, rows), schema.outcome.scorer(tree, schema).for_rows(rows)
    everyone, scored = landed.everyone(scorer), landed.scored(scorer)
    new = Spread.of(everyone)
    references = [Spread.of_training(tree)] if everyone.is_weighted else drift.references(tree)
    training = drift.nearest(new, references)
    assessed, warnings = scorer.assess(everyone, scored)
    shifts = column_shifts(tree, schema, rows)
    found: Evaluation = {
        "n": len(rows),
        "n_left_out": 0,
        "weighted": everyone.is_weighted,
        "metrics": assessed["metrics"],
        "calibration": assessed["calibration"],
        "summary": assessed["summary"],
        "curves": assessed["curves"],
        "leaves": _leaves(scorer, everyone, scored, new, training),
        "psi": drift.psi(new, training),
        "columns": shifts.columns,
        "warnings": [
            *_novelty_warnings(tree, schema, rows),
            *drift.drift_warnings(tree, scorer.scale(), new, training),
            *shifts.warnings,
            *warnings,
        ],
        "panels": scorer.assessment_panels(assessed, scored),
    }
    if shifts.columns:
        found["panels"].append(columns_panel(shifts.columns))
    if cohorts := cohorts_panel(tree, schema, rows):
        found["panels"].append(cohorts)
    if by is not None:
        found["groups"] = breakdown.groups(landed, scorer, by)
        found["panels"] += breakdown.panels(scorer, by, found["groups"])
    if against is not None:
        compared = comparison.compare(landed, scorer, against) if scored else (None, None)
        found["difference"], found["verdict"] = compared
    return found


def _leaves(
    scorer: Scorer, everyone: Sample, scored: Sample | None, new: Spread, training: Spread
) -> list[LeafShift]:
    sizes, values = everyone.counts().sum(axis=0), scorer.schema.outcome.levels(scorer.tree)
    findings = scorer.leaf_findings(scored)
    return [
        {
            "leaf_id": leaf_id,
            "value": None if values is None else float(values[leaf_id]),
            "n": int(sizes[place]),
            **findings[place],
            "share": float(new.shares[place]),
            "train_share": float(training.shares[place]),
            "shift": float(new.shares[place] - training.shares[place]),
        }
        for place, leaf_id in enumerate(scorer.tree.leaf_ids)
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
