"""Which rows of a dataset a stored tree did not learn from."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from mctree.model.arrays import Indexes
from mctree.model.schema import Schema
from mctree.model.tree import Tree
from mctree.store.models import open_version
from mctree.store.records import Job, StoredTree, WholeVersion
from mctree.tables import Table
from mctree.tables.binding.columns import find_columns
from mctree.tables.logged.dataset import without_learned
from mctree.tables.training.copies import find_copies
from mctree.tables.training.groups import TableRows, comparable_columns
from mctree_service.descriptions import job_of
from mctree_service.job_rows import JobSource
from mctree_service.uploads import stored_table
from mctree_service.wiring import parts

_NO_ROWS = np.empty(0, np.intp)


class RowsDigest(NamedTuple):
    """Datasets that agree in this have the same rows."""

    sha256: str
    sheet: Any

    @classmethod
    def of(cls, sha256: str, overrides: Mapping[str, Any]) -> Self:
        return cls(sha256, overrides.get("sheet"))

    @classmethod
    def of_dataset(cls, dataset_id: str) -> Self:
        dataset = parts().store.datasets.get(dataset_id)
        return cls.of(dataset.sha256, dataset.overrides)


class Subject(NamedTuple):
    tree: Tree
    schema: Schema
    job: Job | None  # a version outlives its job
    trained_on: RowsDigest

    @classmethod
    def of_tree(cls, stored: StoredTree) -> Self:
        job = stored.job
        return cls(stored.tree, stored.schema, job, RowsDigest.of_dataset(job.dataset_id))

    @classmethod
    def of_version(cls, version: WholeVersion) -> Self:
        overrides = version.content.get("history", {}).get("dataset_overrides", {})
        content = RowsDigest.of(version.content["dataset_sha256"], overrides)
        return cls(*open_version(version), job_of(version), content)


def unlearned_rows(subject: Subject, source: JobSource, cases: Indexes) -> Indexes:
    """Rows of the source that are new to the tree. They may go beyond the `cases` asked about."""
    job, is_same = subject.job, RowsDigest.of_dataset(source.dataset_id) == subject.trained_on
    if job is None:
        return _NO_ROWS if is_same else cases
    table, split = stored_table(job.dataset_id), parts().store.jobs.settled(job).split
    if is_same and table.n_rows == source.table.n_rows:
        return split.test if job.options.test_dataset_id is None else _NO_ROWS
    cases = without_learned(table, split.train, source.table, cases)
    return _without_copies(subject.schema, table, split.train, source.table, cases)


def _without_copies(
    schema: Schema, table: Table, learned: Indexes, other: Table, cases: Indexes
) -> Indexes:
    """The cases of `other` that copy no learned row, as in a file that has grown or been sorted.

    Without outcomes, nothing can be flattered. Rows that are alike by chance are no copies.
    """
    ours, theirs = find_columns(schema, table), find_columns(schema, other)
    if not len(cases):
        return cases
    if schema.target not in theirs or schema.split_by_row or schema.count_column is not None:
        return cases
    names = [feature.name for feature in schema.features if feature.name in theirs]
    columns = comparable_columns(
        TableRows(table, learned, [ours[name] for name in names]),
        TableRows(other, cases, [theirs[name] for name in names]),
    )
    # With the two tables as its classes, the search looks as hard at a small one as at a large.
    copies = find_copies(columns, np.repeat([0, 1], [len(learned), len(cases)]))
    if copies is None:
        return cases
    return cases[~np.isin(copies[len(learned) :], copies[: len(learned)])]
