"""Recovers lost jobs and lost messages, and erases what has expired.

Every worker runs one, in a thread of its first process. Celery's own timer would not do: it
stops while the broker is down.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog
from celery import Celery

from mctree.broker import BrokerUnavailable, wake_worker
from mctree.errors import StoreUnavailable
from mctree.store import Store
from mctree.store.workers import REPORT_EVERY_S

_SWEEP_S = 1.0
_GRACE_S = 2.0

log = structlog.get_logger()


class Sweeper:
    def __init__(
        self, store: Store, celery: Celery, worker: str, slots: int, is_child: Callable[[int], bool]
    ) -> None:
        self._store = store
        self._celery = celery
        self._worker = worker
        self._slots = slots
        self._is_child = is_child
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sweeper", daemon=True)
        self._next_chores_at = 0.0
        self._expire_from = 0.0
        self._are_logs_tidy = False
        # A child that was forked in mid-sweep would inherit SQLite's locks, and never free them.
        self._sweeping = threading.Lock()
        if store.database.is_sqlite:
            os.register_at_fork(
                before=self._sweeping.acquire,
                after_in_parent=self._sweeping.release,
                after_in_child=self._sweeping.release,
            )

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(_GRACE_S)

    def _run(self) -> None:
        last_trouble = None
        while not self._stopped.is_set():
            trouble = None
            try:
                with self._sweeping:
                    self._sweep()
            except StoreUnavailable as error:
                trouble = error.detail
                # No lease could be renewed meanwhile, so give live workers time to do it.
                self._expire_from = time.monotonic() + _SWEEP_S + _GRACE_S
            except BrokerUnavailable as error:
                trouble = f"The broker is unavailable: {error}."
            except Exception:
                log.exception("sweep failed")
            if trouble and trouble != last_trouble:
                log.warning("jobs are waiting", reason=trouble)
            last_trouble = trouble
            self._stopped.wait(_SWEEP_S)
        with suppress(StoreUnavailable), self._sweeping:
            self._store.workers.leave(self._worker)

    def _sweep(self) -> None:
        attempts = self._store.attempts
        lost = attempts.recover_dead(self._worker, self._is_child)
        if time.monotonic() >= self._expire_from:
            lost += attempts.recover_expired()
        for job_id in lost:
            log.warning("job lost its worker", job_id=job_id)
        if time.monotonic() >= self._next_chores_at:
            self._next_chores_at = time.monotonic() + REPORT_EVERY_S
            self._store.workers.report(self._worker)
            self._store.jobs.collect_garbage()
            self._store.datasets.collect_garbage()
            self._are_logs_tidy = False
        if attempts.any_queued():
            for _ in range(self._slots - len(attempts.busy_pids(self._worker))):
                wake_worker(self._celery)
        if not self._are_logs_tidy:
            self._are_logs_tidy = self._store.decision_logs.collect_garbage(_SWEEP_S)
