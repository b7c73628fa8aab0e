"""Reads a job's candidate trees, also while the job runs."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from cachetools import cached
from numpy.typing import NDArray

from mctree.errors import Conflict
from mctree.model.candidates import NO_PARENT, Block, FurtherSearch
from mctree.model.counting import completed
from mctree.model.quality.figures import score_sets
from mctree.model.quality.shapes import ScoreSets
from mctree.model.rows import Label, Rows
from mctree.model.schema import Schema
from mctree.model.storage.packed import unpack_trees
from mctree.model.storage.schemas import schema_from_stored
from mctree.model.tree import Tree
from mctree.store.blocks import Series, join_arrays, read_blocks
from mctree.store.caches import SizedCache
from mctree.store.database import Database
from mctree.store.filters import Filters, are_covered, best_first, best_of_each_size, matching
from mctree.store.ids import BASELINE_SEQ, tree_id
from mctree.store.paging import bad_cursor, cursor_number
from mctree.store.records import NO_EDIT, Candidate, Job, Listing, SearchPlace, StoredTree
from mctree.store.sql_tables import NO_BOUND, candidates, jobs, runs

_ARRAY_CACHE_BYTES = 128 << 20
_SCHEMA_CACHE_BYTES = 64 << 20
_SUMMARY_CACHE_BYTES = 32 << 20


class Recommended(NamedTuple):
    n_leaves: int
    metrics: ScoreSets
    positive_class: Label | None


class Candidates:
    """Each method sees the candidates that its `job` row counts, however many have come since."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # A run only grows and its number is never reused, so no cache can go stale.
        arrays: SizedCache[Any, Any] = SizedCache(_ARRAY_CACHE_BYTES, lambda array: array.nbytes)
        self._array = cached(arrays, lock=threading.Lock())(self._read_array)
        schemas: SizedCache[Any, Schema] = SizedCache(_SCHEMA_CACHE_BYTES)
        self._schema = cached(schemas, lock=threading.Lock())(self._read_schema)
        self._listed: SizedCache[Any, Candidate] = SizedCache(_SUMMARY_CACHE_BYTES)
        self._listing = threading.Lock()
        self._recommended = cached(
            SizedCache(_SUMMARY_CACHE_BYTES),
            lambda job: (job.run, job.recommended_seq),
            threading.Lock(),
        )(self._read_recommended)

    def schema(self, job: Job) -> Schema:
        if not job.has_tree:
            raise Conflict(f"Job {job.id} is {job.status}, and has no tree yet.")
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

    def frontier(self, job: Job, filters: Filters) -> list[Candidate]:
        if not job.n_candidates:
            return []
        load = partial(self._array, job.run, job.n_candidates)
        seqs = best_of_each_size(load("ranking"), matching(filters, load))
        return self._summaries(job, seqs.tolist())

    def best(self, job: Job, filters: Filters) -> StoredTree | None:
        if not job.n_candidates:
            return None
        load = partial(self._array, job.run, job.n_candidates)
        seqs = best_first(load("ranking"), matching(filters, load), 1).tolist()
        return self._trees(job, seqs)[0] if seqs else None

    def further_searches(self, job: Job) -> dict[FurtherSearch, float | None]:
        """Each with its best tree's `agreement`. They are stored when the job ends."""
        has_any = job.options.alternatives and job.stop_reason is not None
        blocks = self._blocks(job.run, "searches") if has_any else []
        found = {}
        for row in join_arrays(blocks).tolist() if blocks else ():
            without, budget, agreement = (None if math.isnan(value) else value for value in row)
            found[FurtherSearch(None if without is None else int(without), budget)] = agreement
        return found

    def were_searched(self, job: Job, filters: Filters) -> bool:
        """False if the filters leave out columns, or cap their cost, as no search did."""
        if not filters.exclude_features and filters.max_feature_cost is None:
            return True
        costs = [feature.cost for feature in self.schema(job).features]
        load = partial(self._array, job.run, job.n_candidates)
        return are_covered(filters, list(self.further_searches(job)), costs, load)

    def find(self, job: Job, seq: int) -> StoredTree | None:
        exists = job.has_baseline if seq == BASELINE_SEQ else seq < job.n_candidates
        return self._trees(job, [seq])[0] if exists else None

    def recommended(self, job: Job) -> Recommended | None:
        """Kept at hand, since lists of jobs show it."""
        with suppress(Conflict):  # a list must not fail because one job was restarted
            return None if job.recommended_seq is None else self._recommended(job)
        return None

    def test_rows(self, job: Job) -> Rows | None:
        """Kept only if intervals need more than the nodes' sums."""
        with self._database.read() as connection:
            blocks = read_blocks(connection, job.run, "test_rows")
        return Rows.from_bytes(blocks[0].packed) if blocks else None

    def _summaries(self, job: Job, seqs: Sequence[int]) -> list[Candidate]:
        """Their metrics are derived from whole trees, and a page asks for the same ones again."""
        keys = {seq: (job.run, job.has_statistics, seq) for seq in seqs}
        with self._listing:
            found = {seq: self._listed[key] for seq, key in keys.items() if key in self._listed}
        if new := [seq for seq in seqs if seq not in found]:
            found |= zip(new, (stored.summary for stored in self._trees(job, new)), strict=True)
            with self._listing:
                self._listed.update((keys[seq], found[seq]) for seq in new)
        return [found[seq] for seq in seqs]

    def _trees(self, job: Job, seqs: Sequence[int]) -> list[StoredTree]:
        query = candidates.select().where(candidates.c.run == job.run, candidates.c.seq.in_(seqs))
        with self._database.read() as connection:
            by_seq = {row.seq: row for row in connection.execute(query)}
        if len(by_seq) < len(seqs):
            raise _run_replaced()
        rows, schema = [by_seq[seq] for seq in seqs], self.schema(job)
        load_blocks = partial(self._blocks, job.run, "tree_parts")
        trees = unpack_trees([row.shape for row in rows], load_blocks)
        if schema.outcome.needs_recount:
            train = Rows.from_bytes(self._blocks(job.run, "train_rows")[0].packed)
            test = self.test_rows(job)
            trees = [completed(tree, train, test, schema.outcome) for tree in trees]
        return [
            StoredTree(job, schema, tree, self._summarise(job, schema, row, metrics))
            for row, tree, metrics in zip(rows, trees, score_sets(trees, schema), strict=True)
        ]

    def _summarise(
        self, job: Job, schema: Schema, row: sa.Row[Any], metrics: ScoreSets
    ) -> Candidate:
        used = np.flatnonzero(np.unpackbits(np.frombuffer(row.features, np.uint8)))
        is_baseline = row.seq == BASELINE_SEQ
        return {
            "id": tree_id(job.id, row.seq),
            "job_id": job.id,
            "outcome": schema.outcome.kind,
            "origin": "baseline" if is_baseline else "search",
            **NO_EDIT,
            "n_leaves": row.n_leaves,
            "depth": row.depth,
            "features": [schema.features[index].name for index in used.tolist()],
            "score": None if is_baseline else row.score,
            "metrics": metrics,
            "size_bits": row.size_bits,
            "error_bound": None if row.error_bound == NO_BOUND else row.error_bound,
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

    def _read_recommended(self, job: Job) -> Recommended:
        (best,) = self._trees(job, [job.recommended_seq or 0])
        event = best.schema.outcome.editor(best.schema).event
        return Recommended(best.tree.n_leaves, best.summary["metrics"], event)

    def _read_schema(self, run: int) -> Schema:
        with self._database.read() as connection:
            stored = connection.scalar(sa.select(runs.c.schema).filter_by(number=run))
        if stored is None:
            raise _run_replaced()
        return schema_from_stored(stored, partial(self._first_tree, run))

    def _first_tree(self, run: int) -> Tree:
        """The first candidate, or else the baseline."""
        query = sa.select(candidates.c.shape).filter_by(run=run).where(candidates.c.seq <= 0)
        with self._database.read() as connection:
            shape = connection.scalar(query.order_by(candidates.c.seq.desc()))
        if shape is None:
            raise _run_replaced()
        return unpack_trees([shape], partial(self._blocks, run, "tree_parts"))[0]


def _run_replaced() -> Conflict:
    return Conflict("The job was restarted or deleted while it was being read. Ask again.")
