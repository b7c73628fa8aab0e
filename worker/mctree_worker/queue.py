"""Takes work from the queue, a job or a fold at a time, and sees each attempt to its end."""

import os
from collections.abc import Callable
from contextlib import suppress

import structlog

from mctree.errors import DiskFull, MctreeError, StoreUnavailable
from mctree.settings import Settings
from mctree.store import Store
from mctree.store.attempts import Claim, LeaseLost
from mctree_worker.folds import run_fold
from mctree_worker.lease import HandBack, Lease
from mctree_worker.training import train

log = structlog.get_logger()


def drain_queue(
    store: Store, settings: Settings, worker: str, is_stopping: Callable[[], bool]
) -> None:
    """Take work oldest first until none is left, so that a lost message delays nobody."""
    try:
        while not is_stopping():
            claim = store.attempts.claim_oldest(worker, os.getpid(), settings.lease_s)
            if claim is None:
                return
            fold = {} if claim.fold is None else {"fold": claim.fold.place}
            with (
                structlog.contextvars.bound_contextvars(
                    job_id=claim.job.id, attempt=claim.attempt, **fold
                ),
                Lease(store.attempts, claim, settings.lease_s, is_stopping) as lease,
            ):
                _attempt(store, settings, claim, lease)
    except StoreUnavailable as error:
        log.warning("leaving the queue to the sweeper", reason=error.detail)


def _attempt(store: Store, settings: Settings, claim: Claim, lease: Lease) -> None:
    kind, run = ("job", train) if claim.fold is None else ("fold", run_fold)
    log.info(f"{kind} started")
    try:
        outcome = run(store, settings, claim, lease)
    except LeaseLost:
        log.warning(f"{kind} abandoned: it was deleted or given to another worker")
    except HandBack:
        with suppress(LeaseLost):
            store.attempts.hand_back(claim)
            log.info(f"{kind} {'cancelled' if lease.orders.cancel else 'handed back'}")
    except Exception as error:
        # An outage passes, and the work is tried again. A full disk stays until someone acts.
        if isinstance(error, StoreUnavailable) and not isinstance(error, DiskFull):
            raise
        log.exception(f"{kind} failed")
        with suppress(LeaseLost, HandBack):
            lease.patiently(store.attempts.fail, claim, _reason(error))
    else:
        log.info(f"{kind} finished", stop_reason=outcome.stop_reason, iterations=outcome.iterations)


def _reason(error: Exception) -> str:
    if isinstance(error, MctreeError):
        return error.detail
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Give it more, or train on fewer rows or columns."
    return f"Training met an unexpected {type(error).__name__}: {str(error)[:500]}"
