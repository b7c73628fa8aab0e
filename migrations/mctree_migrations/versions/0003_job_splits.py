"""Store each job's rows, and show in its options the outcome, event and least leaf that it used.

Earlier releases worked a job's split out anew each time. Their rule is frozen here.
"""

from functools import partial
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from mctree.errors import MctreeError
from mctree.model.arrays import Indexes, Mask
from mctree.settled import Split
from mctree.tables import Table
from mctree.tables.formats.frames import NO_LIMITS
from mctree.tables.training.groups import read_groups
from mctree.tables.training.targets.labels import read_labels

revision = "0003"
down_revision = "0002"

_jobs = sa.table(
    "jobs",
    *map(sa.column, ("id", "dataset_id", "test_dataset_id", "run")),
    sa.column("options", sa.JSON()),
    sa.column("split", sa.JSON()),
)
_runs = sa.table("runs", sa.column("number"), sa.column("schema", sa.JSON()))
_datasets = sa.table("datasets", *map(sa.column, ("number", "id")), sa.column("header", sa.JSON()))
_chunks = sa.table(
    "dataset_chunks",
    *map(sa.column, ("dataset", "column_index", "start")),
    sa.column("packed", sa.LargeBinary()),
)


def upgrade() -> None:
    splits = op.create_table(
        "job_splits",
        sa.Column("job_id", sa.String(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", name="pk_job_splits"),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="fk_job_splits_job_id", ondelete="CASCADE"
        ),
    )
    connection = op.get_bind()
    for job in connection.execute(_jobs.select()).all():
        options = job.options | {"outcome": "class"}
        connection.execute(_jobs.update().filter_by(id=job.id).values(options=options))
        try:
            split, labels = _split(connection, job)
        except MctreeError:  # one unreadable dataset must not keep the database shut
            continue
        if job.split and job.split["n_train"] + job.split["n_validation"] != len(split.train):
            continue  # no rows are better than the wrong ones
        connection.execute(splits.insert().values(job_id=job.id, packed=split.to_bytes()))
        if schema := connection.scalar(sa.select(_runs.c.schema).filter_by(number=job.run)):
            options = _values_used(options, schema, labels[split.train])
            connection.execute(_jobs.update().filter_by(id=job.id).values(options=options))


def _values_used(options: dict[str, Any], schema: dict[str, Any], labels: Indexes) -> Any:
    classes, event = schema["classes"], schema.get("positive_class")
    if event is None and len(classes) == 2:
        event = int(2 * labels.sum() <= len(labels))
    used = {
        "positive_class": None if event is None else classes[event],
        "min_leaf_rows": min(max(int(len(labels) / 8 / len(classes)), 1), 20),
    }
    return options | {name: value for name, value in used.items() if options.get(name) is None}


def _split(connection: sa.Connection, job: sa.Row[Any]) -> tuple[Split, Indexes]:
    table, options = _table(connection, job.dataset_id), job.options
    labels = read_labels(table, table.find(options["target"], "target"), NO_LIMITS).labels
    rows, groups = np.flatnonzero(labels >= 0), None
    if (name := options["group_column"]) is not None:
        groups = read_groups(table, table.find(name, "group_column"))[rows]
    held = _held_out(labels[rows], groups, options["test_fraction"], options["seed"])
    train_groups, test_groups = (None, None) if groups is None else (groups[~held], groups[held])
    if job.test_dataset_id is None:
        return Split(rows[~held], rows[held], train_groups, test_groups), labels
    test = np.arange(_table(connection, job.test_dataset_id).n_rows)
    return Split(rows, test, train_groups), labels


def _held_out(labels: Indexes, groups: Indexes | None, fraction: float, seed: int) -> Mask:
    if not fraction:
        return np.zeros(len(labels), dtype=np.bool_)
    unit, sizes, strata = np.arange(len(labels)), np.ones(len(labels), dtype=np.int64), labels
    if groups is not None:
        _, unit, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable"))
        strata = np.full(len(sizes), len(rarity))
        np.minimum.at(strata, unit, rarity[labels])
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    held, owed = np.zeros(len(sizes), dtype=np.bool_), 0.0
    for stratum in np.unique(strata):
        members = shuffled[strata[shuffled] == stratum]
        own = sizes[members]
        share = fraction * own.sum()
        taken = min(int(np.searchsorted(np.cumsum(own) - own / 2, share + owed)), len(members) - 1)
        held[members[:taken]] = True
        owed = float(np.clip(owed + (share - own[:taken].sum()), -own.mean(), own.mean()))
    for lost in np.setdiff1d(labels, labels[~held[unit]]):
        held[unit[np.argmax(labels == lost)]] = False
    return held[unit]


def _table(connection: sa.Connection, dataset_id: str) -> Table:
    dataset = connection.execute(_datasets.select().filter_by(id=dataset_id)).one()
    return Table.restore(dataset.header, partial(_column, connection, dataset.number))


def _column(connection: sa.Connection, dataset: int, index: int) -> bytes:
    query = sa.select(_chunks.c.packed).filter_by(dataset=dataset, column_index=index)
    return b"".join(connection.scalars(query.order_by(_chunks.c.start)))
