"""Stores what one attempt finds.

Every write may be repeated, since a connection can break after its commit. Each ends with the
fence, not starts with it, so that the job's row is locked only for an instant.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from mctree.errors import Notice
from mctree.model.candidates import Block, CandidateBatch, Ending, FurtherSearch, Progress
from mctree.model.ranking import best_first
from mctree.model.schema import Problem
from mctree.model.storage.schemas import schema_to_stored
from mctree.store.attempts import Claim
from mctree.store.blocks import (
    RANKING,
    SEARCHES,
    STATISTICS,
    array_block,
    record_array,
    write_blocks,
)
from mctree.store.database import Database
from mctree.store.ids import BASELINE_SEQ
from mctree.store.records import Job, RowSplit
from mctree.store.sql_tables import NO_BOUND, candidates, runs


class _Best(NamedTuple):
    seq: int
    score: float
    n_leaves: int

    def after(self, batch: CandidateBatch) -> "_Best":
        score, n_leaves = np.r_[self.score, batch.score], np.r_[self.n_leaves, batch.n_leaves]
        top = int(best_first(score, n_leaves, 1)[0])
        return _Best(batch.first_seq + top - 1, score[top], n_leaves[top]) if top else self


class RunWriter:
    def __init__(self, database: Database, claim: Claim) -> None:
        self._database = database
        self._claim = claim
        self._best = _Best(seq=0, score=-np.inf, n_leaves=0)
        self._n_candidates = 0

    @property
    def job(self) -> Job:
        """The claimed job, by which to read the candidates that this attempt has stored."""
        return replace(self._claim.job, n_candidates=self._n_candidates)

    def begin(self, problem: Problem, warnings: Sequence[Notice]) -> None:
        run, schema = self._claim.job.run, problem.schema
        unset = runs.update().where(runs.c.number == run, runs.c.schema.is_(None))
        test = problem.test
        recounts = schema.outcome.needs_recount
        needed = test is not None and (recounts or schema.outcome.scoring.needs_rows(test))
        train_rows = [Block(0, problem.train.to_bytes())] if recounts else []
        test_rows = [Block(0, test.to_bytes())] if test and needed else []
        stored_schema = schema_to_stored(schema)
        with self._database.write() as connection:
            if connection.execute(unset.values(schema=stored_schema)).rowcount:
                write_blocks(connection, run, "test_rows", test_rows)
                write_blocks(connection, run, "train_rows", train_rows)
            classes = list(schema.outcome.editor(schema).labels) or None
            self._claim.update(connection, classes=classes, warnings=list(warnings))

    def set_split(self, split: RowSplit) -> None:
        with self._database.write() as connection:
            self._claim.update(connection, split=split)

    def add_baseline(self, batch: CandidateBatch) -> None:
        with self._database.write() as connection:
            self._add_trees(connection, batch, BASELINE_SEQ)
            self._claim.update(connection, has_baseline=True)

    def add_candidates(self, batch: CandidateBatch) -> None:
        if not batch.shapes:
            return
        run, first = self._claim.job.run, batch.first_seq
        self._best, self._n_candidates = self._best.after(batch), first + len(batch.shapes)
        ranking = array_block(first, record_array(RANKING, batch))
        features = array_block(first, np.packbits(batch.features, axis=1))
        with self._database.write() as connection:
            if self._add_trees(connection, batch, first):
                write_blocks(connection, run, "ranking", [ranking])
                write_blocks(connection, run, "features", [features])
                write_blocks(connection, run, "recall", [array_block(first, batch.recall)])
            self._claim.update(
                connection, n_candidates=self._n_candidates, recommended_seq=self._best.seq
            )

    def finish(
        self,
        outcome: Ending,
        warnings: Sequence[Notice],
        fraction: float,
        agreements: Mapping[FurtherSearch, float | None] = {},
    ) -> None:
        cancelled = outcome.stop_reason == "cancelled"
        progress = Progress("done", fraction if cancelled else 1.0, outcome.iterations)
        with self._database.write() as connection:
            # Fenced first, as the change of status is what makes a repeat harmless.
            self._claim.update(
                connection,
                status="cancelled" if cancelled else "succeeded",
                stop_reason=outcome.stop_reason,
                progress=progress._asdict(),
                warnings=list(warnings),
                has_statistics=outcome.statistics is not None,
                finished_at=self._database.now(),
            )
            if outcome.statistics is not None:
                block = array_block(0, record_array(STATISTICS, outcome.statistics))
                write_blocks(connection, self._claim.job.run, "statistics", [block])
            if outcome.further:
                rows = [(*search, agreements.get(search)) for search in outcome.further]
                block = array_block(0, np.array(rows, SEARCHES))
                write_blocks(connection, self._claim.job.run, "searches", [block])

    def _add_trees(self, connection: sa.Connection, batch: CandidateBatch, first: int) -> bool:
        """Returns False if an earlier try stored them."""
        run = self._claim.job.run
        self._database.lock(connection, f"run {run}")  # that try may still be committing
        if connection.execute(sa.select(candidates.c.seq).filter_by(run=run, seq=first)).first():
            return False
        self._database.bulk_insert(connection, candidates, _candidate_rows(run, first, batch))
        write_blocks(connection, run, "tree_parts", batch.blocks)
        return True


def _candidate_rows(run: int, first: int, batch: CandidateBatch) -> Iterator[tuple[Any, ...]]:
    """Rows in the column order of `sql_tables.candidates`, whose figures have the batch's names."""
    count = len(batch.shapes)
    batch = replace(batch, error_bound=np.nan_to_num(batch.error_bound, nan=NO_BOUND))
    figures = [getattr(batch, column.name) for column in list(candidates.c)[2:-2]]
    return zip(
        [run] * count,
        range(first, first + count),
        *(column.tolist() for column in figures),
        map(bytes, np.packbits(batch.features, axis=1)),
        batch.shapes,
        strict=True,
    )
