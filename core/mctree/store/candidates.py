"""Reads a job's candidate trees, also while the job runs."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypedDict

import numpy as np
import sqlalchemy as sa
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from mctree.errors import Conflict, NotFound
from mctree.model.candidates import METRICS, NO_PARENT, ROW_SETS, Block
from mctree.model.schema import Rows, Schema
from mctree.model.storage.packed import unpack_tree
from mctree.model.tree import Tree
from mctree.store.blocks import Series, join_arrays, read_blocks
from mctree.store.database import Database
from mctree.store.filters import Filters, best_first, best_of_each_size, matching
from mctree.store.ids import BASELINE_SEQ, parse_tree_id, searchable, tree_id
from mctree.store.jobs import as_job
from mctree.store.paging import bad_cursor, cursor_number
from mctree.store.records import Job, Json
from mctree.store.sql_tables import candidates, jobs, runs

_ARRAY_CACHE_BYTES = 128 << 20
_SCHEMAS_CACHED = 32


class SearchPlace(TypedDict):
    """A candidate in the uct search tree. All but its parent are known once the job ends."""

    parent_id: str | None
    visits: int | None
    value: float | None
    pruned: bool | None


class TreeSummary(TypedDict):
    id: str
    job_id: str
    n_leaves: int
    depth: int
    features: list[str]
    score: float | None
    metrics: Json
    size_bits: float
    error_bound: float
    max_feature_cost: float
    mean_feature_cost: float
    search: SearchPlace | None


class Listing(NamedTuple):
    items: list[TreeSummary]
    next_cursor: str | None
    total: int


@dataclass(frozen=True)
class StoredTree:
    job: Job
    summary: TreeSummary
    tree: Tree
    schema: Schema


class Candidates:
    """Each method sees the candidates that its `job` row counts, however many have come since."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # A run only grows and its number is never reused, so neither cache can go stale.
        arrays: LRUCache[Any, Any] = LRUCache(_ARRAY_CACHE_BYTES, getsizeof=lambda a: a.nbytes)
        self._array = cached(arrays, lock=threading.Lock())(self._read_array)
        self._schema = cached(LRUCache(_SCHEMAS_CACHED), lock=threading.Lock())(self._read_schema)

    def schema(self, job: Job) -> Schema:
        """For a job that has a tree."""
        return self._schema(job.run)

    def page(self, job: Job, filters: Filters, limit: int, cursor: str | None) -> Listing:
        after = None if cursor is None else cursor_number(cursor)
        if after is not None and after >= job.n_candidates:
            raise bad_cursor()
        if not job.n_candidates:
            return Listing([], None, 0)
        load = partial(self._array, job.run, job.n_candidates)
        found = matching(filters, load)
        seqs = best_first(load("ranking"), found, limit + 1, after).tolist()
        next_cursor = str(seqs[limit - 1]) if len(seqs) > limit else None
        return Listing(self._summaries(job, seqs[:limit]), next_cursor, len(found))

    def frontier(self, job: Job, filters: Filters) -> list[TreeSummary]:
        if not job.n_candidates:
            return []
        load = partial(self._array, job.run, job.n_candidates)
        seqs = best_of_each_size(load("ranking"), matching(filters, load))
        return self._summaries(job, seqs.tolist())

    def get(self, given_id: str) -> StoredTree:
        job_id, seq = parse_tree_id(given_id) or ("", 0)
        with self._database.read() as connection:
            found = connection.execute(jobs.select().filter_by(id=searchable(job_id))).first()
            job = None if found is None else as_job(found)
            if job is None or not (
                job.has_baseline if seq == BASELINE_SEQ else seq < job.n_candidates
            ):
                raise NotFound(
                    f"No tree has the id {given_id!r}. GET /api/v1/jobs/{{id}}/trees lists a job's."
                )
            row = connection.execute(candidates.select().filter_by(run=job.run, seq=seq)).first()
        if row is None:
            raise _run_replaced()
        tree = unpack_tree(row.shape, partial(self._blocks, job.run, "tree_parts"))
        return StoredTree(job, self._summarise(job, row), tree, self.schema(job))

    def grouped_test_rows(self, job: Job) -> Rows | None:
        with self._database.read() as connection:
            blocks = read_blocks(connection, job.run, "test_rows")
        return Rows.from_bytes(blocks[0].packed) if blocks else None

    def _summaries(self, job: Job, seqs: Sequence[int]) -> list[TreeSummary]:
        query = candidates.select().where(candidates.c.run == job.run, candidates.c.seq.in_(seqs))
        with self._database.read() as connection:
            by_seq = {row.seq: row for row in connection.execute(query)}
        if len(by_seq) < len(seqs):
            raise _run_replaced()
        return [self._summarise(job, by_seq[seq]) for seq in seqs]

    def _summarise(self, job: Job, row: sa.Row[Any]) -> TreeSummary:
        features = self.schema(job).features
        used = np.flatnonzero(np.unpackbits(np.frombuffer(row.features, np.uint8)))
        stored = row._mapping
        metrics = {
            rows: {metric: stored[f"{rows}_{metric}"] for metric in METRICS}
            if stored[f"{rows}_accuracy"] is not None
            else None
            for rows in ROW_SETS
        }
        return {
            "id": tree_id(job.id, row.seq),
            "job_id": job.id,
            "n_leaves": row.n_leaves,
            "depth": row.depth,
            "features": [features[index].name for index in used.tolist()],
            "score": None if row.seq == BASELINE_SEQ else row.score,
            "metrics": metrics,
            "size_bits": row.size_bits,
            "error_bound": row.error_bound,
            "max_feature_cost": row.max_feature_cost,
            "mean_feature_cost": row.mean_feature_cost,
            "search": self._place_in_search(job, row),
        }

    def _place_in_search(self, job: Job, row: sa.Row[Any]) -> SearchPlace | None:
        if job.options.method != "uct" or row.seq == BASELINE_SEQ:
            return None
        parent_id = None if row.parent_seq == NO_PARENT else tree_id(job.id, row.parent_seq)
        value = visits = pruned = None
        if job.has_statistics:
            statistics = self._array(job.run, job.n_candidates, "statistics")
            value, visits, pruned = statistics[row.seq].item()
        return {"parent_id": parent_id, "visits": visits, "value": value, "pruned": pruned}

    def _blocks(
        self, run: int, series: Series, holding: Sequence[int] | None = None
    ) -> list[Block]:
        with self._database.read() as connection:
            blocks = read_blocks(connection, run, series, holding)
            # Checked afterwards: a run is erased only once no job points to it.
            if connection.scalar(sa.select(jobs.c.number).filter_by(run=run)) is None:
                raise _run_replaced()
        return blocks

    def _read_array(self, run: int, n_candidates: int, series: Series) -> NDArray[Any]:
        return join_arrays(self._blocks(run, series))[:n_candidates]

    def _read_schema(self, run: int) -> Schema:
        with self._database.read() as connection:
            stored = connection.scalar(sa.select(runs.c.schema).filter_by(number=run))
        if stored is None:
            raise _run_replaced()
        return Schema.from_json(stored)


def _run_replaced() -> Conflict:
    return Conflict("The job was restarted or deleted while it was being read. Ask again.")
