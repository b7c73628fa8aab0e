"""Each kind of request has threads and a bounded queue, so that it waits only behind its kind."""

import asyncio
import functools
import gc
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

import pyarrow as pa

from mctree.errors import QueueFull
from mctree_service.edge.arrival import Arrival

Result = TypeVar("Result")

_GIVE_BACK_AFTER_S = 2


class Lane:
    """A turn lasts until the last piece of an answer is made, so turns bound the memory."""

    def __init__(self, name: str, *, threads: int, turns: int, waiting: int) -> None:
        self._name = name
        self._threads = ThreadPoolExecutor(threads, name)
        self._turns = asyncio.Semaphore(turns)
        self._most_waiting = waiting
        self._n_waiting = 0

    def check_room(self) -> None:
        if self._turns.locked() and self._n_waiting >= self._most_waiting:
            raise QueueFull(
                f"The service is busy: {self._n_waiting} {self._name} requests are waiting "
                "(MCTREE_MAX_WAITING_REQUESTS). Nothing was done; send this one again shortly."
            )

    @asynccontextmanager
    async def turn(self, arrival: Arrival) -> AsyncIterator[None]:
        """Or else `QueueFull`, or `ClientLeft` if nobody waits for the answer any more."""
        self.check_room()
        if self._turns.locked():
            await self._wait(arrival)
        else:
            await self._turns.acquire()
        try:
            yield
        finally:
            self._turns.release()

    def run(self, work: Callable[[], Result]) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def _wait(self, arrival: Arrival) -> None:
        self._n_waiting += 1
        try:
            await arrival.unless_client_leaves(self._turns.acquire())
        finally:
            self._n_waiting -= 1


class Lanes:
    """The lanes that compute are narrow: more threads would only contend for the interpreter."""

    def __init__(self, most_heavy_waiting: int, most_waiting_for_jobs: int) -> None:
        quick = functools.partial(Lane, waiting=16 * most_heavy_waiting)
        # Files and refusals, which need no database and hold nothing.
        self.plain = quick("plain", threads=2, turns=sys.maxsize)
        self.health = quick("health", threads=4, turns=4)
        self.publishing = quick("publishing", threads=2, turns=2)
        self.general = quick("general", threads=8, turns=8)
        # Requests that have waited for a job. All may come at once, and none may be refused.
        self.woken = Lane("job", threads=2, turns=2, waiting=most_waiting_for_jobs)
        # Small predictions by a tree that is loaded, by one that is not, and longer ones.
        self.serving = quick("serving", threads=4, turns=32)
        self.loading = quick("loading", threads=2, turns=8)
        # Small ones by a logged model, whose threads mostly wait for a shared commit.
        self.logged = quick("logged", threads=16, turns=16)
        self.batches = Lane("batch", threads=2, turns=4, waiting=4 * most_heavy_waiting)
        self.heavy = Lane("heavy", threads=2, turns=2, waiting=most_heavy_waiting)
        # One of these may take most of the process's memory.
        self.large = Lane("large", threads=1, turns=1, waiting=most_heavy_waiting)
        self.pieces = ThreadPoolExecutor(1, "pieces")  # of long answers, which take turns
        self.disk = ThreadPoolExecutor(2, "disk")  # to and from the temporary folder
        self._will_give_back = False

    def tidy_after(self, lane: Lane) -> None:
        """Frees memory soon, in the large lane's thread, so never during a large request."""
        if lane in (self.batches, self.heavy, self.large) and not self._will_give_back:
            self._will_give_back = True
            loop = asyncio.get_running_loop()
            loop.call_later(_GIVE_BACK_AFTER_S, self.large.run, self._give_memory_back)

    def _give_memory_back(self) -> None:
        self._will_give_back = False
        gc.collect()
        pa.system_memory_pool().release_unused()  # trims the C heap, which NumPy uses too
