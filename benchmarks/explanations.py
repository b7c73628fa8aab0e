"""A file answered with explanations over HTTP, beside an earlier release, on a synthetic table."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import click
import pandas as pd
import psutil
from sklearn.datasets import make_classification

from tests.support.jobs import serve_greedy_tree
from tests.support.processes import Deployment, Endpoint, mctree_of

N_LEAVES, N_TRAINING_ROWS, ROUNDS = 32, 10_000, 3
ANSWERS = {"CSV": "text/csv", "JSON": "application/json"}


def table(n_rows: int) -> pd.DataFrame:
    """Five columns of measurements, five of whole numbers, and four of categories."""
    x, y = make_classification(n_rows, 14, n_informative=10, random_state=0)
    columns = {f"measure_{i}": x[:, i].round(4) for i in range(5)}
    columns |= {f"count_{i}": (50 + 8 * x[:, i]).astype(int) for i in range(5, 10)}
    names = ["north", "east", "south", "west", "central", "abroad"]
    columns |= {f"kind_{i}": pd.qcut(x[:, i], 6, names).astype(str) for i in range(10, 14)}
    return pd.DataFrame({**columns, "outcome": y})


def answer(api: Endpoint, server: list[psutil.Process], file: bytes, accept: str) -> list[float]:
    """Median seconds on the clock, and of the server's processor time."""
    headers, rounds = {"Content-Type": "text/csv", "Accept": accept}, []
    for _ in range(ROUNDS):
        clock, processor = time.perf_counter(), sum(sum(p.cpu_times()[:2]) for p in server)
        api.client.post("/models/tree/predict", content=file, headers=headers).raise_for_status()
        used = sum(sum(p.cpu_times()[:2]) for p in server) - processor
        rounds.append((time.perf_counter() - clock, used))
    return list(map(statistics.median, zip(*rounds, strict=True)))


@click.command(help=__doc__)
@click.option("--release", help="A Python that has the earlier release installed.")
@click.option("--rows", default=100_000)
def main(release: str | None, rows: int) -> None:
    whole = table(N_TRAINING_ROWS + rows)
    file = whole.iloc[N_TRAINING_ROWS:, :-1].to_csv(index=False).encode()
    before: dict[str, float] = {}
    # The release trains the tree, and this checkout then opens the same database.
    with tempfile.TemporaryDirectory() as folder:
        for turn, python in enumerate(filter(None, (release, sys.executable))):
            with Deployment(Path(folder), {"MCTREE_DATA_DIR": folder}, mctree_of(python)) as site:
                api, process = site.api()
                if not turn:
                    worker, records = site.worker(), whole[:N_TRAINING_ROWS].to_dict("records")
                    serve_greedy_tree(api, "tree", records, N_LEAVES)
                    worker.stop()
                server = [psutil.Process(process.pid), *process.descendants()]
                for name, accept in ANSWERS.items():
                    seconds, processor = answer(api, server, file, accept)
                    ratio = before.setdefault(name, seconds) / seconds
                    print(
                        f"{'release' if python == release else 'now'}, {name}: {seconds:.2f} s "
                        f"({processor:.2f} s of processor time), {ratio:.1f} times as fast"
                    )


if __name__ == "__main__":
    main()
