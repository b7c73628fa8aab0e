"""What the API's other callers, and its machine, see while it works."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import psutil

from benchmarks.costly.cases import ORDINARY, numbers
from tests.support.processes import Endpoint

_MEMORY_EVERY_S = 0.1
_RECORD = {"records": numbers(1).drop(columns="outcome").to_dict("records")}


class Probe(NamedTuple):
    every_s: float
    ask: Callable[[Endpoint], httpx.Response]


PROBES = {
    "/health/live": Probe(0.05, lambda api: api.client.get(f"{api.url}/health/live")),
    "/health/ready": Probe(0.25, lambda api: api.client.get(f"{api.url}/health/ready")),
    "a prediction": Probe(0.05, lambda api: api.client.post(f"{ORDINARY}/predict", json=_RECORD)),
    "a rollback": Probe(0.5, lambda api: api.client.put(ORDINARY, json={"version": 1})),
}


@dataclass
class Seen:
    waits_s: dict[str, list[float]] = field(default_factory=dict)
    api_bytes: int = 0
    family_bytes: int = 0  # with the processes that it starts, by sampling


@contextmanager
def watched(api: Endpoint, process: psutil.Process) -> Iterator[Seen]:
    """What it yields is filled in at the end. A probe that is refused is an error."""
    seen, is_over, about = Seen(), threading.Event(), Path(f"/proc/{process.pid}")
    for probe in PROBES.values():  # loads the model
        probe.ask(api).raise_for_status()
    (about / "clear_refs").write_text("5")  # starts the peak afresh
    with ThreadPoolExecutor(len(PROBES) + 1) as pool:
        waits = {name: pool.submit(_waits, api, probe, is_over) for name, probe in PROBES.items()}
        family = pool.submit(_family_peak, process, is_over)
        try:
            yield seen
        finally:
            is_over.set()
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", (about / "status").read_text())
    seen.api_bytes = int(peak_kib) * 1024
    seen.family_bytes = max(family.result(), seen.api_bytes)
    seen.waits_s = {name: found.result() for name, found in waits.items()}


def _waits(api: Endpoint, probe: Probe, is_over: threading.Event) -> list[float]:
    """A long wait also counts for the calls that were due during it, or p99 would hide it."""
    waits: list[float] = []
    while True:
        started = time.perf_counter()
        probe.ask(api).raise_for_status()
        wait = time.perf_counter() - started
        waits += np.arange(wait, 0, -probe.every_s).tolist()
        if is_over.wait(-wait % probe.every_s):
            return waits


def _family_peak(process: psutil.Process, is_over: threading.Event) -> int:
    peak = 0
    while not is_over.wait(_MEMORY_EVERY_S):
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
    return peak
