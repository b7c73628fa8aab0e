"""Wakes workers from a thread of its own, so that no request waits for the broker."""

import queue
import threading
from contextlib import suppress

import structlog
from celery import Celery

from mctree.broker import BrokerUnavailable, wake_worker

_BACKLOG = 64

log = structlog.get_logger()


class Waker:
    """A wake-up may be dropped: the job is stored, and the workers' sweepers find it."""

    def __init__(self, celery: Celery) -> None:
        self._celery = celery
        self._job_ids: queue.Queue[str] = queue.Queue(_BACKLOG)
        threading.Thread(target=self._send, name="waker", daemon=True).start()

    def announce(self, job_id: str) -> None:
        with suppress(queue.Full):
            self._job_ids.put_nowait(job_id)

    def _send(self) -> None:
        while True:
            job_id = self._job_ids.get()
            try:
                wake_worker(self._celery)
            except BrokerUnavailable as error:
                log.warning("the job waits for the broker", job_id=job_id, reason=str(error))
