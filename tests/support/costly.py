"""Requests that are cheap to send and could be dear to answer, for an API with capped memory."""

import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from tests.support.jobs import Json, serve_greedy_tree
from tests.support.processes import MCTREE, Deployment, Endpoint
from tests.support.servers import sqlite_site

CAP_BYTES = 2_000_000_000
N_COLUMNS, N_CLASSES, N_RECORDS = 400, 100, 100_000

_JSON = "application/json"
_NEARLY_THE_LIMIT = 63 << 20
_WIDE, _BUSHY = "/api/v1/models/wide/predict", "/api/v1/models/bushy/predict"
_INFER = "/v2/models/wide/infer"


class Costly(NamedTuple):
    path: str
    body: Callable[[], bytes]
    status: int
    named: str = ""  # in the refusal
    media_type: str = _JSON
    accept: str = "*/*"


def _json(body: Callable[[], Any]) -> Callable[[], bytes]:
    return lambda: json.dumps(body(), separators=(",", ":")).encode()


def _repeated(opening: str, item: str, closing: str) -> Callable[[], bytes]:
    """JSON of nearly the largest size, all of it one item."""
    n_items = _NEARLY_THE_LIMIT // (len(item) + 1)
    return lambda: (opening + f"{item}," * n_items + item + closing).encode()


def _keyed(opening: str, value: str, closing: str) -> Callable[[], bytes]:
    keys = range(_NEARLY_THE_LIMIT // (len(value) + 11))
    return lambda: (opening + ",".join(f'"{key}":{value}' for key in keys) + closing).encode()


def _zeros(n_rows: int, n_columns: int) -> Callable[[], bytes]:
    header = ",".join(f"x{i}" for i in range(n_columns)) + "\n"
    return lambda: gzip.compress((header + ("0," * (n_columns - 1) + "0\n") * n_rows).encode(), 1)


def _tensors(names: list[str]) -> Callable[[], bytes]:
    tensor = {"datatype": "INT8", "shape": [N_RECORDS], "data": [1] * N_RECORDS}
    return _json(lambda: {"inputs": [{**tensor, "name": name} for name in names]})


_ONE_FIELD = _json(lambda: {"records": [{"x0": 1}] * N_RECORDS})
_STRANGE = {"x0": 1} | dict.fromkeys("abcdefghijklmnopqrst", 1)
_JOB = '{"dataset_id":"d","target":"t",'

REQUESTS = {
    "one-field records, 400 columns": Costly(_WIDE, _ONE_FIELD, 200),
    "records of 20 unknown fields": Costly(
        _WIDE, _json(lambda: {"records": [_STRANGE] * N_RECORDS}), 200
    ),
    "records of other fields each, in CSV": Costly(
        _WIDE,
        _json(lambda: {"records": [{"x0": 1, f"u{i % 1500}": 1} for i in range(N_RECORDS)]}),
        413,
        "MCTREE_MAX_CELLS",
        accept="text/csv",
    ),
    "a gzipped file of 100,000 by 400": Costly(
        _WIDE, _zeros(N_RECORDS, N_COLUMNS), 200, media_type="text/csv"
    ),
    "5,000 counterfactuals, 100 classes": Costly(
        _BUSHY, _json(lambda: {"records": [{"a": 1, "b": 1}] * 5000, "counterfactuals": True}), 200
    ),
    "300 tensors of 100,000": Costly(_INFER, _tensors([f"x{i}" for i in range(300)]), 200),
    "300,000 bad inputs": Costly(
        _INFER, _json(lambda: {"inputs": [1] * 300_000}), 413, "MCTREE_MAX_COLUMNS"
    ),
    "too many records": Costly(_WIDE, _repeated('{"records":[', '{"x0":1}', "]}"), 413, "RECORDS"),
    "numbers as records": Costly(_WIDE, _repeated('{"records":[', "1.5", "]}"), 413),
    "words as records": Costly(_WIDE, _repeated('{"records":[', '"ab"', "]}"), 413),
    "one record of endless fields": Costly(_WIDE, _keyed('{"records":[{', "1", "}]}"), 413),
    "an endless list as an option": Costly(
        "/api/v1/jobs", _repeated(_JOB + '"ignore":[', "1", "]}"), 413
    ),
    "an endless object as an option": Costly(
        "/api/v1/jobs", _keyed(_JOB + '"features":{', "1", "}}"), 413
    ),
    "a million objects as an option": Costly(
        "/api/v1/jobs",
        _json(lambda: {"target": "t", "features": {i: {} for i in range(10**6)}}),
        413,
        "options",
    ),
    "a gzipped file just over max_cells": Costly(
        "/api/v1/datasets", _zeros(50_001, 2000), 413, "MCTREE_MAX_CELLS", "text/csv"
    ),
}


def send(api: Endpoint, request: Costly, body: bytes) -> tuple[int, bytes, int]:
    """The reply's status, start and length."""
    headers = {"Content-Type": request.media_type, "Accept": request.accept}
    with api.client.stream("POST", api.url + request.path, content=body, headers=headers) as reply:
        pieces = reply.iter_raw()
        start = next(pieces)
        return reply.status_code, start[:1000], len(start) + sum(map(len, pieces))


@contextmanager
def capped_site(
    program: Sequence[str] = MCTREE, prepare: Callable[[Endpoint], object] = lambda api: None
) -> Iterator[Deployment]:
    """It has the models `wide` and `bushy`. What it starts from now on has its memory capped."""
    rng = np.random.default_rng(0)
    wide = [
        {f"x{i}": value for i, value in enumerate(row)} | {"outcome": row[0] + row[1] > 9}
        for row in rng.integers(10, size=(200, N_COLUMNS)).tolist()
    ]
    bushy: list[Json] = [
        {"a": a, "b": b, "outcome": f"class {(a * 16 + b) % N_CLASSES}"}
        for a, b in rng.integers(16, size=(5000, 2)).tolist()
    ]
    with sqlite_site(program) as site:
        (api, process), worker = site.api(), site.worker()
        for name, records in {"wide": wide, "bushy": bushy}.items():
            serve_greedy_tree(api, name, records, max_leaves=256)
        prepare(api)
        worker.stop()
        process.stop()
        site.program = ["prlimit", f"--as={CAP_BYTES}", *program]
        yield site
