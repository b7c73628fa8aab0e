"""Stores the decisions of concurrent requests together, since a commit costs more than its rows."""

import queue
import threading
from concurrent.futures import Future
from contextlib import suppress

from mctree.errors import QueueFull
from mctree.store.decisions import Decisions, Entry, Receipt

_MOST_WAITING = 4096  # requests
_MOST_ROWS_SHARED = 1000  # a longer request has a transaction of its own

_Waiting = tuple[Entry, Future[Receipt | None]]


class DecisionWriter:
    """One thread commits whatever came during its last commit, so nobody waits for company.

    It never tries again, as a commit that failed may have taken effect.
    """

    def __init__(self, decisions: Decisions) -> None:
        self._decisions = decisions
        self._waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        threading.Thread(target=self._keep_writing, name="decisions", daemon=True).start()

    def add(self, entry: Entry) -> Receipt | None:
        """Returns once it is stored, or with the receipt of the request that it repeats."""
        if len(entry.rows) > _MOST_ROWS_SHARED:
            return self._decisions.add([entry])[0]
        return self.submit(entry).result()

    def submit(self, entry: Entry) -> Future[Receipt | None]:
        """`add`, without waiting."""
        if self._waiting.qsize() >= _MOST_WAITING:
            raise QueueFull(
                f"The service is busy: {_MOST_WAITING:,} requests wait for their decisions to be "
                "stored. Nothing was done; send this one again shortly."
            )
        stored: Future[Receipt | None] = Future()
        self._waiting.put((entry, stored))
        return stored

    def _keep_writing(self) -> None:
        while True:
            self._write(self._next_group())

    def _next_group(self) -> list[_Waiting]:
        group = [self._waiting.get()]
        with suppress(queue.Empty):
            while len(group) < _MOST_WAITING:
                group.append(self._waiting.get_nowait())
        return [(entry, stored) for entry, stored in group if stored.set_running_or_notify_cancel()]

    def _write(self, group: list[_Waiting]) -> None:
        try:
            receipts = self._decisions.add([entry for entry, _ in group])
        except Exception as error:
            for _, stored in group:
                stored.set_exception(error)
        else:
            for (_, stored), receipt in zip(group, receipts, strict=True):
                stored.set_result(receipt)
