"""Datasets, kept column by column so that a check of the target loads only the target."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import sqlalchemy as sa

from mctree.errors import Conflict, NotFound, Notice
from mctree.store.database import Database
from mctree.store.ids import new_id, searchable
from mctree.store.paging import Page, newest_first
from mctree.store.records import Dataset, Json, as_record
from mctree.store.sql_tables import dataset_chunks, datasets, jobs

_CHUNK_BYTES = 2 << 20
_BYTES_A_WRITE = 16 << 20
_ABANDONED_AFTER_S = 3600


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

    def add(self, table: StorableTable, name: str | None, sha256: str, overrides: Json) -> Dataset:
        """Store a table in short transactions. Nobody sees it until it is whole."""
        columns = table.describe()
        summary = {"name": name, "n_rows": table.n_rows, "columns": columns}
        row = datasets.insert().values(
            id=new_id("data"),
            state="loading",
            sha256=sha256,
            summary={**summary, "warnings": list(table.warnings), "overrides": overrides},
            header=table.header(),
            created_at=self._database.now(),
        )
        with self._database.write() as connection:
            number = connection.execute(row.returning(datasets.c.number)).scalar_one()
        pending: list[dict[str, Any]] = []
        for index in range(len(columns)):
            if sum(len(chunk["packed"]) for chunk in pending) > _BYTES_A_WRITE:
                with self._database.write() as connection:
                    connection.execute(dataset_chunks.insert(), pending)
                pending.clear()
                self._database.let_others_write()
            packed = table.pack_column(index)
            place = {"dataset": number, "column_index": index}
            for start in range(0, max(len(packed), 1), _CHUNK_BYTES):
                pending.append(
                    {**place, "start": start, "packed": packed[start : start + _CHUNK_BYTES]}
                )
        ready = datasets.update().where(datasets.c.number == number, datasets.c.state == "loading")
        with self._database.write() as connection:
            connection.execute(dataset_chunks.insert(), pending)
            return _dataset(
                connection.execute(ready.values(state="ready").returning(datasets)).one()
            )

    def get(self, dataset_id: str) -> Dataset:
        with self._database.read() as connection:
            return _dataset(find_dataset(connection, dataset_id))

    def open(self, dataset_id: str) -> tuple[Json, Callable[[int], bytes]]:
        """The arguments of `Table.restore`."""
        with self._database.read() as connection:
            dataset = find_dataset(connection, dataset_id)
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
                find_dataset(connection, dataset_id)  # a deletion may have cut the column short
            return packed

        return dataset.header, load_column

    def page(self, limit: int, cursor: str | None) -> Page[Dataset]:
        shown = [column for column in datasets.c if column is not datasets.c.header]
        with self._database.read() as connection:
            query = sa.select(*shown).where(datasets.c.state == "ready")
            return newest_first(connection, query, limit, cursor, _dataset)

    def delete(self, dataset_id: str) -> None:
        uses_it = (jobs.c.dataset_id == dataset_id) | (jobs.c.test_dataset_id == dataset_id)
        with self._database.write() as connection:
            number = find_dataset(connection, dataset_id, lock=True).number
            users = connection.scalars(sa.select(jobs.c.id).where(uses_it).limit(5)).all()
            if users:
                raise Conflict(
                    f"Dataset {dataset_id} is used by {', '.join(users)}. Delete its jobs first; "
                    "published models keep their own copies."
                )
            connection.execute(
                datasets.update().where(datasets.c.number == number).values(state="deleted")
            )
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

    def _erase(self, number: int) -> None:
        self._database.delete_in_steps(dataset_chunks, dataset_chunks.c.dataset == number, 16)
        with self._database.write() as connection:
            connection.execute(dataset_chunks.delete().where(dataset_chunks.c.dataset == number))
            connection.execute(datasets.delete().where(datasets.c.number == number))
        self._database.release_space()


def find_dataset(connection: sa.Connection, dataset_id: str, *, lock: bool = False) -> sa.Row[Any]:
    query = datasets.select().where(
        datasets.c.id == searchable(dataset_id), datasets.c.state == "ready"
    )
    dataset = connection.execute(query.with_for_update() if lock else query).first()
    if dataset is None:
        raise NotFound(f"No dataset has the id {dataset_id!r}. GET /api/v1/datasets lists them.")
    return dataset


def _dataset(row: sa.Row[Any]) -> Dataset:
    return as_record(Dataset, row, row.summary)
