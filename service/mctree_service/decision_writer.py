"""Stores the decisions of concurrent requests together, since a commit costs more than its rows."""

import asyncio
import queue
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

from mctree.errors import QueueFull
from mctree.store.decisions import Decisions, Entry, Receipt

_MOST_WAITING = 4096  # requests, or groups of them
_MOST_ROWS_SHARED = 1000  # a longer request has a transaction of its own

_Receipts = list[Receipt | None]
_Waiting = tuple[Sequence[Entry], Future[_Receipts]]


class DecisionWriter:
    """One thread commits whatever came during its last commit, so nobody waits for company.

    It never tries again, as a commit that failed may have taken effect.
    """

    def __init__(self, decisions: Decisions) -> None:
        self._decisions = decisions
        self._waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        self._of_this_pass: list[tuple[Entry, asyncio.Future[Receipt | None]]] = []
        threading.Thread(target=self._keep_writing, name="decisions", daemon=True).start()

    def add(self, entry: Entry) -> Receipt | None:
        """Returns once it is stored, or with the receipt of the request that it repeats."""
        if len(entry.rows) > _MOST_ROWS_SHARED:
            return self._decisions.add([entry])[0]
        self._check_room()
        return self._submit([entry]).result()[0]

    def add_soon(self, entry: Entry) -> asyncio.Future[Receipt | None]:
        """`add`, for the event loop. The entries of one pass cross between the threads at once."""
        self._check_room()
        loop = asyncio.get_running_loop()
        if not self._of_this_pass:
            loop.call_soon(self._hand_over)
        stored: asyncio.Future[Receipt | None] = loop.create_future()
        self._of_this_pass.append((entry, stored))
        return stored

    def _check_room(self) -> None:
        if self._waiting.qsize() >= _MOST_WAITING:
            raise QueueFull(
                f"The service is busy: {_MOST_WAITING:,} requests wait for their decisions to be "
                "stored. Nothing was done; send this one again shortly."
            )

    def _hand_over(self) -> None:
        group, self._of_this_pass = self._of_this_pass, []

        def tell(written: asyncio.Future[_Receipts]) -> None:
            error = written.exception()
            for place, (_, stored) in enumerate(group):
                if stored.cancelled():
                    continue
                if error is None:
                    stored.set_result(written.result()[place])
                else:
                    stored.set_exception(error)

        asyncio.wrap_future(self._submit([entry for entry, _ in group])).add_done_callback(tell)

    def _submit(self, entries: Sequence[Entry]) -> Future[_Receipts]:
        written: Future[_Receipts] = Future()
        self._waiting.put((entries, written))
        return written

    def _keep_writing(self) -> None:
        while True:
            self._write(self._next_group())

    def _next_group(self) -> list[_Waiting]:
        group = [self._waiting.get()]
        with suppress(queue.Empty):
            while len(group) < _MOST_WAITING:
                group.append(self._waiting.get_nowait())
        return group

    def _write(self, group: list[_Waiting]) -> None:
        try:
            receipts = iter(self._decisions.add([one for entries, _ in group for one in entries]))
        except Exception as error:
            for _, written in group:
                written.set_exception(error)
        else:
            for entries, written in group:
                written.set_result([next(receipts) for _ in entries])
