"""A fitted estimator's figures on new rows."""

from dataclasses import replace
from typing import Any

from mctree.estimator.arguments import Given, unused_name
from mctree.estimator.fitted import Fitted
from mctree.estimator.traces import kept_test_rows, unlearned_rows
from mctree.messages import refused
from mctree.model.quality.description import describe_tree
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.tables import Table, frame_names
from mctree.tables.evaluating import common_cases, evaluate_table
from mctree.tables.training.labelled import all_cases, select_rows


def describe(fitted: Fitted) -> dict[str, Any]:
    tree, schema = fitted.tree, fitted.schema
    described = describe_tree(tree, schema, kept_test_rows(fitted.traces, tree))
    if fitted.traces is None and schema.group_column is not None and described["metrics"]["test"]:
        message = (
            "An earlier release fitted this classifier, and kept nothing of its groups. The test "
            "intervals take the rows as independent, and may be too narrow. Fit it again."
        )
        described["warnings"].append({"code": "ungrouped_intervals", "message": message})
    return dict(described)


def evaluate(
    fitted: Fitted, given: Given, by: str | None, rival: Fitted | None, include_training_rows: bool
) -> dict[str, Any]:
    table, schema = _read(fitted, given, by)
    new = cases = all_cases(schema, table)
    for learner in filter(None, (fitted, rival)):
        # Without outcomes, nothing can be flattered.
        held_out = None if given.y is None else unlearned_rows(learner.traces, table, schema.target)
        new = new if held_out is None else common_cases(new, held_out)
    against = None
    if rival is not None:
        against = rival.tree, _naming(rival.schema, schema.target, schema.weight_column)
    return dict(
        evaluate_table(
            (fitted.tree, schema),
            table,
            cases,
            new,
            include_training_rows=include_training_rows,
            by=by,
            rival=against,
        )
    )


def scored_rows(fitted: Fitted, given: Given) -> Rows:
    """The cases that have an outcome, coded."""
    table, schema = _read(fitted, given, None)
    needed = [feature.name for feature in schema.tested_by(fitted.tree)]
    tested, cases = fitted.tree.tested_features, all_cases(schema, table)
    rows = select_rows(schema, table, needed, tested=tested, rows=cases).rows
    assert rows.labels is not None
    return rows.take(rows.labels >= 0)


def _read(fitted: Fitted, given: Given, by: str | None) -> tuple[Table, Schema]:
    """The rows as a table, and the schema with that table's names for y and the weights."""
    names, exposure_column = frame_names(given.X), fitted.options.get("exposure_column")
    if exposure_column is None and given.exposure is not None:
        raise refused("exposure", "The tree was fitted without one.")
    if given.y is not None and given.exposure is None and exposure_column not in (None, *names):
        raise refused(
            "exposure",
            "The tree was fitted with one, so y cannot be scored without it. Pass it here. For a "
            "grid search, keep it in X and name it in exposure_column.",
        )
    target = unused_name(fitted.schema.target, names)
    kinds = {f.name: f.kind for f in fitted.schema.features if f.name == by and by in names}
    table, weight_column = given.table(target, fitted.options, kinds)
    if given.weights is None and fitted.schema.weight_column in names:
        weight_column = fitted.schema.weight_column
    return table, _naming(fitted.schema, target, weight_column)


def _naming(schema: Schema, target: str, weight_column: str | None) -> Schema:
    others = (*schema.other_columns, *([weight_column] if weight_column else []))
    return replace(schema, target=target, weight_column=weight_column, other_columns=others)
