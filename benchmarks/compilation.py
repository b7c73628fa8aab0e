"""Seconds from a start to the first default trees: with an empty cache, then with a full one."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.learning import markdown
from benchmarks.learning.fitting import add_release_argument, timed
from tests.support.processes import Service, environment, mctree_of

_LOANS = Path(__file__).parents[1] / "examples" / "loans.csv"
_FIT = f"""
import pandas, mctree
X = pandas.read_csv({str(_LOANS)!r})
y = X.pop("repaid")
mctree.MCTreeClassifier().fit(X, y)
"""


def first_job(python: str, cache: Path) -> float:
    """From starting `mctree serve`."""
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Path(folder), {"NUMBA_CACHE_DIR": str(cache)}, mctree_of(python))
        _, starting, _ = timed(service.__enter__)
        try:
            return starting + timed(_train, service)[1]
        finally:
            service.__exit__()


def _train(service: Service) -> None:
    dataset = service.client.post("/datasets", files={"file": _LOANS.read_bytes()}).json()
    job = service.client.post("/jobs", json={"dataset_id": dataset["id"], "target": "repaid"})
    if (status := service.finished(job.json()["id"], pause_s=0.2)["status"]) != "succeeded":
        raise SystemExit(f"The job ended as {status}.")


def first_fit(python: str, cache: Path) -> float:
    """From starting Python."""
    env = environment({"NUMBA_CACHE_DIR": str(cache)})
    return timed(lambda: subprocess.run([python, "-P", "-c", _FIT], env=env, check=True))[1]


def empty_then_full(measure: Callable[[str, Path], float], python: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        return [measure(python, Path(cache)) for _ in range(2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_release_argument(parser)
    release = parser.parse_args().release
    rows = []
    for name, measure in ("First job", first_job), ("First `fit`", first_fit):
        ours = empty_then_full(measure, sys.executable)
        theirs = empty_then_full(measure, release) if release else [None, None]
        for cache, now, before in zip(("empty", "full"), ours, theirs, strict=True):
            rows.append([f"{name}, {cache} cache", *markdown.against(now, before, 1)])
    print(markdown.table(["", "Seconds", "Earlier release", "Ratio"], rows))


if __name__ == "__main__":
    main()
