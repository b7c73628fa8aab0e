"""Asks the database and the broker whether they answer, without hanging when they don't."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

from celery import Celery

from mctree.broker import declare_queue
from mctree.store import Store

_PATIENCE_S = 2.0
_LEAST_TEMPORARY_BYTES = 1 << 20


class Readiness:
    def __init__(self, store: Store, celery: Celery) -> None:
        self._store = store
        # Found now, since tempfile passes over a folder that is full.
        self._temporary_folder = tempfile.gettempdir()
        self._probes: dict[str, Callable[[], Any]] = {
            "database": store.workers.count,
            "broker": partial(declare_queue, celery),
        }
        self._asked: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()

    def check(self, *names: str) -> dict[str, Any]:
        """The answer of each part that is up; the database's is the number of live workers."""
        asked = {}
        with self._lock:
            for name in names or self._probes:
                # A probe that hangs is waited for again, so that they don't pile up.
                if name not in self._asked or self._asked[name].done():
                    self._asked[name] = _in_background(self._probes[name])
                asked[name] = self._asked[name]
        answered = wait(asked.values(), _PATIENCE_S).done
        return {
            name: answer.result()
            for name, answer in asked.items()
            if answer in answered and answer.exception() is None
        }

    def full_disks(self) -> dict[str, str]:
        """The name of each check that fails, and what to tell the operator."""
        full = {}
        if not self._store.database.has_room():
            full["disk"] = "The database's disk is full: delete jobs and datasets, or add space."
        with suppress(OSError):
            temporary = shutil.disk_usage(self._temporary_folder)
            if temporary.total and temporary.free < _LEAST_TEMPORARY_BYTES:
                full["temporary_folder"] = "The disk of the temporary folder (TMPDIR) is full."
        return full


def _in_background(probe: Callable[[], Any]) -> Future[Any]:
    """In a daemon thread: an executor's thread that hangs would keep the process from ending."""
    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            answer.set_result(probe())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, name="probe", daemon=True).start()
    return answer
