"""A fitted classifier's figures on new rows."""

from dataclasses import replace
from typing import Any

from mctree.estimator.arguments import checked_labels, read_table, unused_name
from mctree.estimator.fitted import Fitted
from mctree.estimator.traces import grouped_test_sample, unlearned_rows
from mctree.model.quality.description import describe_tree
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.tables import frame_names
from mctree.tables.binding.labelled import all_cases
from mctree.tables.evaluating import common_cases, evaluate_table


def describe(fitted: Fitted) -> dict[str, Any]:
    tree, schema = fitted.tree, fitted.schema
    described = describe_tree(tree, schema, grouped_test_sample(fitted.traces, tree))
    if fitted.traces is None and schema.group_column is not None and described["metrics"]["test"]:
        message = (
            "An earlier release fitted this classifier, and kept nothing of its groups. The test "
            "intervals take the rows as independent, and may be too narrow. Fit it again."
        )
        described["warnings"].append({"code": "ungrouped_intervals", "message": message})
    return dict(described)


def evaluate(
    fitted: Fitted,
    X: Any,
    y: Any,
    sample_weight: Any,
    by: str | None,
    rival: Fitted | None,
    include_training_rows: bool,
) -> dict[str, Any]:
    labels = None if y is None else checked_labels(y)
    names = frame_names(X)
    target = unused_name(fitted.schema.target, names)
    kinds = {f.name: f.kind for f in fitted.schema.features if f.name == by and by in names}
    table, weight_column = read_table(X, labels, sample_weight, target, kinds)
    if sample_weight is None and fitted.schema.weight_column in names:
        weight_column = fitted.schema.weight_column

    def for_table(of: Fitted) -> tuple[Tree, Schema]:
        others = (*of.schema.other_columns, *([weight_column] if weight_column else []))
        return of.tree, replace(
            of.schema, target=target, weight_column=weight_column, other_columns=others
        )

    subject = for_table(fitted)
    new = cases = all_cases(subject[1], table)
    for learner in filter(None, (fitted, rival)):
        # Without outcomes, nothing can be flattered.
        held_out = None if y is None else unlearned_rows(learner.traces, table, target)
        new = new if held_out is None else common_cases(new, held_out)
    return dict(
        evaluate_table(
            subject,
            table,
            cases,
            new,
            include_training_rows=include_training_rows,
            by=by,
            rival=None if rival is None else for_table(rival),
        )
    )
