"""Through a real service: folds on a second worker, a recount, and the cost of counting traffic."""

import statistics
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import click

from benchmarks.wrk import Target, load
from mctree.store import Database, Store
from mctree_service.traffic import TrafficCounter
from tests.support.jobs import (
    FOLD_FIGURES,
    Json,
    largest_tree,
    patients,
    serve_quick_tree,
    submit,
    upload,
)
from tests.support.processes import Deployment, Endpoint, wait_for
from tests.support.servers import production_site, sqlite_site


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--rows", default=3000)
@click.option("--folds", "n_folds", default=10)
def folds(rows: int, n_folds: int) -> None:
    """Cross-validate a default job with one single-threaded worker, then with two."""
    with ExitStack() as stack:
        site = production_site(stack, {"MCTREE_THREADS": "1"})[0]
        api, _ = site.api()
        dataset_id, runs = upload(api, patients(rows)), []
        for count in (1, 2):
            site.worker()
            # The first job of a process also loads its libraries.
            jobs = [api.finished(i) for i in [submit(api, dataset_id) for _ in range(count)]]
            runs.append(_cross_validated(api, jobs[0]["id"], n_folds))
            print(f"{count} working: {n_folds} folds in {_seconds(runs[-1]):.1f} s")
    if any(runs[0][name] != runs[1][name] for name in FOLD_FIGURES):
        raise click.ClickException("The two runs gave different figures.")
    print(f"two take {_seconds(runs[1]) / _seconds(runs[0]):.2f} of the time, with equal figures")


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def recount(file: Path) -> None:
    """Count edits of the largest tree of a default job on FILE, which has a `class` column."""
    with sqlite_site() as site:
        (api, _), worker = site.api(), site.worker()
        sent = api.client.post("/jobs", files={"file": file.read_bytes()}, data={"target": "class"})
        job = api.finished(sent.raise_for_status().json()["id"], pause_s=0.5)
        worker.stop()
        largest = largest_tree(api, job)
        body = {"tree": api.client.get(f"/trees/{largest['id']}").json()["tree"]}
        print(f"{sum(job['split'].values()):,} rows, {largest['n_leaves']} leaves")
        for name, path in (("a draft", "trees/count"), ("saving", "trees")):
            replies = [api.client.post(f"/jobs/{job['id']}/{path}", json=body) for _ in range(20)]
            ms = [reply.raise_for_status().elapsed.total_seconds() * 1000 for reply in replies]
            print(f"{name:8} first {ms[0]:5.0f} ms, median of 20 {statistics.median(ms):4.0f} ms")


@main.command()
@click.option("--seconds", default=2, help="Length of each round of load.")
@click.option("--rounds", default=7)
def traffic(seconds: int, rounds: int) -> None:
    """Single predictions by a model, which are counted, and by its tree, which are not."""
    with sqlite_site() as site:
        (api, _), worker = site.api(), site.worker()
        tree_id = serve_quick_tree(api, "m")["recommended_tree_id"]
        worker.stop()
        body = {"records": patients(1)}
        targets = [
            Target(f"{api.url}/api/v1/{path}/predict", body)
            for path in ("models/m", f"trees/{tree_id}")
        ]
        loads = [[load(target, 16, seconds) for target in targets] for _ in range(rounds)]
        counted, uncounted = (statistics.median(r[i].per_second for r in loads) for i in (0, 1))
        print(f"counted {counted:,.0f} a second, not counted {uncounted:,.0f}")
        call_s = _counting_seconds(site)
    print(f"a count takes {call_s * 1e6:.1f} µs, {call_s * counted:.1%} of a prediction's time")


def _counting_seconds(site: Deployment, calls: int = 200_000, calls_a_save: int = 5000) -> float:
    """Processor time of one count, with its share of the saving."""
    counter = TrafficCounter(
        Store(Database(f"sqlite:///{site.env['MCTREE_DATA_DIR']}/mctree.sqlite"))
    )
    started = time.process_time()
    for call in range(calls):
        counter.count("m", 1, [call % 16])
        if call % calls_a_save == 0:
            counter.save()
    counter.close()
    return (time.process_time() - started) / calls


def _cross_validated(api: Endpoint, job_id: str, n_folds: int) -> Json:
    path = f"/jobs/{job_id}/cross-validation"
    api.client.post(path, json={"folds": n_folds}).raise_for_status()
    wait_for(lambda: api.client.get(path).json()["finished_at"], "the folds", 3600, pause_s=0.5)
    found: Json = api.client.get(path).json()
    if found["status"] != "succeeded":
        raise click.ClickException(f"The cross-validation {found['status']}: {found['error']}")
    return found


def _seconds(run: Json) -> float:
    start, end = (datetime.fromisoformat(run[name]) for name in ("created_at", "finished_at"))
    return (end - start).total_seconds()


if __name__ == "__main__":
    main()
