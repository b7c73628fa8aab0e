"""Seconds for `MCTreeClassifier.predict` on a data frame of a million rows: the best of three."""

import argparse
from pathlib import Path

from benchmarks.learning import markdown
from benchmarks.learning.datasets import read_table
from benchmarks.learning.fitting import ignore_data_warnings, timed
from mctree import MCTreeClassifier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file with the target last")
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()

    ignore_data_warnings()
    table = read_table(arguments.file)
    model = MCTreeClassifier().fit(*table)
    rows = table.features.sample(arguments.rows, replace=True, random_state=0, ignore_index=True)
    seconds = min(timed(model.predict, rows)[1:] for _ in range(3))
    cells = [f"{arguments.rows:,}", *(markdown.number(each, 2) for each in seconds)]
    print(markdown.table(["Rows", "Seconds", "CPU seconds"], [cells]))


if __name__ == "__main__":
    main()
