"""From a table and a job's options to what the learner is given."""

from dataclasses import replace

import numpy as np

from mctree.editing.constraints import broken_by_tests, reversed_directions
from mctree.editing.draft import named_columns, read_draft
from mctree.editing.recount import counted_draft
from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.messages import notice, quote, refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.explain.wording import counted
from mctree.model.schema import Feature, Problem, Rows, Schema
from mctree.options import JobOptions
from mctree.tables.binding.binder import Binder
from mctree.tables.columns.table import Table
from mctree.tables.training.features import bare_feature, code_feature
from mctree.tables.training.groups import group_keys
from mctree.tables.training.job import Part, Plan, plan_job
from mctree.tables.training.leaks import giveaway_columns, repeated_test_rows


def check_job(
    table: Table, options: JobOptions, limits: Limits, test_table: Table | None = None
) -> list[Notice]:
    """Raise for whatever can be refused without training. Only scales and fixed tests load."""
    plan = plan_job(table, options, limits)
    fixed = set() if options.start_tree is None else named_columns(options.start_tree, "start_tree")
    features, loaded, warnings = [], {}, list(plan.warnings)
    for position, (index, about) in enumerate(plan.features.items()):
        if about.levels or table.columns[index].name in fixed:
            coded = code_feature(table, index, about, plan.train.rows)
            features.append(coded.feature)
            loaded[position] = coded.values[plan.train.rows]
            warnings += coded.warnings
        else:
            features.append(bare_feature(table.columns[index], about))
    schema = _schema(table, options, plan, features)
    if options.start_tree is not None:
        train = np.zeros((len(features), len(plan.train.rows)))  # untouched pages take no memory
        for position, values in loaded.items():
            train[position] = values
        _with_start_tree(Problem(schema, _rows(train, plan, plan.train)), options)
    if test_table is not None:
        warnings += _own_test_rows(table, plan, schema, test_table)[1]
    return warnings


def build_problem(
    table: Table, options: JobOptions, limits: Limits, test_table: Table | None = None
) -> tuple[Problem, list[Notice]]:
    """Split and code the rows. The features are described from the training rows alone."""
    plan = plan_job(table, options, limits)
    train = np.empty((len(plan.features), len(plan.train.rows)))
    test = np.empty((len(plan.features), len(plan.test.rows)))
    features, unseen, warnings = [], {}, list(plan.warnings)
    for position, (index, about) in enumerate(plan.features.items()):
        coded = code_feature(table, index, about, plan.train.rows)
        train[position] = coded.values[plan.train.rows]
        test[position] = coded.values[plan.test.rows]
        features.append(coded.feature)
        warnings += coded.warnings
        if coded.unseen:
            unseen[position] = coded.unseen
    schema = _schema(table, options, plan, features)
    problem = _with_start_tree(Problem(schema, _rows(train, plan, plan.train)), options)
    if test_table is not None:
        rows, more = _own_test_rows(table, plan, schema, test_table)
        problem, warnings = replace(problem, test=rows), warnings + more
    elif len(plan.test.rows):
        problem = replace(problem, test=replace(_rows(test, plan, plan.test), unseen=unseen))
    return problem, warnings + giveaway_columns(problem) + repeated_test_rows(problem)


def held_out_rows(table: Table, options: JobOptions, limits: Limits) -> Indexes:
    """The rows of its own table that a job holds out."""
    return plan_job(table, options, limits).test.rows


def _with_start_tree(problem: Problem, options: JobOptions) -> Problem:
    if options.start_tree is None:
        return problem
    schema = problem.schema
    top = counted_draft(read_draft(options.start_tree, schema, "start_tree"), problem, options)
    for broken in *broken_by_tests(top, schema, options), *reversed_directions(top, schema):
        raise refused("start_tree", broken["message"])
    return replace(problem, start_tree=top)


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
            "delimiter": table.conventions.delimiter,
        },
        positive_class=plan.positive_class,
        event_is_named=options.positive_class is not None,
        split_by_row=options.group_column is False,
        min_recall=options.min_recall,
        weight_column=None if plan.weight_column is None else names[plan.weight_column],
    )


def _rows(values: Floats, plan: Plan, part: Part) -> Rows:
    rows, groups = part.rows, None
    if plan.groups is not None:
        groups = np.unique(plan.groups[rows], return_inverse=True)[1].astype(np.int32)
    return Rows(values, plan.target.labels[rows], groups, weights=part.weights)


def _own_test_rows(
    table: Table, plan: Plan, schema: Schema, test_table: Table
) -> tuple[Rows, list[Notice]]:
    try:
        rows, warnings = Binder(schema).labelled(test_table, [f.name for f in schema.features])
    except Invalid as error:
        raise refused("test_dataset_id", error.detail) from None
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
