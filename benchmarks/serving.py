"""Prediction speed, with and without a log, beside MLServer's and a release's. Needs wrk.

It goes on to memory, to speed under strain, and to a long log.

MLServer pins old libraries, so it lives in an environment of its own, which
docs/benchmarks/service.md shows how to make.
"""

import json
import statistics
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import httpx
import numpy as np
import psutil
from sklearn.datasets import make_classification

from benchmarks.long_log import show_long_log
from benchmarks.wrk import NEW_CASE, Target, load
from tests.support.jobs import Json, serve_greedy_tree
from tests.support.logs import start_log
from tests.support.processes import Deployment, Endpoint, Process, free_port, mctree_of, wait_for
from tests.support.servers import production_site, sqlite_site
from tests.support.sockets import begin_post

N_FEATURES, N_LEAVES, ROUNDS = 20, 16, 3

_PREDICT = "/models/tree/predict"
_JSON = {"Content-Type": "application/json"}
_FIT_CART = """
import sys, joblib, numpy
from sklearn.tree import DecisionTreeClassifier
table = numpy.load("table.npz")
tree = DecisionTreeClassifier(max_leaf_nodes=int(sys.argv[1])).fit(table["x"], table["y"])
joblib.dump(tree, "model.joblib")
"""


@contextmanager
def tuned_mlserver(venv: Path, folder: Path) -> Iterator[str]:
    """Serves a CART that is fitted to `folder`/table.npz; yields its URL."""
    subprocess.run([venv / "bin/python", "-c", _FIT_CART, str(N_LEAVES)], cwd=folder, check=True)
    port = free_port()
    tuned = {"parallel_workers": 0, "debug": False, "metrics_endpoint": None}
    ports = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port()}
    model = {"name": "cart", "implementation": "mlserver_sklearn.SKLearnModel"}
    (folder / "settings.json").write_text(json.dumps(tuned | ports))
    (folder / "model-settings.json").write_text(json.dumps(model))
    url = f"http://127.0.0.1:{port}/v2/models/cart"

    def is_ready() -> bool:
        try:
            return httpx.get(f"{url}/ready").is_success
        except httpx.TransportError:
            return False

    command = [str(venv / "bin/mlserver"), "start", "."]
    with (
        (folder / "mlserver.log").open("w") as log,
        subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, start_new_session=True
        ) as server,
    ):
        try:
            wait_for(is_ready, "MLServer")
            yield f"{url}/infer"
        finally:
            server.terminate()


def compare(targets: dict[str, Target], seconds: int) -> None:
    for target in targets.values():
        load(target, 4, 2)
    for connections in (1, 16):
        rounds = [[load(t, connections, seconds) for t in targets.values()] for _ in range(ROUNDS)]
        for name, loads in zip(targets, zip(*rounds, strict=True), strict=True):
            rate = statistics.median(one.per_second for one in loads)
            p99 = statistics.median(one.p99_ms for one in loads)
            print(f"{name:26} {connections:2} connections {rate:8,.0f} a second, p99 {p99:.2f} ms")


def show_memory(target: Target, processes: list[psutil.Process]) -> None:
    answered = 0
    for mark in (0, 100_000):
        while answered < mark:
            answered += load(target, 16, 1).requests
        resident = sum(process.memory_info().rss for process in processes)
        print(f"after {answered:7,} more requests: {resident / 1e6:.1f} MB resident")


@contextmanager
def stalled(api: Endpoint, n_connections: int) -> Iterator[None]:
    """Each connection has sent one byte of its body."""
    headers = {"Content-Type": "application/json", "Content-Length": 100}
    with ExitStack() as stack:
        for _ in range(n_connections):
            stack.enter_context(begin_post(api, _PREDICT, headers, b"{"))
        yield


@contextmanager
def busy(api: Endpoint, records: list[Json], n_batches: int) -> Iterator[None]:
    """So many batches are under way at all times."""
    body, is_over = json.dumps({"records": records}).encode(), threading.Event()

    def keep_asking() -> None:
        while not is_over.is_set():
            with api.client.stream("POST", _PREDICT, content=body, headers=_JSON) as reply:
                for _ in reply.raise_for_status().iter_raw():
                    if is_over.is_set():
                        break

    with ThreadPoolExecutor(n_batches) as pool:
        askers = [pool.submit(keep_asking) for _ in range(n_batches)]
        try:
            yield
        finally:
            is_over.set()
    for asker in askers:
        asker.result()


def show_strain(name: str, targets: dict[str, Target], seconds: int) -> None:
    """The targets are asked at the same time, each on one connection."""
    with ThreadPoolExecutor() as pool:
        loads = pool.map(lambda target: load(target, 1, seconds), targets.values())
        for asked, one in zip(targets, loads, strict=True):
            print(f"{name}: {asked} p99 {one.p99_ms:.1f} ms, of {one.requests:,}")


def serve_tree(site: Deployment, labelled: list[Json]) -> tuple[Endpoint, Process]:
    """One API process, which serves a greedy tree as the model `tree`."""
    (api, process), worker = site.api(), site.worker()
    largest = serve_greedy_tree(api, "tree", labelled, N_LEAVES)
    worker.stop()
    print(f"A tree of {largest['n_leaves']} leaves; records of {N_FEATURES} numbers.")
    return api, process


def log_beside(api: Endpoint, record: Json) -> Target:
    """Serves the same tree as the model `logged`. Every request is of a new case."""
    tree_id = api.client.get("/models/tree").json()["tree_id"]
    api.client.put("/models/logged", json={"tree_id": tree_id}).raise_for_status()
    start_log(api, "logged")
    body = {"records": [{"case": NEW_CASE, **record}]}
    return Target(f"{api.url}/api/v1/models/logged/predict", body)


@click.command(help=__doc__)
@click.option("--mlserver", type=click.Path(exists=True, path_type=Path), help="Its environment.")
@click.option(
    "--release", type=click.Path(exists=True, path_type=Path), help="Its checkout or interpreter."
)
@click.option("--seconds", default=3, help="Length of each round of load.")
@click.option("--strain/--no-strain", default=True, help="Go on to memory and strain.")
@click.option("--decisions", default=5_000_000, help="The length of the long log; 0 skips it.")
def main(
    mlserver: Path | None, release: Path | None, seconds: int, strain: bool, decisions: int
) -> None:
    x, y = make_classification(10_000, N_FEATURES, n_informative=10, random_state=0)
    x = x.round(4)
    records = [{f"x{i}": value for i, value in enumerate(row)} for row in x.tolist()]
    labelled = [{**r, "outcome": label} for r, label in zip(records, y.tolist(), strict=True)]

    def single(api: Endpoint) -> Target:
        return Target(f"{api.url}/api/v1{_PREDICT}", {"records": records[:1]})

    with ExitStack() as stack:
        sites = {
            "SQLite": stack.enter_context(sqlite_site()),
            "PostgreSQL": production_site(stack, {})[0],
        }
        served = {name: serve_tree(site, labelled) for name, site in sites.items()}
        logged = {name: log_beside(api, records[0]) for name, (api, _) in served.items()}
        api, process = served["SQLite"]
        targets = {"mctree, explained": single(api)}
        targets |= {f"logged on {name}": target for name, target in logged.items()}
        with ExitStack() as peers:
            if release is not None:
                site = peers.enter_context(sqlite_site(mctree_of(release.absolute())))
                targets["the release, explained"] = single(serve_tree(site, labelled)[0])
            if mlserver is not None:
                folder = Path(peers.enter_context(tempfile.TemporaryDirectory()))
                np.savez(folder / "table.npz", x=x, y=y)
                url = peers.enter_context(tuned_mlserver(mlserver.resolve(), folder))
                row = {"name": "x", "datatype": "FP64", "shape": [1, N_FEATURES]}
                targets["MLServer, label only"] = Target(
                    url, {"inputs": [{**row, "data": x[0].tolist()}]}
                )
            compare(targets, seconds)
        if strain:
            show_memory(single(api), process.descendants())
            live = Target(f"{api.url}/health/live", None)
            small = {"/health/live": live, "prediction": single(api)}
            with stalled(api, 200):
                show_strain("200 stalled connections", small, seconds)
            with busy(api, records * 10, 8):
                show_strain("8 batches of 100,000 records", small, 6 * seconds)
        for name, site in sites.items() if decisions else ():
            print(f"A log of {decisions:,} decisions on {name}:")
            show_long_log(site, served[name][0], logged[name], decisions, seconds)


if __name__ == "__main__":
    main()
