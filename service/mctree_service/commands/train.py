"""`mctree train`."""

import time
from contextlib import suppress
from typing import Any, BinaryIO

import click

from mctree_service.commands.client import INTERRUPTED, UNREACHABLE, Api, Failure, Json, form
from mctree_service.commands.display import show, show_candidates, show_json, tell, warn
from mctree_service.commands.flags import EXIT_CODES, client_options, dataset_options, pairs

_POLL_S = 0.2
_OUTAGE_S = 20  # a job outlives a restart of the service, so the command waits one out
_LONG_QUEUE_S = 10


@click.command(epilog=EXIT_CODES)
@click.argument("file", type=click.File("rb"))
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--method", help="frontier (the default), uct, greedy or c45.")
@click.option("--objective", help="f1_macro (the default), accuracy, balanced_accuracy, log_loss.")
@click.option("--max-leaves", type=int, metavar="N", help="The largest tree to look for.")
@click.option("--max-depth", type=int, metavar="N", help="The most tests on one path.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Use it in no tree. Repeatable.")
@click.option("--group-column", metavar="COLUMN", help="Keep each person's rows together.")
@click.option("--test-fraction", type=float, help="Share of rows held out; 0.2 unless given.")
@click.option("--test-file", type=click.File("rb"), help="Test rows of your own instead.")
@click.option("--time-limit", "time_limit_s", type=float, metavar="SECONDS", help="Stop by then.")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same trees.")
@click.option(
    "--set",
    "others",
    multiple=True,
    metavar="NAME=VALUE",
    callback=pairs,
    help="Any other job option of the API; a nested one is JSON. Repeatable.",
)
@click.option("--no-wait", is_flag=True, help="Print the job's id, and leave it running.")
@dataset_options
@client_options
def train(
    api: Api,
    file: BinaryIO,
    test_file: BinaryIO | None,
    others: list[tuple[str, str]],
    reading: Json,
    no_wait: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Learn trees from a table, and show the best of each size.

    FILE is CSV, TSV, xlsx, JSON, JSON Lines or Parquet; - is standard input. Ctrl-C cancels the
    job and keeps the trees found so far.

    \b
    Example:
      mctree train loans.csv --target repaid --max-leaves 16
    """
    job = _submit(api, file, test_file, reading, options | dict(others))
    if no_wait:
        warn(job["warnings"])
        return show_json({"job": job}) if as_json else show(job["id"])
    early = job["warnings"]
    warn(early)
    try:
        job = _follow(api, job)
    except KeyboardInterrupt:
        with suppress(Failure):  # it may have just ended
            api.call("POST", "jobs", job["id"], "cancel")
        message = f"Interrupted. For the trees found so far, run `mctree trees {job['id']}`."
        raise Failure(message, INTERRUPTED) from None
    warn(warning for warning in job["warnings"] if warning not in early)
    if job["status"] != "succeeded":
        if as_json:
            show_json({"job": job})
        raise Failure(f"Job {job['id']} {job['status']}. {job['error'] or ''}".strip())
    return _report(api, job, as_json)


def _submit(
    api: Api, file: BinaryIO, test_file: BinaryIO | None, reading: Json, options: Json
) -> Json:
    api.get("jobs", limit=1)  # a wrong key is better learned before a long upload
    if test_file is None:
        return api.json("POST", "jobs", **form(file, reading | options))
    test_id = api.json("POST", "datasets", **form(test_file, reading))["id"]
    try:
        return _submit(api, file, None, reading, options | {"test_dataset_id": test_id})
    except Failure:
        with suppress(Failure):
            api.call("DELETE", "datasets", test_id)
        raise


def _follow(api: Api, job: Json) -> Json:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    started = answered = time.monotonic()
    explained = False
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("queued", total=1)
        while job["status"] in ("queued", "running"):
            time.sleep(_POLL_S)
            try:
                job, answered = api.job(job["id"]), time.monotonic()
            except Failure as failure:
                if failure.exit_code != UNREACHABLE or time.monotonic() - answered > _OUTAGE_S:
                    tell(f"To look at the job later, run `mctree trees {job['id']}`.")
                    raise
            progress = job["progress"]
            description = f"{progress['phase']}, {job['n_candidates']:,} trees"
            bar.update(task, completed=progress["fraction"], description=description)
            if job["status"] == "queued" and answered - started > _LONG_QUEUE_S and not explained:
                explained = True
                console.print("Waiting for a worker. A new one takes a minute to compile.")
    return job


def _report(api: Api, job: Json, as_json: bool) -> None:
    frontier = api.get("jobs", job["id"], "frontier")["items"]
    best = job["recommended_tree_id"]
    if as_json:
        show_json({"job": job, "frontier": frontier, "recommended": api.get("trees", best)})
        return
    stopped = ", stopped by the time limit" if job["stop_reason"] == "time_limit" else ""
    show(f"Job {job['id']}: {job['n_candidates']:,} trees{stopped}. The best of each size:\n")
    show_candidates(job, frontier)
    show(f"\nRecommended tree {best}:\n\n{api.tree_text(best).rstrip()}")
    show(f"\nTo serve it: mctree publish NAME {best}")
