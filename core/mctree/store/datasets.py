"""Datasets, kept column by column so that a check of the target loads only the target."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

import sqlalchemy as sa

from mctree.errors import Conflict, NotFound, Notice, StoreUnavailable
from mctree.store.database import Database
from mctree.store.events import record_event
from mctree.store.ids import new_id, searchable
from mctree.store.locks import locked
from mctree.store.paging import Page, newest_first
from mctree.store.records import Dataset, Json, as_record
from mctree.store.sql_tables import dataset_chunks, datasets, jobs

_CHUNK_BYTES = 2 << 20
_BYTES_A_WRITE = 16 << 20
_ABANDONED_AFTER_S = 3600

_earlier = datasets.alias("earlier")
_ORIGINAL_ID = (
    sa.select(_earlier.c.id)
    .where(_earlier.c.sha256 == datasets.c.sha256, _earlier.c.number < datasets.c.number)
    .where(_earlier.c.state == "ready")
    .order_by(_earlier.c.number)
    .limit(1)
    .scalar_subquery()
)
_SHOWN = sa.select(
    *(column for column in datasets.c if column is not datasets.c.header),
    _ORIGINAL_ID.label("original_id"),
).where(datasets.c.state == "ready")


class StorableTable(Protocol):
    @property
    def n_rows(self) -> int: ...

    @property
    def warnings(self) -> Sequence[Notice]: ...

    def describe(self) -> list[Json]: ...

    def header(self) -> Json: ...

    def pack_column(self, index: int, /) -> bytes: ...


class Datasets:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        table: StorableTable,
        name: str | None,
        sha256: str,
        overrides: Json,
        by: str | None = None,
    ) -> Dataset:
        """Store a table in short transactions. Nobody sees it until it is whole."""
        columns = table.describe()
        summary = {"name": name, "n_rows": table.n_rows, "columns": columns}
        row = datasets.insert().values(
            id=new_id("data"),
            state="loading",
            sha256=sha256,
            summary={**summary, "warnings": list(table.warnings), "overrides": overrides},
            header=table.header(),
            created_by=by,
            created_at=self._database.now(),
        )
        with self._database.write() as connection:
            number, dataset_id = connection.execute(
                row.returning(datasets.c.number, datasets.c.id)
            ).one()
        try:
            self._add_columns(number, table, len(columns))
        except Exception:
            with suppress(StoreUnavailable):  # then `collect_garbage` does it
                self._abandon(number)
            raise
        return self.get(dataset_id)

    def get(self, dataset_id: str) -> Dataset:
        with self._database.read() as connection:
            return _dataset(_find(connection, _SHOWN, dataset_id))

    def open(self, dataset_id: str) -> tuple[Json, Callable[[int], bytes]]:
        """The arguments of `Table.restore`."""
        with self._database.read() as connection:
            dataset = _find(connection, sa.select(datasets.c.number, datasets.c.header), dataset_id)
        chunks = (
            sa.select(dataset_chunks.c.packed)
            .where(dataset_chunks.c.dataset == dataset.number)
            .order_by(dataset_chunks.c.start)
        )

        def load_column(index: int) -> bytes:
            with self._database.read() as connection:
                packed = b"".join(
                    connection.scalars(chunks.where(dataset_chunks.c.column_index == index))
                )
                # A deletion may have cut the column short. The header is not read again: it grows
                # with the columns, which would make loading them all quadratic.
                _find(connection, sa.select(datasets.c.number), dataset_id)
            return packed

        return dataset.header, load_column

    def page(self, limit: int, cursor: str | None) -> Page[Dataset]:
        with self._database.read() as connection:
            return newest_first(connection, _SHOWN, limit, cursor, _dataset)

    def rename(self, dataset_id: str, name: str | None) -> Dataset:
        with self._database.write() as connection:
            summary = {**find_dataset(connection, dataset_id).summary, "name": name}
            connection.execute(datasets.update().filter_by(id=dataset_id).values(summary=summary))
            connection.execute(
                jobs.update().filter_by(dataset_id=dataset_id).values(dataset_name=name)
            )
        return self.get(dataset_id)

    def delete(self, dataset_id: str, by: str | None = None) -> None:
        with self._database.write(essential=True) as connection:
            number = find_dataset(connection, dataset_id).number
            users = sa.select(jobs.c.id).where(uses_dataset(dataset_id)).limit(5)
            if job_ids := connection.scalars(users).all():
                raise Conflict(
                    f"Dataset {dataset_id} is used by {', '.join(job_ids)}. Delete its jobs first; "
                    "published models keep their own copies."
                )
            connection.execute(datasets.update().filter_by(number=number).values(state="deleted"))
            record_event(self._database, connection, by, "delete_dataset", dataset_id)
        self._erase(number)

    def collect_garbage(self) -> None:
        """Finish the deletions, and undo the uploads, that a dying process left."""
        abandoned = (datasets.c.state == "loading") & (
            datasets.c.created_at < self._database.now() - _ABANDONED_AFTER_S
        )
        garbage = sa.select(datasets.c.number).where(abandoned | (datasets.c.state == "deleted"))
        with self._database.read() as connection:
            numbers = connection.scalars(garbage).all()
        for number in numbers:
            self._erase(number)

    def _add_columns(self, number: int, table: StorableTable, n_columns: int) -> None:
        pending: list[dict[str, Any]] = []
        pending_bytes = 0
        for index in range(n_columns):
            if pending_bytes > _BYTES_A_WRITE:
                with self._database.write() as connection:
                    connection.execute(dataset_chunks.insert(), pending)
                pending, pending_bytes = [], 0
                self._database.let_others_write()
            packed = table.pack_column(index)
            place = {"dataset": number, "column_index": index}
            for start in range(0, max(len(packed), 1), _CHUNK_BYTES):
                pending.append(
                    {**place, "start": start, "packed": packed[start : start + _CHUNK_BYTES]}
                )
            pending_bytes += len(packed)
        ready = datasets.update().filter_by(number=number, state="loading").values(state="ready")
        with self._database.write() as connection:
            connection.execute(dataset_chunks.insert(), pending)
            connection.execute(ready)

    def _abandon(self, number: int) -> None:
        unfinished = datasets.update().filter_by(number=number, state="loading")
        with self._database.write(essential=True) as connection:
            connection.execute(unfinished.values(state="deleted"))
        self.collect_garbage()

    def _erase(self, number: int) -> None:
        self._database.delete_in_steps(dataset_chunks, dataset_chunks.c.dataset == number, 16)
        with self._database.write(essential=True) as connection:
            connection.execute(dataset_chunks.delete().where(dataset_chunks.c.dataset == number))
            connection.execute(datasets.delete().where(datasets.c.number == number))
        self._database.release_space()


def find_dataset(connection: sa.Connection, dataset_id: str) -> sa.Row[Any]:
    """Its number and summary, locked until the write ends."""
    query = locked(sa.select(datasets.c.number, datasets.c.summary))
    return _find(connection, query, dataset_id)


def uses_dataset(dataset_id: str) -> sa.ColumnElement[bool]:
    """Whether a job trains or tests on it."""
    wanted = searchable(dataset_id)
    return (jobs.c.dataset_id == wanted) | (jobs.c.test_dataset_id == wanted)


def _find(connection: sa.Connection, query: sa.Select[Any], dataset_id: str) -> sa.Row[Any]:
    query = query.where(datasets.c.id == searchable(dataset_id), datasets.c.state == "ready")
    dataset = connection.execute(query).first()
    if dataset is None:
        raise NotFound(f"No dataset has the id {dataset_id!r}.")
    return dataset


def _dataset(row: sa.Row[Any]) -> Dataset:
    return as_record(Dataset, row, row.summary)
