"""Seconds from a start to the first default trees: with an empty cache, then with a full one."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.learning import markdown
from benchmarks.learning.fitting import timed
from tests.support.processes import Service, environment

_LOANS = Path(__file__).parents[1] / "examples" / "loans.csv"
_FIT = f"""
import pandas, mctree
X = pandas.read_csv({str(_LOANS)!r})
y = X.pop("repaid")
mctree.MCTreeClassifier().fit(X, y)
"""


def first_job(cache: Path) -> float:
    """From starting `mctree serve`."""
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Path(folder), {"NUMBA_CACHE_DIR": str(cache)})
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


def first_fit(cache: Path) -> float:
    """From starting Python."""
    env = environment({"NUMBA_CACHE_DIR": str(cache)})
    return timed(lambda: subprocess.run([sys.executable, "-P", "-c", _FIT], env=env, check=True))[1]


def empty_then_full(measure: Callable[[Path], float]) -> list[str]:
    with tempfile.TemporaryDirectory() as cache:
        return [markdown.number(measure(Path(cache)), 1) for _ in range(2)]


def main() -> None:
    rows = [
        ["First job", *empty_then_full(first_job)],
        ["First `fit`", *empty_then_full(first_fit)],
    ]
    print(markdown.table(["Seconds", "Empty cache", "Full cache"], rows))


if __name__ == "__main__":
    main()
