"""Prediction speed and memory, beside MLServer's and a release's, and under strain. Needs wrk.

MLServer pins old libraries, so it lives in an environment of its own, which
docs/benchmarks/service.md shows how to make.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import click
import httpx
import numpy as np
import psutil
from sklearn.datasets import make_classification

from tests.support.jobs import Json, serve_greedy_tree
from tests.support.processes import Endpoint, Process, free_port, mctree_of, wait_for
from tests.support.servers import sqlite_site
from tests.support.sockets import begin_post

N_FEATURES, N_LEAVES, ROUNDS = 20, 16, 3

_PREDICT = "/models/tree/predict"
_JSON = {"Content-Type": "application/json"}
_WRK_SCRIPT = """
wrk.method = "%s"
wrk.body = %s
wrk.headers["Content-Type"] = "application/json"
function done(summary, latency)
  local e = summary.errors
  io.write(string.format("\\n%%d %%d %%d %%d\\n", summary.requests, summary.duration,
    latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end
"""
_FIT_CART = """
import sys, joblib, numpy
from sklearn.tree import DecisionTreeClassifier
table = numpy.load("table.npz")
tree = DecisionTreeClassifier(max_leaf_nodes=int(sys.argv[1])).fit(table["x"], table["y"])
joblib.dump(tree, "model.joblib")
"""


class Target(NamedTuple):
    url: str
    body: Json | None


class Load(NamedTuple):
    requests: int
    per_second: float
    p99_ms: float


def load(target: Target, connections: int, seconds: int) -> Load:
    asked = ("POST", f"[==[{json.dumps(target.body)}]==]") if target.body else ("GET", "nil")
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(_WRK_SCRIPT % asked)
        script.flush()
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script.name, target.url]
        printed = subprocess.check_output(command, text=True)
    requests, microseconds, p99, errors = map(int, printed.splitlines()[-1].split())
    if errors:
        raise click.ClickException(f"{errors} requests to {target.url} failed.")
    return Load(requests, requests / microseconds * 1e6, p99 / 1000)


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
            print(f"{name:22} {connections:2} connections {rate:8,.0f} a second, p99 {p99:.2f} ms")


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


def serve_tree(stack: ExitStack, release: Path, labelled: list[Json]) -> tuple[Endpoint, Process]:
    """One API process, which serves a greedy tree as the model `tree`."""
    site = stack.enter_context(sqlite_site(mctree_of(release.absolute())))
    (api, process), worker = site.api(), site.worker()
    largest = serve_greedy_tree(api, "tree", labelled, N_LEAVES)
    worker.stop()
    print(f"A tree of {largest['n_leaves']} leaves; records of {N_FEATURES} numbers.")
    return api, process


@click.command(help=__doc__)
@click.option("--mlserver", type=click.Path(exists=True, path_type=Path), help="Its environment.")
@click.option(
    "--release", type=click.Path(exists=True, path_type=Path), help="Its checkout or interpreter."
)
@click.option("--seconds", default=3, help="Length of each round of load.")
@click.option("--strain/--no-strain", default=True, help="Go on to memory and strain.")
def main(mlserver: Path | None, release: Path | None, seconds: int, strain: bool) -> None:
    x, y = make_classification(10_000, N_FEATURES, n_informative=10, random_state=0)
    x = x.round(4)
    records = [{f"x{i}": value for i, value in enumerate(row)} for row in x.tolist()]
    labelled = [{**r, "outcome": label} for r, label in zip(records, y.tolist(), strict=True)]

    def single(api: Endpoint) -> Target:
        return Target(f"{api.url}/api/v1{_PREDICT}", {"records": records[:1]})

    with ExitStack() as stack:
        api, process = serve_tree(stack, Path(sys.executable), labelled)
        targets = {"mctree, explained": single(api)}
        with ExitStack() as peers:
            if release is not None:
                targets["the release, explained"] = single(serve_tree(peers, release, labelled)[0])
            if mlserver is not None:
                folder = Path(peers.enter_context(tempfile.TemporaryDirectory()))
                np.savez(folder / "table.npz", x=x, y=y)
                url = peers.enter_context(tuned_mlserver(mlserver.resolve(), folder))
                row = {"name": "x", "datatype": "FP64", "shape": [1, N_FEATURES]}
                targets["MLServer, label only"] = Target(
                    url, {"inputs": [{**row, "data": x[0].tolist()}]}
                )
            compare(targets, seconds)
        if not strain:
            return
        show_memory(single(api), process.descendants())
        small = {"/health/live": Target(f"{api.url}/health/live", None), "prediction": single(api)}
        with stalled(api, 200):
            show_strain("200 stalled connections", small, seconds)
        with busy(api, records * 10, 8):
            show_strain("8 batches of 100,000 records", small, 6 * seconds)


if __name__ == "__main__":
    main()
