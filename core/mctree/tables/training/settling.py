"""What a job leaves to its table: the groups, the event, the least leaf, and the test rows."""

from dataclasses import replace

import numpy as np

from mctree.errors import Notice
from mctree.limits import Limits
from mctree.messages import counted, notice, quote, quote_all, refused
from mctree.model.arrays import Indexes, Mask
from mctree.model.leaf_rows import default_leaf_rows
from mctree.model.quality.splitting import holdout
from mctree.options import JobOptions
from mctree.settled import Settled, Split
from mctree.tables.columns.table import Table
from mctree.tables.training.cases import cases_of
from mctree.tables.training.copies import REPEATS_WITHOUT_IGNORED, find_copies
from mctree.tables.training.groups import TableRows, comparable_columns, joined, read_groups
from mctree.tables.training.job import ColumnPlan, plan_job, special_columns
from mctree.tables.training.out_of_time import Timeline
from mctree.tables.training.targets.base import has_outcome
from mctree.tables.training.targets.kinds import with_outcome
from mctree.tables.training.weights import read_amounts, refuse_cross_tabulation

_FEW_REPEATS = (0.01, 0.05)  # of the rows; fewer are accidents, and more are row numbers restarted


def settle(
    table: Table, options: JobOptions, limits: Limits, earlier: Split | None = None
) -> tuple[ColumnPlan, Settled]:
    """`earlier` is the split of a job with the same table and split options, to be kept."""
    options, warnings = _with_default_group(table, with_outcome(table, options))
    plan = plan_job(table, options, limits)
    target, labelled = plan.target, has_outcome(plan.target.rows)
    cases = cases_of(table, plan.count_column, plan.weight_column, np.flatnonzero(labelled), limits)
    warnings += target.left_out(table.names[plan.target_column], np.flatnonzero(~labelled))
    timeline = None if plan.order_column is None else Timeline(table, plan.order_column)
    if timeline is not None and options.test_fraction:
        cases, more = timeline.dated(cases)
        warnings += more
    sample = TableRows(table, cases, list(plan.features))
    warnings += target.check(cases)
    _refuse_counts_as_weights(plan, sample)

    split, more = _split(plan, sample, options, timeline, earlier)
    if earlier is not None and options.ignore and not np.array_equal(split.test, earlier.test):
        # Rows that only an ignored column tells apart were no copies to the earlier job.
        ignored = (table.find(name, "ignore") for name in options.ignore)
        usable = [index for index in ignored if table.columns[index].left_out is None]
        wider = sample._replace(features=list(dict.fromkeys([*sample.features, *usable])))
        kept, of_kept = _split(plan, wider, options, timeline, earlier)
        if np.array_equal(kept.test, earlier.test):
            split, more = kept, [*of_kept, REPEATS_WITHOUT_IGNORED]
    warnings += more
    if timeline is not None:
        warnings += _check_periods(plan, cases, split)

    assert options.objective is not None
    least_leaf = options.min_leaf_rows or default_leaf_rows(
        options.objective, len(split.train), target.outcome.n_labels
    )
    used = options.model_copy(update={**target.defaults(cases), "min_leaf_rows": least_leaf})
    return plan, Settled(used, split, options.positive_class is not None, plan.warnings + warnings)


def for_folds(table: Table, settled: Settled, limits: Limits) -> Settled:
    """A job of an earlier release was split by row unless told. Its folds need not be."""
    options, split = settled.options, settled.split
    if options.group_column is not None or split.train_groups is not None:
        return settled
    plan, people = plan_job(table, options, limits), None
    for index in _repeating_identifiers(table, options):
        people = joined(people, read_groups(table, index)[split.train])
    copies = _copies(plan, TableRows(table, split.train, list(plan.features)), people)
    return settled._replace(split=replace(split, train_groups=joined(people, copies)))


def _split(
    plan: ColumnPlan,
    sample: TableRows,
    options: JobOptions,
    timeline: Timeline | None,
    earlier: Split | None,
) -> tuple[Split, list[Notice]]:
    cases, fraction = sample.rows, options.test_fraction or 0.0
    groups, warnings = (None, []) if options.group_column is False else _groups(plan, sample)
    if timeline is not None and fraction:
        learned, held, more = timeline.sides(cases, groups, fraction)
    else:
        held, more = _random_rows(plan, cases, groups, options, earlier)
        learned = ~held
    by_side = () if groups is None else (groups[learned], groups[held])
    return Split(cases[learned], cases[held], *by_side), warnings + more


def _random_rows(
    plan: ColumnPlan,
    cases: Indexes,
    groups: Indexes | None,
    options: JobOptions,
    earlier: Split | None,
) -> tuple[Mask, list[Notice]]:
    held, warnings = None if earlier is None else _held_before(earlier, cases, groups), []
    if held is None:
        rng = np.random.default_rng(options.seed)
        held = holdout(plan.target.strata(cases), groups, options.test_fraction or 0.0, rng)
        if earlier is not None:
            message = (
                "The test rows are not those of the earlier job, whose split would part a "
                "person's rows or copies. To compare the jobs' trees, evaluate them on new rows."
            )
            warnings.append(notice("other_test_rows", message))
    if options.test_fraction and not held.any():
        message = "There are too few rows or groups to hold any out, so there are no test figures."
        warnings.append(notice("no_test_rows", message))
    elif options.order_column is not None:
        message = "order_column holds out no rows, since test_fraction is 0."
        warnings.append(notice("no_test_rows", message))
    return held, warnings


def _check_periods(plan: ColumnPlan, cases: Indexes, split: Split) -> list[Notice]:
    """A random split gives each side its share of every outcome. A split by time may not."""
    if lack := plan.target.lacks(split.train, cases):
        finding = f"The {counted(len(split.train), 'row')} before the test rows have {lack}."
        raise refused("order_column", f"{finding} Lower test_fraction, or split at random.")
    if len(split.test) and (lack := plan.target.lacks(split.test, cases)):
        message = (
            f"The test rows have {lack}, so their figures say little. If the latest outcomes are "
            "not known yet, leave those rows' target empty."
        )
        return [notice("uneven_test_rows", message)]
    return []


def _repeating_identifiers(table: Table, options: JobOptions) -> list[int]:
    special = special_columns(table, options).values()
    columns = {i: column for i, column in enumerate(table.columns) if i not in special}
    if plain := [index for index, column in columns.items() if column.may_group]:
        return plain
    # Where few people come twice, their column was taken for one that names rows.
    of_rows = table.warned_of("identifier")
    least, most = _FEW_REPEATS
    return [
        index
        for index, column in columns.items()
        if column.name in of_rows
        and least <= 1 - column.n_distinct / (table.n_rows - column.n_missing) <= most
    ]


def _with_default_group(table: Table, options: JobOptions) -> tuple[JobOptions, list[Notice]]:
    if options.group_column is not None:
        return options, []
    names = [table.columns[index].name for index in _repeating_identifiers(table, options)]
    if not names:
        return options, []
    if len(names) > 1:
        raise refused(
            "group_column",
            f"The columns {quote_all(names)} look like identifiers that repeat. Name the one "
            "whose rows must stay on one side of every split, or give false to split by row.",
        )
    message = (
        f"Column {quote(names[0])} looks like an identifier that repeats, so it is the "
        "group_column: no tree uses it, and rows that share a value stay on one side of every "
        "split. To split by row, set group_column to false."
    )
    grouped = options.model_copy(update={"group_column": names[0]})
    return grouped, [notice("repeating_identifier", message, names[0])]


def _refuse_counts_as_weights(plan: ColumnPlan, sample: TableRows) -> None:
    table, cases, weight_column = sample.table, sample.rows, plan.weight_column
    if weight_column is None or plan.count_column is not None:
        return
    if (outcomes := plan.target.tallied(cases)) is not None:
        weights = read_amounts(table, weight_column, cases, "weight")
        name = table.columns[weight_column].name
        refuse_cross_tabulation(name, weights, comparable_columns(sample), outcomes)


def _groups(plan: ColumnPlan, sample: TableRows) -> tuple[Indexes | None, list[Notice]]:
    people, warnings = None, []
    if plan.group_column is not None:
        people = read_groups(sample.table, plan.group_column)[sample.rows]
        warnings += _check_people(sample.table, plan.group_column, people)
    copies = _copies(plan, sample, people)
    if copies is not None:
        n_copies = len(copies) - np.count_nonzero(np.bincount(copies))
        message = (
            f"{n_copies:,} of the {len(copies):,} rows repeat another, which is more than chance "
            "explains. They were taken for copies, and kept with that row on one side of every "
            "split. If they are separate cases, set group_column to false."
        )
        warnings.append(notice("repeated_rows", message))
    return joined(people, copies), warnings


def _copies(plan: ColumnPlan, sample: TableRows, people: Indexes | None) -> Indexes | None:
    strata, is_counted = plan.target.strata(sample.rows), plan.count_column is not None
    return find_copies(comparable_columns(sample), strata, people, is_counted)


def _check_people(table: Table, index: int, people: Indexes) -> list[Notice]:
    column = table.columns[index]
    if not column.n_distinct or people.min() == people.max():
        finding = f"Column {quote(column.name)} has fewer than two groups, so no split can be made."
        raise refused("group_column", finding)
    message = (
        f"Column {quote(column.name)} is empty in {counted(column.n_missing, 'row')}. "
        "Each of those is taken as a group of its own."
    )
    return [notice("rows_without_group", message, column.name)] if column.n_missing else []


def _held_before(earlier: Split, cases: Indexes, groups: Indexes | None) -> Mask | None:
    """The cases that `earlier` held out; None if that would part a group."""
    place_in_row = np.arange(len(cases)) - np.searchsorted(cases, cases)
    held = place_in_row < np.bincount(earlier.test, minlength=cases[-1] + 1)[cases]
    return None if groups is not None and np.isin(groups[held], groups[~held]).any() else held
