"""Upload time and memory beside pandas.read_csv, and how quickly oversize input is refused.

The tables are synthetic. The memory cap needs Linux.
"""

import argparse
import gzip
import itertools
import resource
import statistics
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.learning.fitting import timed
from benchmarks.sampling import sampling
from mctree.limits import Limits
from tests.support import jobs
from tests.support.processes import Endpoint, Service, mctree_of

MB = 1 << 20
MEMORY_CAP = 1 << 30
REPEATS = 3


def write_table(path: Path, n_rows: int, decimals: int) -> None:
    """30 columns: 18 of measurements, 6 of counts and 6 of words, with 2% gaps in every third."""
    rng = np.random.default_rng(0)
    words = np.array(["north", "south", "east", "west", "centre"])
    columns: list[Any] = [rng.normal(50, 20, n_rows).round(decimals) for _ in range(18)]
    columns += [rng.integers(0, 1000, n_rows) for _ in range(6)]
    columns += [words[rng.integers(0, len(words), n_rows)] for _ in range(6)]
    table = pa.table(
        {
            f"x{index}": pa.array(values, mask=rng.random(n_rows) < 0.02 * (index % 3 == 0))
            for index, values in enumerate(columns)
        }
    )
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def post(api: Endpoint, path: Path) -> httpx.Response:
    """Send the file in a form, as `curl -F` and the page do."""
    with path.open("rb") as file:
        return api.client.post("/datasets", files={"file": file})


def api_process(service: Service) -> psutil.Process:
    parts = service.process.descendants()
    return next(part for part in parts if "mctree_service.process.api" in part.cmdline())


def measure_upload(folder: Path, n_rows: int, decimals: int, release: str | None) -> None:
    path = folder / "table.csv"
    write_table(path, n_rows, decimals)
    before = ""
    if release:
        program = mctree_of(release)
        with Service(folder / f"release-{n_rows}-{decimals}", program=program) as service:
            times = [timed(post, service, path)[1] for _ in range(REPEATS)]
        before = f"{statistics.median(times):.2f} s"
    with Service(folder / f"upload-{n_rows}-{decimals}") as service:
        job = jobs.train(service, jobs.upload(service, jobs.patients()), method="c45")
        process = api_process(service)

        def predict() -> None:
            route = f"/trees/{job['recommended_tree_id']}/predict"
            service.client.post(route, json={"records": [{"age": 50}]}).raise_for_status()

        ours, theirs, serial, waits, peak = [], [], [], [], 0.0
        for _ in range(REPEATS):
            theirs.append(timed(pd.read_csv, path)[1])
            with path.open("rb") as file:  # pandas reads only a named file on several threads
                serial.append(timed(pd.read_csv, file)[1])
            with (
                sampling(lambda: timed(predict)[1], 0.02) as answers,
                sampling(lambda: process.memory_info().rss, 0.02) as memory,
            ):
                reply, seconds, _ = timed(post, service, path)
            assert reply.raise_for_status().json()["n_rows"] == n_rows
            ours.append(seconds)
            waits += answers
            peak = max(peak, *memory)
    upload_s, pandas_s = statistics.median(ours), statistics.median(theirs)
    print(
        f"| {n_rows:,} | {decimals} | {path.stat().st_size / MB:.0f} MB | {upload_s:.2f} s "
        f"| {before} "
        f"| {pandas_s:.2f} s | {upload_s / pandas_s:.1f} "
        f"| {upload_s / statistics.median(serial):.1f} | {peak / MB:.0f} MB "
        f"| {statistics.median(waits) * 1000:.0f} ms, {max(waits) * 1000:.0f} ms |",
        flush=True,
    )


def oversize_files(path: Path) -> Iterator[str]:
    """Write each input that is over a default limit to `path`, and yield what it is."""
    limits = Limits()
    beyond = limits.max_decompressed_bytes // MB + 100

    def write(head: bytes, pieces: Iterable[bytes]) -> None:
        with path.open("wb") as file:
            file.writelines(itertools.chain([head], pieces))

    names = ",".join(f"x{index}" for index in range(30)).encode() + b"\n"
    rows = (b"12.5," * 29 + b"yes\n") * 100_000
    write(names, [rows] * (limits.max_rows // 100_000 + 1))
    yield "2,100,000 rows by 30 columns"
    write(b"", [b",".join(b"%d" % index for index in range(5000)) + b"\n"] * 5000)
    yield "5,000 columns"
    write(b"x,y\n1,", [b"a" * MB] * 200)
    yield "a cell of 200 MB"
    write(b'[{"x":', [b"[" * MB] * 50)
    yield "JSON nested 50 million deep"
    write(b"", [b'{"x": 1, "y": "a"}\n' * 100_000] * 30)
    yield "3,000,000 JSON lines"
    with gzip.open(path, "wb", compresslevel=1) as packed:
        packed.writelines([b"0" * MB] * beyond)
    yield "gzip of 1.1 GB"
    write(gzip.compress(b"x,y\n"), [gzip.compress((b"a" * 4093 + b",1\n") * 256)] * beyond)
    yield "gzip of 1.1 GB that hides its size"
    wide = b"1," * (limits.max_columns - 1) + b"0\n"
    with gzip.open(path, "wb", compresslevel=1) as packed:
        packed.write(b",".join(b"x%d" % index for index in range(limits.max_columns)) + b"\n")
        packed.writelines([wide] * (limits.max_cells // limits.max_columns + 1))
    yield "gzip of 50,001 rows by 2,000 columns"
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/workbook.xml", "w") as member,
    ):
        member.writelines([b" " * MB] * beyond)
    yield "xlsx of 1.1 GB"
    zeros = pa.repeat(0, limits.max_rows)
    pyarrow.parquet.write_table(pa.table({f"x{index}": zeros for index in range(100)}), path)
    yield "Parquet of 200 million cells"


def measure_refusals(folder: Path) -> None:
    path = folder / "oversize"
    with Service(folder / "refusals") as service:
        process = api_process(service)
        process.rlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        for what in oversize_files(path):
            reply, seconds, _ = timed(post, service, path)
            assert reply.status_code == 413, reply.text
            limit = next(name for name in Limits.model_fields if name in reply.json()["detail"])
            size = path.stat().st_size / MB
            print(f"| {what} | {size:.1f} MB | `{limit}` | {seconds:.2f} s |", flush=True)
        jobs.upload(service, jobs.patients())  # the capped process still does ordinary work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--decimals", type=int, nargs="+", default=[2, 14])
    parser.add_argument("--only", choices=["uploads", "refusals"])
    parser.add_argument("--release", help="A Python that has an earlier release installed.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "refusals":
            print(
                "| rows | decimals | file | upload | release | pandas | ratio | to one thread "
                "| API's peak | predictions |"
            )
            for decimals, share in itertools.product(arguments.decimals, (10, 1)):
                measure_upload(Path(folder), arguments.rows // share, decimals, arguments.release)
        if arguments.only != "uploads":
            print("| input | file | limit named | refused in |")
            measure_refusals(Path(folder))


if __name__ == "__main__":
    main()
