"""Showing the progress of long work."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from mctree_service.commands.client import INTERRUPTED, UNFINISHED, UNREACHABLE, Api, Failure, Json
from mctree_service.commands.display import show_json, tell, warn

_POLL_S = 0.2
_WAIT_S, _BAR_WAIT_S = 5, 1
_OUTAGE_S = 20  # work outlives a restart of the service, so the command waits one out
_LONG_QUEUE_S = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Gives a function of the share done and a description. Only a terminal shows the bar."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda done, doing: bar.update(task, completed=done, description=doing)


def finish_job(api: Api, queued: Json, as_json: bool) -> Json:
    """The job, once it has succeeded."""
    hint = f"For the trees found so far, run `mctree trees {queued['id']}`."
    wait_s = _BAR_WAIT_S if sys.stderr.isatty() else _WAIT_S
    job = follow(api, ["jobs", queued["id"]], queued, _progress, hint, wait_s)
    warn(warning for warning in job["warnings"] if warning not in queued["warnings"])
    if job["status"] != "succeeded":
        if as_json:
            show_json({"job": job})
        raise Failure(f"Job {job['id']} {job['status']}. {job['error'] or ''}".strip())
    return job


def _progress(job: Json) -> tuple[float, str]:
    progress = job["progress"]
    found = f", {job['n_candidates']:,} trees" if job["n_candidates"] else ""
    return progress["fraction"], progress["phase"] + found


def follow(
    api: Api,
    route: list[str],
    work: Json,
    describe: Callable[[Json], tuple[float, str]],
    hint: str,
    wait_s: int | None = None,
) -> Json:
    """Wait until the job or cross-validation at `route` ends. Ctrl-C cancels it.

    With `wait_s`, the service holds each answer back for so long, or until the end.
    """
    started = asked = answered = time.monotonic()
    told: set[str | None] = {None}
    try:
        with progress_bar() as update:
            while work["status"] in UNFINISHED:
                update(*describe(work))
                if (delay := _delay(work, answered - started)) not in told:
                    told.add(delay)
                    tell(str(delay))
                time.sleep(max(asked + _POLL_S - time.monotonic(), 0))
                try:
                    asked = time.monotonic()
                    work, answered = api.get(*route, wait=wait_s), time.monotonic()
                except Failure as failure:
                    if failure.exit_code != UNREACHABLE or time.monotonic() - answered > _OUTAGE_S:
                        tell(hint)
                        raise
    except KeyboardInterrupt:
        with suppress(Failure):  # it may have just ended
            api.call("POST", *route, "cancel")
        raise Failure(f"Interrupted. {hint}", INTERRUPTED) from None
    return work


def _delay(work: Json, waited_s: float) -> str | None:
    if work.get("progress", {}).get("phase") == "compiling":
        return "The learner is compiling. It does so once after it is installed."
    if work["status"] == "queued" and waited_s > _LONG_QUEUE_S:
        return "Waiting for a free worker."
    return None
