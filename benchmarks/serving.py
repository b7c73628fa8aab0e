"""Prediction speed and memory, beside MLServer's, on a synthetic table. Needs wrk.

MLServer pins old libraries, so it lives in an environment of its own:

    python3 -m venv .venv-mlserver
    .venv-mlserver/bin/pip install mlserver==1.7.1 mlserver-sklearn==1.7.1 uvloop==0.21.0
"""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
import httpx
import numpy as np
import psutil
from sklearn.datasets import make_classification

from benchmarks.learning.fitting import timed
from tests.support.jobs import train, upload
from tests.support.processes import Deployment, Endpoint, free_port, wait_for

N_FEATURES, N_LEAVES, ROUNDS = 20, 16, 3

_WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = [==[%s]==]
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
    body: dict[str, Any]


class Load(NamedTuple):
    requests: int
    per_second: float
    p99_ms: float


def load(target: Target, connections: int, seconds: int) -> Load:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(_WRK_SCRIPT % json.dumps(target.body))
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
    for mark in range(0, 100_001, 25_000):
        while answered < mark:
            answered += load(target, 16, 1).requests
        resident = sum(process.memory_info().rss for process in processes)
        print(f"after {answered:7,} more requests: {resident / 1e6:.1f} MB resident")


def show_batch(api: Endpoint, records: list[dict[str, Any]]) -> None:
    body = json.dumps({"records": records})

    def predict() -> None:
        api.client.post(
            "/models/tree/predict", content=body, headers={"Content-Type": "application/json"}
        ).raise_for_status()

    seconds = [timed(predict)[1] for _ in range(5)]
    print(f"{len(records):,} explained records: {statistics.median(seconds):.2f} s")


@click.command(help=__doc__)
@click.option("--mlserver", type=click.Path(exists=True, path_type=Path), help="Its environment.")
@click.option("--seconds", default=5, help="Length of each round of load.")
def main(mlserver: Path | None, seconds: int) -> None:
    x, y = make_classification(10_000, N_FEATURES, n_informative=10, random_state=0)
    x = x.round(4)
    records = [{f"x{i}": value for i, value in enumerate(row)} for row in x.tolist()]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site = stack.enter_context(Deployment(folder, {"MCTREE_DATA_DIR": str(folder)}))
        (api, process), worker = site.api(), site.worker()
        labelled = [{**r, "outcome": label} for r, label in zip(records, y.tolist(), strict=True)]
        job = train(api, upload(api, labelled), method="greedy", max_leaves=N_LEAVES)
        largest = api.client.get(f"/jobs/{job['id']}/frontier").json()["items"][-1]
        api.client.put("/models/tree", json={"tree_id": largest["id"]}).raise_for_status()
        worker.stop()
        print(f"A tree of {largest['n_leaves']} leaves; records of {N_FEATURES} numbers.")
        ours = Target(f"{api.url}/api/v1/models/tree/predict", {"records": records[:1]})
        targets = {"mctree, explained": ours}
        if mlserver is not None:
            np.savez(folder / "table.npz", x=x, y=y)
            url = stack.enter_context(tuned_mlserver(mlserver.resolve(), folder))
            row = {"name": "x", "datatype": "FP64", "shape": [1, N_FEATURES], "data": x[0].tolist()}
            targets["MLServer, label only"] = Target(url, {"inputs": [row]})
        compare(targets, seconds)
        show_memory(ours, [psutil.Process(process.pid), *process.descendants()])
        show_batch(api, records)


if __name__ == "__main__":
    main()
