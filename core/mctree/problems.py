"""From a table and a job's options to what the learner is given."""

from dataclasses import replace

import numpy as np

from mctree.editing.constraints import broken_by_tests, reversed_directions, small_shares
from mctree.editing.draft import named_columns, read_draft
from mctree.editing.recount import counted_draft
from mctree.errors import Notice
from mctree.limits import Limits
from mctree.messages import refused
from mctree.model.arrays import Floats, Indexes
from mctree.model.common import with_common_categories
from mctree.model.profiles import with_profiles
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Problem, Schema
from mctree.options import JobOptions
from mctree.settled import Settled, Split
from mctree.tables.columns.table import Table
from mctree.tables.training.features import bare_feature, code_feature
from mctree.tables.training.groups import TableRows
from mctree.tables.training.job import ColumnPlan, plan_job
from mctree.tables.training.leaks import giveaway_columns
from mctree.tables.training.own_test_set import coded_test_rows, new_test_rows
from mctree.tables.training.settling import settle
from mctree.tables.training.weights import read_weights


def settle_job(
    table: Table,
    options: JobOptions,
    limits: Limits,
    test_table: Table | None = None,
    earlier: Split | None = None,
) -> Settled:
    """Split the rows, and raise for whatever can be refused without training."""
    plan, settled = settle(table, options, limits, earlier if test_table is None else None)
    options, split, _, warnings = settled
    fixed = set() if options.start_tree is None else named_columns(options.start_tree, "start_tree")
    features, loaded = [], {}
    for position, (index, about) in enumerate(plan.features.items()):
        if about.levels or table.columns[index].name in fixed:
            coded = code_feature(table, index, about, split.train)
            features.append(coded.feature)
            loaded[position] = coded.values[split.train]
            warnings += coded.warnings
        else:
            features.append(bare_feature(table.columns[index], about))
    schema = _schema(table, settled, plan, features)
    if options.start_tree is not None:
        train = np.zeros((len(features), len(split.train)))  # untouched pages take no memory
        for position, values in loaded.items():
            train[position] = values
        rows = _rows(table, plan, train, split.train, split.train_groups)
        _with_start_tree(Problem(schema, rows), options)
    if test_table is not None:
        sample = TableRows(table, split.train, list(plan.features))
        outcomes = plan.target.rows.take(split.train)
        judged = earlier.test if earlier is not None and options.ignore else None
        test, more = new_test_rows(schema, sample, outcomes, test_table, limits, judged)
        split, warnings = replace(split, test=test, test_groups=None), warnings + more
    return settled._replace(split=split, warnings=warnings)


def settled_problem(
    table: Table, settled: Settled, limits: Limits, test_table: Table | None = None
) -> tuple[Problem, list[Notice]]:
    """Code the rows. The features are described from the training rows alone."""
    options, split = settled.options, settled.split
    plan = plan_job(table, options, limits)
    held = split.test if options.test_dataset_id is None and test_table is None else split.test[:0]
    train = np.empty((len(plan.features), len(split.train)))
    test = np.empty((len(plan.features), len(held)))
    features, unseen, warnings = [], {}, list[Notice]()
    for position, (index, about) in enumerate(plan.features.items()):
        coded = code_feature(table, index, about, split.train)
        train[position], test[position] = coded.values[split.train], coded.values[held]
        features.append(coded.feature)
        warnings += coded.warnings
        if coded.unseen:
            unseen[position] = coded.unseen
    schema = _schema(table, settled, plan, features)
    problem = Problem(schema, _rows(table, plan, train, split.train, split.train_groups))
    problem = _with_start_tree(with_common_categories(problem), options)
    if test_table is not None:
        rows, more = coded_test_rows(schema, test_table, split.test)
        problem, warnings = replace(problem, test=rows), warnings + more
    elif len(held):
        rows = _rows(table, plan, test, held, split.test_groups)
        problem = replace(problem, test=replace(rows, unseen=unseen))
    warnings += giveaway_columns(problem)
    more = [warning for warning in warnings if warning not in settled.warnings]
    return with_profiles(problem), settled.warnings + more


def build_problem(
    table: Table, options: JobOptions, limits: Limits, test_table: Table | None = None
) -> tuple[Problem, list[Notice]]:
    """Split and code the rows."""
    settled = settle_job(table, options, limits, test_table)
    return settled_problem(table, settled, limits, test_table)


def _with_start_tree(problem: Problem, options: JobOptions) -> Problem:
    if options.start_tree is None:
        return problem
    schema = problem.schema
    top = counted_draft(read_draft(options.start_tree, schema, "start_tree"), problem, options)
    for broken in (
        *broken_by_tests(top, schema, options),
        *small_shares(top, schema, options),
        *reversed_directions(top, schema),
    ):
        raise refused("start_tree", broken["message"])
    return replace(problem, start_tree=top)


def _schema(table: Table, settled: Settled, plan: ColumnPlan, features: list[Feature]) -> Schema:
    options = settled.options
    names, target = table.names, table.columns[plan.target_column]
    used = {plan.target_column, *plan.features}
    assert options.objective is not None, "options must be resolved"
    return Schema(
        target=target.name,
        outcome=plan.target.settled_outcome(settled),
        features=tuple(features),
        objective=options.objective,
        other_columns=tuple(sorted(name for i, name in enumerate(names) if i not in used)),
        group_column=None if plan.group_column is None else names[plan.group_column],
        reading={
            **plan.target.readings,
            "delimiter": table.conventions.delimiter,
            "encoding": table.conventions.encoding,
        },
        split_by_row=options.group_column is False,
        weight_column=None if plan.weight_column is None else names[plan.weight_column],
        count_column=None if plan.count_column is None else names[plan.count_column],
    )


def _rows(
    table: Table, plan: ColumnPlan, values: Floats, rows: Indexes, groups: Indexes | None
) -> Rows:
    numbered = None
    if groups is not None:
        numbered = np.unique(groups, return_inverse=True)[1].astype(np.int32)
    weights = None if plan.weight_column is None else read_weights(table, plan.weight_column, rows)
    return replace(plan.target.rows.take(rows), values=values, groups=numbered, weights=weights)
