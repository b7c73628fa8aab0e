"""Gets the learner ready before the worker forks, and tells waiting jobs how far that is."""

import threading
import time
from contextlib import suppress

import structlog

from mctree import learner
from mctree.errors import StoreUnavailable
from mctree.store import Store

_REPORT_EVERY_S = 0.5

log = structlog.get_logger()


def compile_learner(store: Store, worker: str) -> None:
    """Before the fork, so that no child repeats it."""
    started = time.perf_counter()
    if learner.is_compiled(default_only=True):
        learner.warm_up(default_only=True)
    else:
        log.info("compiling the learner; this happens once")
        _compile_in_view(store, worker)
    log.info("learner loaded", seconds=round(time.perf_counter() - started, 1))


def _compile_in_view(store: Store, worker: str) -> None:
    shares, done = [0.0], threading.Event()

    def keep_reporting() -> None:
        while not done.is_set():
            with suppress(StoreUnavailable):
                store.workers.report(worker, compiled=shares[-1])
            done.wait(_REPORT_EVERY_S)

    reporter = threading.Thread(target=keep_reporting, name="compiling", daemon=True)
    reporter.start()
    try:
        learner.warm_up(shares.append, default_only=True)
    finally:
        done.set()
        reporter.join()
