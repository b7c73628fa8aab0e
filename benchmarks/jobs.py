"""Whole jobs through a real service: their time and memory, list speed, and a second worker."""

import statistics
import time
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import psutil

from benchmarks.sampling import sampling
from tests.support.calls import cross_validated, get, post
from tests.support.jobs import Json, patients, submit, train, upload
from tests.support.processes import Endpoint, Process, wait_for
from tests.support.servers import production_site, sqlite_site


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--method", default="uct")
@click.option("--postgres", is_flag=True, help="Use PostgreSQL and Redis, not SQLite.")
def whole(folder: Path, method: str, postgres: bool) -> None:
    """Train on each table of FOLDER with a `class` column, then page through the largest job."""
    with ExitStack() as stack:
        site = production_site(stack, {})[0] if postgres else stack.enter_context(sqlite_site())
        (api, _), worker = site.api(), site.worker()
        finished, peaks = [], []
        for file in sorted(folder.glob("*.csv")):
            table = file.read_bytes()
            if not table.partition(b"\n")[0].rstrip().endswith(b"class"):
                continue
            form = {"target": "class", "method": method, "test_fraction": "0.3"}
            with sampling(lambda: _resident_bytes(worker), 0.05) as samples:
                job = api.client.post("/jobs", files={"file": table}, data=form).raise_for_status()
                finished.append(_patiently_finished(api, job.json()["id"]))
            peaks.append(max(samples, default=0) / 1e6)
            print(
                f"{file.stem:22} {finished[-1]['n_candidates']:8,} candidates "
                f"{_seconds(finished[-1:]):5.1f} s {peaks[-1]:5.0f} MB"
            )
        seconds = [_seconds([job]) for job in finished]
        print(
            f"mean {statistics.mean(seconds):.1f} s, most {max(seconds):.1f} s, {max(peaks):.0f} MB"
        )
        _time_pages(api, max(finished, key=lambda job: job["n_candidates"]))


@main.command()
@click.option("--jobs", "n_jobs", default=24)
def workers(n_jobs: int) -> None:
    """Drain a queue of single-threaded default jobs with one worker, then with two."""
    with ExitStack() as stack:
        site = production_site(stack, {"MCTREE_THREADS": "1"})[0]
        api, _ = site.api()
        dataset_id, seconds = upload(api, patients(2000)), []
        for count in (1, 2):
            site.worker()
            for job_id in [submit(api, dataset_id) for _ in range(count)]:
                api.finished(job_id)  # the first job of a process also loads its libraries
            queue = [submit(api, dataset_id, seed=seed) for seed in range(n_jobs)]
            seconds.append(_seconds([_patiently_finished(api, job_id) for job_id in queue]))
            print(f"{count} working: {n_jobs} jobs in {seconds[-1]:.1f} s")
        print(f"two take {seconds[1] / seconds[0]:.2f} of the time")


@main.command()
def fairness() -> None:
    """Time a cross-validation of five small folds alone, then beside one of 200 large ones."""
    with sqlite_site() as site:
        (api, _), _ = site.api(), site.worker()
        short, long = (train(api, upload(api, patients(n)))["id"] for n in (1000, 10_000))
        alone = _seconds([cross_validated(api, short)])
        path = f"/jobs/{long}/cross-validation"
        post(api, path, 202, folds=20, repeats=10)
        started = time.monotonic()
        wait_for(lambda: get(api, path)["n_done"] >= 2, "two folds", pause_s=0.1)
        a_fold = (time.monotonic() - started) / 2
        beside = _seconds([cross_validated(api, short)])
        print(f"alone {alone:.1f} s, beside {beside:.1f} s; a long one's fold takes {a_fold:.1f} s")


def _patiently_finished(api: Endpoint, job_id: str) -> Json:
    """Polls slowly, so as not to take the workers' cores."""
    job = api.finished(job_id, pause_s=0.5)
    if job["status"] != "succeeded":
        raise click.ClickException(f"A job {job['status']}: {job['error']}")
    return job


def _seconds(jobs: list[Json]) -> float:
    """From the first job's acceptance to the last one's end."""
    start = min(datetime.fromisoformat(job["created_at"]) for job in jobs)
    return (max(datetime.fromisoformat(job["finished_at"]) for job in jobs) - start).total_seconds()


def _resident_bytes(worker: Process) -> float:
    """Of the process that trains."""
    with suppress(psutil.NoSuchProcess):
        return max((child.memory_info().rss for child in worker.descendants()), default=0)
    return 0


def _time_pages(api: Endpoint, job: Json) -> None:
    best = api.client.get(f"/trees/{job['recommended_tree_id']}").json()
    recall = f"{job['classes'][0]}:0.5"
    calls: dict[str, tuple[str, dict[str, Any]]] = {
        "at most 8 leaves": ("trees", {"max_leaves": 8}),
        "no filter": ("trees", {}),
        "a deep page": ("trees", {"cursor": job["n_candidates"] // 2}),
        "without a feature": ("trees", {"exclude_features": best["features"][-1]}),
        "recall and depth": ("trees", {"min_recall": recall, "max_depth": 6}),
        "the frontier": ("frontier", {}),
    }
    print(f"pages of {job['n_candidates']:,} candidates, first call and median of 20:")
    for name, (resource, query) in calls.items():
        path = f"/jobs/{job['id']}/{resource}"
        replies = [api.client.get(path, params=query).raise_for_status() for _ in range(20)]
        ms = [reply.elapsed.total_seconds() * 1000 for reply in replies]
        print(f"  {name:20} {ms[0]:5.1f} ms {statistics.median(ms):5.1f} ms")


if __name__ == "__main__":
    main()
