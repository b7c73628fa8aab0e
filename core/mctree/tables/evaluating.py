"""A tree, and perhaps a rival, on the rows of a table that neither learned from."""

from dataclasses import replace

import numpy as np

from mctree.errors import Notice
from mctree.evidence.breakdown import Breakdown
from mctree.evidence.comparison import Rival
from mctree.evidence.evaluation import Evaluation, evaluate
from mctree.messages import counted, notice, refused
from mctree.model.arrays import Indexes
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.tables.columns.table import Table
from mctree.tables.training.labelled import Selection, select_rows


def evaluate_table(
    subject: tuple[Tree, Schema],
    table: Table,
    cases: Indexes,
    new: Indexes,
    *,
    include_training_rows: bool,
    by: str | None,
    rival: tuple[Tree, Schema] | None,
) -> Evaluation:
    """Of the table's `cases`, no tree learned from the `new` ones."""
    learner = "the tree" if rival is None else "one of the two trees"
    warnings = _training_row_warnings(len(cases), len(new), include_training_rows, learner)
    scored = cases if include_training_rows else new
    selected, against = _select(*subject, table, scored, by), None
    if rival is not None:
        # Only its leaves are needed: the rows weigh and group as the subject says.
        plain = replace(rival[1], weight_column=None, split_by_row=True)
        against = Rival(*rival, _select(rival[0], plain, table, scored, None).rows)
    column = None if selected.by is None else Breakdown(*selected.by)
    found = evaluate(*subject, selected.rows, by=column, against=against)
    warnings += [*selected.warnings, *found["warnings"]]
    return {**found, "n_left_out": len(cases) - len(scored), "warnings": warnings}


def common_cases(some: Indexes, others: Indexes) -> Indexes:
    """The rows in both lists, each as often as in the list that has it less."""
    n_rows = int(max(some.max(initial=0), others.max(initial=0))) + 1
    counts = np.minimum(np.bincount(some, minlength=n_rows), np.bincount(others, minlength=n_rows))
    return np.repeat(np.arange(n_rows), counts)


def _select(tree: Tree, schema: Schema, table: Table, cases: Indexes, by: str | None) -> Selection:
    needed = [feature.name for feature in schema.tested_by(tree)]
    return select_rows(schema, table, needed, tested=tree.tested_features, rows=cases, by=by)


def _training_row_warnings(n_rows: int, n_new: int, included: bool, learner: str) -> list[Notice]:
    if n_new == n_rows:
        return []
    if included:
        finding = f"The figures include {counted(n_rows - n_new, 'row')} that {learner} learned"
        return [notice("training_rows", f"{finding} from, so they flatter it.")]
    if not n_new:
        raise refused(
            "include_training_rows",
            f"These rows are training data, so the figures would flatter {learner}. Evaluate on "
            "new rows, or set include_training_rows to score these all the same.",
        )
    message = (
        f"The figures are of {n_new:,} of the {n_rows:,} rows. The rest are training data, which "
        f"would flatter {learner}."
    )
    return [notice("training_rows", message)]
