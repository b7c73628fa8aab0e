"""How promptly a default search stops at a short time limit, and what it has by then."""

import argparse
from pathlib import Path

from benchmarks.learning import markdown
from benchmarks.learning.datasets import read_table
from benchmarks.learning.stopwatch import time_search
from mctree.learner import warm_up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file with the target last")
    parser.add_argument("--seconds", type=float, default=2)
    arguments = parser.parse_args()

    warm_up()
    timing = time_search(*read_table(arguments.file), time_limit_s=arguments.seconds)
    figures = {
        "Limit (s)": f"{arguments.seconds:g}",
        "Reading (s)": f"{timing.read_s:.2f}",
        "Total (s)": f"{timing.total_s:.2f}",
        "Stopped by": f"`{timing.stop_reason}`",
        "Test macro F1": f"{timing.test_f1:.1f}",
        "Leaves": str(timing.leaves),
    }
    print(markdown.table(list(figures), [list(figures.values())]))


if __name__ == "__main__":
    main()
