"""Each case prepares what it needs, with a worker at hand, and returns the work to be watched.

All the tables are synthetic.
"""

import functools
import io
import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from tests.support.costly import REQUESTS, Costly, send
from tests.support.jobs import serve_greedy_tree, train
from tests.support.processes import Endpoint
from tests.support.sockets import begin_post

ORDINARY = "/models/ordinary"

_N_READERS = 75

Work = Callable[[Endpoint], Counter[int]]  # it returns the statuses
Case = Callable[[Endpoint, float], Work]


def numbers(n_rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 10)).round(2)).add_prefix("x")
    return table.assign(outcome=table.sum(axis=1) > rng.normal(size=n_rows))


def serve_ordinary_model(api: Endpoint) -> None:
    serve_greedy_tree(api, "ordinary", json.loads(numbers(5000).to_json(orient="records")), 32)


def one_request(request: Costly, _api: Endpoint, _scale: float) -> Work:
    body = request.body()
    return lambda api: Counter([send(api, request, body)[0]])


def damaged_files(_api: Endpoint, scale: float) -> Work:
    rng, files = np.random.default_rng(0), []
    for whole in _binary_files(numbers(50).astype(float)):
        for _ in range(_scaled(20, scale)):
            content = np.frombuffer(whole, np.uint8).copy()
            content[rng.integers(8, len(content), 10)] = rng.integers(256, size=10)
            files.append(content.tobytes())
    return lambda api: Counter(api.client.post("/datasets", content=f).status_code for f in files)


def unseen_categories(api: Endpoint, scale: float) -> Work:
    rng = np.random.default_rng(0)
    names = ["".join(letters) for letters in rng.choice([*"abcdefghijklmnop"], (150, 30))]
    table = pd.DataFrame(rng.choice(names, (3000, 100))).add_prefix("c")
    records = (table[:13] + "s").to_dict("records")
    labelled = table.assign(outcome=rng.random(len(table)) < 0.5).to_dict("records")
    serve_greedy_tree(api, "categories", labelled, 64)
    body, path = {"records": records}, "/models/categories/predict"
    times = range(_scaled(50, scale))
    return lambda api: Counter(api.client.post(path, json=body).status_code for _ in times)


def evaluations(api: Endpoint, scale: float) -> Work:
    body = {"dataset_id": _upload(api, numbers(_scaled(2_000_000, scale)))}

    def work(api: Endpoint) -> Counter[int]:
        with ThreadPoolExecutor(8) as pool:
            replies = pool.map(
                lambda _: api.client.post(f"{ORDINARY}/evaluate", json=body), range(8)
            )
            return Counter(reply.status_code for reply in replies)

    return work


def slow_readers(_api: Endpoint, scale: float) -> Work:
    """Each takes a little of its answer five times a second, until all the answers have begun."""
    records = numbers(_scaled(15_000, scale)).drop(columns="outcome").to_json(orient="records")
    body = f'{{"records":{records}}}'.encode()
    headers = {"Content-Type": "application/json", "Content-Length": len(body)}

    def work(api: Endpoint) -> Counter[int]:
        begun: list[HTTPResponse] = []

        def read(_: int) -> int:
            with begin_post(api, f"{ORDINARY}/predict", headers, body) as connection:
                reply = HTTPResponse(connection)
                try:
                    reply.begin()
                finally:
                    begun.append(reply)
                while len(begun) < _N_READERS:
                    reply.read(32 << 10)
                    time.sleep(0.2)
                reply.close()
            return reply.status

        with ThreadPoolExecutor(_N_READERS) as pool:
            return Counter(pool.map(read, range(_N_READERS)))

    return work


def stata_file(_api: Endpoint, scale: float) -> Work:
    """A survey's answers, in half the cells that a table may have."""
    shape, file = (_scaled(500_000, scale), 100), io.BytesIO()
    answers = np.random.default_rng(0).integers(1, 8, shape, np.int8)
    pd.DataFrame(answers).add_prefix("q").to_stata(file, write_index=False, version=118)
    return lambda api: Counter([api.client.post("/datasets", content=file.getvalue()).status_code])


def huge_untested_column(api: Endpoint, scale: float) -> Work:
    """A tree of two leaves is published under 20 names, and each is called."""
    table = numbers(_scaled(200_000, scale))[["x0"]]
    table = table.assign(code=table.index.map("code {:07}".format), outcome=table.x0 > 0)
    dataset_id = _upload(api, table, kinds='{"code": "categorical"}')
    job = train(api, dataset_id, method="greedy", max_leaves=2, test_fraction=0)
    root = {"test": {"feature": "x0", "op": "<", "threshold": 0}, "yes": {}, "no": {}}
    tree = api.client.post(f"/jobs/{job['id']}/trees", json={"tree": {"root": root}})
    publishing = {"tree_id": tree.raise_for_status().json()["id"]}

    def statuses(api: Endpoint) -> Iterator[int]:
        for path in map("/models/huge-{}".format, range(20)):
            yield api.client.put(path, json=publishing).status_code
            yield api.client.post(f"{path}/predict", json={"records": [{"x0": 1}]}).status_code

    return lambda api: Counter(statuses(api))


def _scaled(count: int, scale: float) -> int:
    return max(round(count * scale), 1)


def _upload(api: Endpoint, table: pd.DataFrame, **options: Any) -> str:
    reply = api.client.post("/datasets", content=table.to_parquet(), params=options)
    return str(reply.raise_for_status().json()["id"])


def _binary_files(table: pd.DataFrame) -> Iterator[bytes]:
    writers: dict[str, Callable[[pd.DataFrame, str], object]] = {
        "sav": pyreadstat.write_sav,
        "dta": pyreadstat.write_dta,
        "xpt": pyreadstat.write_xport,
        "parquet": pd.DataFrame.to_parquet,
        "xlsx": pd.DataFrame.to_excel,
    }
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in writers.items():
            path = Path(folder, f"table.{suffix}")
            write(table, str(path))
            yield path.read_bytes()


CASES: dict[str, Case] = {
    **{name: functools.partial(one_request, request) for name, request in REQUESTS.items()},
    "100 damaged binary files": damaged_files,
    "unseen categories in 100 columns, 50 times": unseen_categories,
    "8 evaluations of 2 million rows at once": evaluations,
    "75 slow readers of 15,000 explained records": slow_readers,
    "a Stata file of 50 million cells": stata_file,
    "20 models with an untested column of 200,000 values": huge_untested_column,
}
