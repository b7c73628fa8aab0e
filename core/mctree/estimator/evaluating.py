"""A fitted classifier's figures on new rows."""

from dataclasses import replace
from typing import Any

from mctree.estimator.arguments import checked_labels, read_table, unused_name
from mctree.estimator.fitted import Fitted
from mctree.evidence import evaluation
from mctree.evidence.breakdown import Breakdown
from mctree.evidence.comparison import Rival
from mctree.tables import Binder, frame_names
from mctree.tables.binding.labelled import Selection


def evaluate(
    fitted: Fitted, X: Any, y: Any, sample_weight: Any, by: str | None, rival: Fitted | None
) -> dict[str, Any]:
    labels = None if y is None else checked_labels(y)
    names = frame_names(X)
    target = unused_name(fitted.schema.target, names)
    kinds = {f.name: f.kind for f in fitted.schema.features if f.name == by and by in names}
    table, weight_column = read_table(X, labels, sample_weight, target, kinds)
    if sample_weight is None and fitted.schema.weight_column in names:
        weight_column = fitted.schema.weight_column

    def select(of: Fitted, by: str | None = None) -> Selection:
        tested = of.tree.tested_features
        others = (*of.schema.other_columns, *([weight_column] if weight_column else []))
        schema = replace(
            of.schema, target=target, weight_column=weight_column, other_columns=others
        )
        needed = [schema.features[index].name for index in tested]
        return Binder(schema, tested).select(table, needed, by=by)

    rows, warnings, column = select(fitted, by)
    found = evaluation.evaluate(
        fitted.tree,
        fitted.schema,
        rows,
        by=None if column is None else Breakdown(*column),
        against=None if rival is None else Rival(rival.tree, rival.schema, select(rival).rows),
    )
    return {**found, "warnings": [*warnings, *found["warnings"]]}
