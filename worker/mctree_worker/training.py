"""Runs queued jobs: load the data, search, and store what is found."""

import os
from collections.abc import Callable
from contextlib import suppress

import structlog

from mctree.errors import MctreeError, StoreUnavailable
from mctree.learner import learn
from mctree.model.candidates import CandidateBatch, Outcome, Progress
from mctree.settings import Settings
from mctree.store import Store
from mctree.store.attempts import Claim, LeaseLost
from mctree.store.records import Split
from mctree.store.run_writer import RunWriter
from mctree.tables import Table, build_problem
from mctree_worker.lease import Lease, WorkerStopping

log = structlog.get_logger()


def drain_queue(
    store: Store, settings: Settings, worker: str, is_stopping: Callable[[], bool]
) -> None:
    """Take jobs oldest first until none is left, so that a lost message delays nobody."""
    try:
        while not is_stopping():
            claim = store.attempts.claim_oldest(worker, os.getpid(), settings.lease_s)
            if claim is None:
                return
            with (
                structlog.contextvars.bound_contextvars(
                    job_id=claim.job.id, attempt=claim.job.attempts
                ),
                Lease(store.attempts, claim, settings.lease_s, is_stopping) as lease,
            ):
                _attempt(store, settings, claim, lease)
    except StoreUnavailable as error:
        log.warning("leaving the queue to the sweeper", reason=error.detail)


def _attempt(store: Store, settings: Settings, claim: Claim, lease: Lease) -> None:
    log.info("job started")
    try:
        outcome = _train(store, settings, claim, lease)
    except LeaseLost:
        log.warning("job abandoned: it was deleted or given to another worker")
    except WorkerStopping:
        with suppress(LeaseLost):
            store.attempts.hand_back(claim)
            log.info("job handed back")
    except StoreUnavailable:
        raise
    except Exception as error:
        log.exception("job failed")
        with suppress(LeaseLost, WorkerStopping):
            lease.patiently(store.attempts.fail, claim, _reason(error))
    else:
        log.info("job finished", stop_reason=outcome.stop_reason, iterations=outcome.iterations)


def _train(store: Store, settings: Settings, claim: Claim, lease: Lease) -> Outcome:
    def load(dataset_id: str) -> Table:
        header, load_column = lease.patiently(store.datasets.open, dataset_id)
        return Table.restore(header, lambda index: lease.patiently(load_column, index))

    options = claim.job.options
    problem, warnings = build_problem(
        load(claim.job.dataset_id),
        options,
        settings,
        load(options.test_dataset_id) if options.test_dataset_id else None,
    )
    writer = RunWriter(store.database, claim)
    lease.patiently(writer.begin, problem, warnings)
    outcome = learn(problem, options, _Recorder(writer, lease), threads=settings.threads)
    lease.patiently(writer.finish, outcome, [*warnings, *outcome.warnings], lease.progress.fraction)
    return outcome


def _reason(error: Exception) -> str:
    if isinstance(error, MctreeError):
        return error.detail
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Give it more, or train on fewer rows or columns."
    return f"Training met an unexpected {type(error).__name__}: {str(error)[:500]}"


class _Recorder:
    """The search's observer."""

    def __init__(self, writer: RunWriter, lease: Lease) -> None:
        self._writer = writer
        self._lease = lease

    def split(self, n_train: int, n_validation: int, n_test: int) -> None:
        sizes = Split(n_train=n_train, n_validation=n_validation, n_test=n_test)
        self._lease.patiently(self._writer.set_split, sizes)

    def baseline(self, tree: CandidateBatch) -> None:
        self._lease.patiently(self._writer.add_baseline, tree)

    def candidates(self, batch: CandidateBatch) -> None:
        self._lease.patiently(self._writer.add_candidates, batch)

    def progress(self, progress: Progress) -> None:
        self._lease.progress = progress

    def cancelled(self) -> bool:
        self._lease.check()
        return self._lease.cancel_requested
