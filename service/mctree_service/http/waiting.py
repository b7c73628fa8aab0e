"""Lets a request wait for a job in the event loop, where it holds no thread."""

from flask import request

from mctree.store.records import Job
from mctree.store.work import UNFINISHED

MAY_WAIT = "mctree.may_wait"  # in the WSGI environment, until the request has waited once
LONGEST_WAIT_S = 3600


class JobUnfinished(BaseException):
    """Holds a job's id and the seconds to wait. No `Exception`, so that it passes Flask."""


def wait_for_end(job: Job, seconds: float) -> None:
    """If the job is unfinished, the view is left here, and run again when the wait is over."""
    if seconds > 0 and job.status in UNFINISHED and request.environ.get(MAY_WAIT):
        raise JobUnfinished(job.id, seconds)
