"""From a table and a job's options to what the learner is given."""

from dataclasses import replace

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.model.schema import Feature, Label, Problem, Rows, Schema
from mctree.options import JobOptions
from mctree.tables.binding.binder import Binder
from mctree.tables.columns.table import Table
from mctree.tables.messages import counted, notice, quote
from mctree.tables.sheet.cells import BOOLEAN, TEXT, Cells, Floats, Indexes, as_given
from mctree.tables.training.groups import group_keys
from mctree.tables.training.job import Plan, plan_job
from mctree.tables.training.leaks import giveaway_columns, repeated_test_rows
from mctree.tables.values.dates import DAY_S
from mctree.tables.values.reading import GAP, Reading, commonest_entries
from mctree.tables.values.spelling import natural_order


def check_job(
    table: Table, options: JobOptions, limits: Limits, test_table: Table | None = None
) -> list[Notice]:
    """Raise for whatever can be refused without training. No training feature is loaded."""
    plan = plan_job(table, options, limits)
    if test_table is None:
        return plan.warnings
    features = [_bare_feature(table, plan, index) for index in plan.features]
    schema = _schema(table, options, plan, features)
    return plan.warnings + _own_test_rows(table, plan, schema, test_table)[1]


def build_problem(
    table: Table, options: JobOptions, limits: Limits, test_table: Table | None = None
) -> tuple[Problem, list[Notice]]:
    """Split and code the rows. The features are described from the training rows alone."""
    plan = plan_job(table, options, limits)
    train = np.empty((len(plan.features), len(plan.train_rows)))
    test = np.empty((len(plan.features), len(plan.test_rows)))
    features, unseen = [], {}
    for position, index in enumerate(plan.features):
        feature = _bare_feature(table, plan, index)
        cells, reading = table.load_cells(index), table.columns[index].reading
        if feature.kind == "categorical":
            values, labels, n_seen = _code_categories(cells, reading, plan.train_rows, table.typed)
            feature = replace(feature, categories=labels[:n_seen])
            if labels[n_seen:]:
                unseen[position] = labels[n_seen:]
        else:
            values = cells.spread(reading.measure(cells).values) + 0.0  # -0 becomes 0
        train[position], test[position] = values[plan.train_rows], values[plan.test_rows]
        features.append(_with_range(feature, train[position]))
    schema = _schema(table, options, plan, features)
    problem = Problem(schema, _rows(train, plan, plan.train_rows))
    warnings = list(plan.warnings)
    if test_table is not None:
        rows, more = _own_test_rows(table, plan, schema, test_table)
        problem, warnings = replace(problem, test=rows), warnings + more
    elif len(plan.test_rows):
        problem = replace(problem, test=replace(_rows(test, plan, plan.test_rows), unseen=unseen))
    return problem, warnings + giveaway_columns(problem) + repeated_test_rows(problem)


def _bare_feature(table: Table, plan: Plan, index: int) -> Feature:
    column = table.columns[index]
    about = plan.features[index].model_dump()
    return Feature(column.name, column.reading.kind, reading=column.reading.to_json(), **about)


def _code_categories(
    cells: Cells, reading: Reading, train_rows: Indexes, typed: bool
) -> tuple[Floats, tuple[Label, ...], int]:
    """Each row's code; the categories, commonest in training first; and how many it has."""
    column = reading.categorise(cells)
    tags = column.cells.tags
    in_training = np.bincount(column.cells.entry_of(train_rows), minlength=len(tags))
    seen = commonest_entries(column, in_training)
    entries = commonest_entries(column, column.cells.weights) | seen
    counts = np.bincount(column.key_of_entry - GAP, in_training)[-GAP:]
    order = sorted(entries, key=lambda key: (-counts[key], natural_order(column.keys[key])))
    # A column of booleans, or of numbers, keeps its type; any mixture is text, as in a CSV file.
    used = set(tags[(in_training > 0) & (column.key_of_entry != GAP)].tolist())
    keeps_type = typed and (used == {BOOLEAN} or not used & {TEXT, BOOLEAN})
    labels = tuple(
        as_given(column.spellings[entries[key]], tags[entries[key]] if keeps_type else TEXT)
        for key in order
    )
    codes = np.full(len(column.keys) + 1, np.nan)  # its last place answers for GAP
    codes[order] = np.arange(len(order))
    return codes[column.key_of_row()], labels, len(seen)


def _with_range(feature: Feature, values: Floats) -> Feature:
    present = values[~np.isnan(values)]
    feature = replace(feature, had_gaps=len(present) < len(values))
    if feature.kind == "categorical" or not len(present):
        return feature
    steps = present / DAY_S if feature.kind == "date" else present
    whole = bool((steps == np.floor(steps)).all())
    return replace(feature, low=float(present.min()), high=float(present.max()), whole=whole)


def _schema(table: Table, options: JobOptions, plan: Plan, features: list[Feature]) -> Schema:
    names, target = table.names, table.columns[plan.target_column]
    used = {plan.target_column, *plan.features}
    assert options.objective is not None, "options must be resolved"
    return Schema(
        target=target.name,
        classes=plan.target.classes,
        features=tuple(features),
        objective=options.objective,
        error_costs=plan.error_costs,
        other_columns=tuple(sorted(name for i, name in enumerate(names) if i not in used)),
        group_column=None if plan.group_column is None else names[plan.group_column],
        reading={
            "target": target.reading.to_json(),
            "merge_spellings": target.reading.merge_spellings,
            "delimiter": table.conventions.delimiter,
        },
    )


def _rows(values: Floats, plan: Plan, rows: Indexes) -> Rows:
    groups = None
    if plan.groups is not None:
        groups = np.unique(plan.groups[rows], return_inverse=True)[1].astype(np.int32)
    return Rows(values, plan.target.labels[rows], groups)


def _own_test_rows(
    table: Table, plan: Plan, schema: Schema, test_table: Table
) -> tuple[Rows, list[Notice]]:
    try:
        rows, warnings = Binder(schema).labelled(test_table, [f.name for f in schema.features])
    except Invalid as error:
        raise Invalid(f"test_dataset_id: {error.detail}", field="test_dataset_id") from None
    name = schema.group_column
    if plan.group_column is None or name is None:
        return rows, warnings
    if name not in test_table.names:
        message = f"The test dataset has no column {quote(name)}, so each row is its own group."
        return rows, [*warnings, notice("rows_without_group", message, name)]
    ours = set(group_keys(table, plan.group_column)[0])
    if shared := ours.intersection(group_keys(test_table, test_table.names.index(name))[0]):
        message = (
            f"The training and test datasets share {counted(len(shared), 'value')} of "
            f"{quote(name)}, such as {quote(min(shared))}, so the test figures flatter the trees."
        )
        warnings.append(notice("shared_groups", message, name))
    return rows, warnings
