"""The rows of a test dataset that are new to a job: no training row's person, and no copy."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mctree.errors import Invalid, Notice
from mctree.limits import Limits
from mctree.messages import notice, quote, refused
from mctree.model.arrays import Indexes, Mask
from mctree.model.rows import Rows
from mctree.model.schema import Schema
from mctree.tables.binding.columns import find_columns
from mctree.tables.columns.table import Table
from mctree.tables.training.copies import REPEATS_WITHOUT_IGNORED, find_copies
from mctree.tables.training.groups import TableRows, comparable_columns
from mctree.tables.training.labelled import all_cases, read_outcomes, select_rows
from mctree.tables.training.shared_people import shared_by_identifier, twins
from mctree.tables.training.targets.base import strata_of


def coded_test_rows(schema: Schema, table: Table, rows: Indexes) -> tuple[Rows, list[Notice]]:
    needed = [schema.target, *(feature.name for feature in schema.features)]
    with _blaming_the_dataset():
        return select_rows(schema, table, needed, rows=rows)[:2]


def new_test_rows(
    schema: Schema,
    train: TableRows,
    outcomes: Rows,
    table: Table,
    limits: Limits,
    judged: Indexes | None = None,
) -> tuple[Indexes, list[Notice]]:
    """`judged` are the rows that a job with more columns took for no copies."""
    features = [feature.name for feature in schema.features]
    found = find_columns(schema, table)
    with _blaming_the_dataset():
        cases = all_cases(schema, table, limits)
    for warning in coded_test_rows(schema, table, cases)[1]:
        if warning["code"] == "unknown_classes":  # a job's counts have no place for them
            finding = warning["message"].removesuffix(" They count as wrong.")
            advice = "Correct them, or train without it and evaluate the tree on it."
            raise refused("test_dataset_id", f"{finding} {advice}")
    warnings = []
    if (name := schema.count_column) is not None and name not in found:
        message = f"The test dataset has no column {quote(name)}, so each row is one case."
        warnings.append(notice("unweighted_rows", message, name))
    if schema.split_by_row:
        return cases, warnings
    test = TableRows(table, cases, [found[name] for name in features])
    shared, kinds = np.zeros(len(cases), dtype=np.bool_), []
    if (name := schema.group_column) is not None and name not in found:
        message = f"The test dataset has no column {quote(name)}, so each row is its own group."
        warnings.append(notice("rows_without_group", message, name))
    identifiers = train.table.warned_of("identifier") - {
        schema.target,
        schema.weight_column,
        schema.count_column,
        schema.outcome.exposure_name,
    }
    for index, identifier in enumerate(train.table.names):
        if identifier == name and name in found:
            known = twins(train, index, test, found[name]) >= 0
        elif identifier in found and identifier in identifiers:
            known = shared_by_identifier(train, index, test, found[identifier])
        else:
            continue
        if (known & ~shared).any():
            kinds.append(f"have a {quote(identifier)} that training has too")
            shared |= known
    copied = _copied(schema, train, outcomes, test) & ~shared
    if judged is not None:
        is_new = np.isin(cases, judged)
        warnings += [REPEATS_WITHOUT_IGNORED] if (copied & is_new).any() else []
        copied = ~is_new & ~shared
    if copied.any():
        kinds.append("are copies of training rows")
        shared |= copied
    finding = f"{shared.sum():,} of the test dataset's {len(cases):,} rows {' or '.join(kinds)}"
    advice = "If they are separate cases, set group_column to false."
    if shared.all():
        raise refused("test_dataset_id", f"{finding}, so none is left to test on. {advice}")
    if shared.any():
        message = f"{finding}. They would flatter the trees, so they were left out. {advice}"
        warnings.append(notice("shared_groups", message, name))
    return cases[~shared], warnings


def _copied(schema: Schema, train: TableRows, outcomes: Rows, test: TableRows) -> Mask:
    both = outcomes, read_outcomes(schema, test.table, test.rows)[0]
    labels = np.concatenate([strata_of(schema.outcome, rows) for rows in both])
    n_train = len(train.rows)
    is_test = np.arange(len(labels)) >= n_train
    # With classes of its own, a small test dataset is looked at as closely as a large table.
    for classes in 2 * labels + is_test, labels:
        columns = comparable_columns(train, test)
        copies = find_copies(columns, classes, counted=schema.count_column is not None)
        if copies is not None:
            return np.isin(copies[n_train:], copies[:n_train])
    return np.zeros(len(test.rows), dtype=np.bool_)


@contextmanager
def _blaming_the_dataset() -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise refused("test_dataset_id", error.detail) from None
