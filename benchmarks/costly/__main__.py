"""Sends requests that could be dear to an API whose address space is capped at 2 GB. Linux only.

Meanwhile it asks for health, small predictions and rollbacks. WORDS choose cases by their names.
"""

import time
from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np

from benchmarks.costly.cases import CASES, Work, serve_ordinary_model
from benchmarks.costly.watching import PROBES, Seen, watched
from tests.support.costly import capped_site
from tests.support.processes import MCTREE, Endpoint, mctree_of


def show(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def show_case(name: str, answers: str, seconds: float, seen: list[Seen]) -> None:
    peaks = max(one.api_bytes for one in seen), max(one.family_bytes for one in seen)
    waits = ([wait for one in seen for wait in one.waits_s[probe]] for probe in PROBES)
    p99s = (f"{1000 * np.percentile(each, 99, method='higher'):,.0f}" for each in waits)
    show([name, answers, f"{seconds:.1f}", *(f"{peak / 1e6:,.0f}" for peak in peaks), *p99s])


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
@click.option("--scale", default=1.0, help="Of the sizes of the cases with many requests or rows.")
@click.option(
    "--release", type=click.Path(exists=True, path_type=Path), help="Its checkout or interpreter."
)
def main(words: tuple[str, ...], scale: float, release: Path | None) -> None:
    works: dict[str, Work] = {}

    def prepare(api: Endpoint) -> None:
        serve_ordinary_model(api)
        for name, case in CASES.items():
            if not words or any(word in name for word in words):
                works[name] = case(api, scale)

    with capped_site(mctree_of(release.absolute()) if release else MCTREE, prepare) as site:
        api, supervisor = site.api()
        process = supervisor.descendants()[0]
        p99s = (f"p99 of {probe} (ms)" for probe in PROBES)
        show(["Case", "Statuses", "Time (s)", "API's peak (MB)", "With its parsers (MB)", *p99s])
        everything, total_s = [], 0.0
        for name, work in works.items():
            with watched(api, process) as seen:
                started = time.monotonic()
                statuses = sorted(work(api).items())
                seconds = time.monotonic() - started
            answers = (f"{status}" if n == 1 else f"{n} of {status}" for status, n in statuses)
            show_case(name, ", ".join(answers), seconds, [seen])
            everything.append(seen)
            total_s += seconds
        show_case("all", "", total_s, everything)
        time.sleep(3)
        print(f"Three seconds later, the API holds {process.memory_info().rss / 1e6:,.0f} MB.")


if __name__ == "__main__":
    main()
