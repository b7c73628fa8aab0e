"""Seeded damage to files of every binary format, and a real API to send them to."""

import io
import itertools
import time
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tests.support.jobs import serve_greedy_tree
from tests.support.processes import MCTREE
from tests.support.servers import sqlite_site
from tests.tables.savers import SAVERS, visits

BINARY = [form for form in SAVERS if form not in ("csv", "tsv", "json", "jsonl", "arff")]

_N_ROWS = 60
_CAP_BYTES = 2_000_000_000
_HARMS = ("bytes", "start", "end", "count", "cut")


class Damaged(NamedTuple):
    name: str
    content: bytes
    is_cut: bool

    def may_have(self, n_rows: int) -> bool:
        """Changed bytes can make another valid file, but a cut must not pass for a shorter one."""
        return n_rows == _N_ROWS or not self.is_cut


class Answer(NamedTuple):
    name: str
    status: int
    seconds: float
    fault: str | None


def damaged_files(n_files: int, seed: int = 0) -> Iterator[Damaged]:
    rng, whole = np.random.default_rng(seed), {f: SAVERS[f](visits(_N_ROWS)) for f in BINARY}
    for number, form in zip(range(n_files), itertools.cycle(BINARY)):
        harm, content = str(rng.choice(_HARMS)), whole[form]
        is_inside = content.startswith(b"PK") and rng.random() < 0.7
        content = (_harmed_inside if is_inside else _harmed)(content, harm, rng)
        yield Damaged(f"{form} {number} ({harm})", content, harm == "cut")


def _harmed(content: bytes, harm: str, rng: np.random.Generator) -> bytes:
    size, changed = len(content), bytearray(content)
    if harm == "cut":
        return content[: rng.integers(1, size)]
    # Most of a file's structure is at its ends.
    low, high = {"start": (0, size // 4), "end": (size - size // 4, size)}.get(harm, (0, size))
    for at in rng.integers(low, high, rng.integers(1, 6)).tolist():
        if harm == "count":
            count = int(rng.choice([0, 2000, 65535, 1_000_000, 2**31 - 1, 2**32 - 1]))
            changed[at - at % 4 : at - at % 4 + 4] = count.to_bytes(4, "little")
        else:
            changed[at] = rng.integers(256)
    return bytes(changed)


def _harmed_inside(book: bytes, harm: str, rng: np.random.Generator) -> bytes:
    """With checksums that are right, so that the damage reaches the parser."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as given, zipfile.ZipFile(saved, "w") as archive:
        sizes = np.array([member.file_size for member in given.infolist()])
        chosen = rng.choice(given.namelist(), p=sizes / sizes.sum())
        for name in given.namelist():
            part = given.read(name)
            archive.writestr(name, _harmed(part, harm, rng) if name == chosen else part)
    return saved.getvalue()


def answers(files: Iterator[Damaged]) -> Iterator[Answer]:
    """Each file is uploaded, and then a prediction is asked of the same process."""
    table = visits(_N_ROWS)
    records = [{"age": age, "outcome": age > 50} for age in table["age"]]
    with sqlite_site(["prlimit", f"--data={_CAP_BYTES}", *MCTREE]) as site:
        (api, supervisor), worker = site.api(), site.worker()
        serve_greedy_tree(api, "ages", records, 2)
        worker.stop()
        serving = supervisor.descendants()
        for file in files:
            start = time.monotonic()
            reply = api.client.post("/datasets", files={"file": file.content})
            seconds, fault = time.monotonic() - start, None
            predicted = api.client.post("/models/ages/predict", json={"records": [{"age": 70}]})
            if not all(process.is_running() for process in serving):
                fault = "a process died"
            elif reply.is_server_error or not predicted.is_success:
                fault = reply.text + predicted.text
            elif reply.is_success and not file.may_have(reply.json()["n_rows"]):
                fault = "rows were lost"
            yield Answer(file.name, reply.status_code, seconds, fault)
