"""Requests that wait in the event loop: for a job to end, or for the keys to be read again."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from mctree.errors import QueueFull, StoreUnavailable
from mctree.store.jobs import Jobs
from mctree_service.key_ring import KeyRing

_POLL_S = 0.1
_WAITERS_A_PLACE = 32  # times MCTREE_MAX_WAITING_REQUESTS, since each holds only a connection
_KEYS_PATIENCE_S = 1


class JobWatch:
    """Asks about all the awaited jobs in one query, however many requests wait."""

    def __init__(self, jobs: Jobs, max_waiting_requests: int) -> None:
        self._jobs = jobs
        self.most_waiting = _WAITERS_A_PLACE * max_waiting_requests
        self._waiting: dict[asyncio.Event, str] = {}
        self._thread = ThreadPoolExecutor(1, "job-watch")
        self._polling: asyncio.Future[None] | None = None
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._waiting)

    async def until_ended(self, job_id: str, seconds: float) -> None:
        """Until it ends or is deleted, or the time is up. Or else `QueueFull`."""
        if self._is_closed:
            return
        if len(self) >= self.most_waiting:
            raise QueueFull(
                f"{self.most_waiting} requests are waiting for jobs, {_WAITERS_A_PLACE} times "
                "MCTREE_MAX_WAITING_REQUESTS. Ask again shortly, or without wait."
            )
        ended = asyncio.Event()
        self._waiting[ended] = job_id
        if self._polling is None or self._polling.done():
            self._polling = asyncio.ensure_future(self._poll())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), seconds)
        finally:
            del self._waiting[ended]

    def close(self) -> None:
        """Ends every wait, so that a process that stops answers them and does not cut them off."""
        self._is_closed = True
        for ended in self._waiting:
            ended.set()

    async def _poll(self) -> None:
        loop = asyncio.get_running_loop()
        while asked := dict(self._waiting):
            with suppress(StoreUnavailable):  # an outage is waited out
                unfinished = await loop.run_in_executor(
                    self._thread, self._jobs.unfinished, set(asked.values())
                )
                for ended, job_id in asked.items():
                    if job_id not in unfinished:
                        ended.set()
            await asyncio.sleep(_POLL_S)


async def until_read_again(keys: KeyRing) -> None:
    """It waits for the regular reading, so that wrong keys cause no queries."""
    since = time.monotonic()
    while (keys.read_at or 0) < since and time.monotonic() < since + _KEYS_PATIENCE_S:
        await asyncio.sleep(_POLL_S)
