"""Test macro F1 of mctree's methods beside the peers', on a folder of datasets with splits.

Figures are kept in the results folder. Ours are measured on every run, and a peer's only when it
has none there or is named.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmarks.learning import markdown, quoted, results
from benchmarks.learning.datasets import Dataset, add_dataset_arguments, chosen_datasets
from benchmarks.learning.fitting import ignore_data_warnings
from benchmarks.learning.methods import METHODS
from benchmarks.learning.peers import PEERS
from mctree.learner import warm_up

_BESIDE_PEERS = ("frontier", "cart_tuned", "j48_tuned", "streed_8", "random_forest")
_BESIDE_TABLE_I = (
    "uct",
    "table1_mcts_move_pruning",
    "uct_no_move_pruning",
    "table1_mcts",
    "c45",
    "table1_c45",
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    parser.add_argument(
        "--learners",
        nargs="*",
        choices=[*METHODS, *PEERS],
        help="measure only these; with none, just print what is kept",
    )
    parser.add_argument("--seeds", type=int, default=2, help="of our methods; a peer has one")
    parser.add_argument(
        "--results", type=Path, help=f"default: {results.DEFAULT_FOLDER}/<the folder's name>"
    )
    parser.add_argument("--baselines", type=Path, help="default: baselines.csv, in or beside it")
    parser.add_argument("--table1", type=Path, help="default: table1.csv, in or beside it")
    return parser.parse_args()


def measure(
    named: Sequence[str] | None, datasets: Sequence[Dataset], kept: Path, n_seeds: int
) -> None:
    learners = METHODS | PEERS
    if named is None or set(named) & set(METHODS):
        warm_up()
    # Learners take turns, so that a change in the machine's speed falls on all of them.
    for dataset in datasets:
        for name in learners if named is None else named:
            is_kept = name in PEERS and results.result_path(kept, name, dataset).is_file()
            if named is not None or not is_kept:
                results.run(name, learners[name], dataset, kept, 1 if name in PEERS else n_seeds)


def main() -> None:
    arguments = parse_arguments()
    folder: Path = arguments.folder
    datasets = chosen_datasets(arguments)
    kept = arguments.results or results.DEFAULT_FOLDER / folder.resolve().name
    ignore_data_warnings()
    measure(arguments.learners, datasets, kept, arguments.seeds)

    parts = [results.load(kept, datasets)]
    if baselines := arguments.baselines or quoted.find(folder, "baselines.csv"):
        parts.append(quoted.baselines(baselines, datasets))
    if table_i := arguments.table1 or quoted.find(folder, "table1.csv"):
        parts.append(quoted.table_i(table_i, datasets))
    figures = pd.concat(parts)
    means = markdown.complete_means(figures, len(datasets))
    held_back = [dataset.name for dataset in datasets if dataset.is_held_back]
    on_held_back = markdown.complete_means(figures[figures.dataset.isin(held_back)], len(held_back))
    print(f"Means over {len(datasets)} datasets, of which {len(held_back)} are held back\n")
    print(markdown.summary(means, on_held_back), markdown.times(means), sep="\n\n", end="\n\n")
    print(markdown.by_size(means), end="\n\n")
    print("Macro F1 (leaves)", markdown.by_dataset(figures, _BESIDE_PEERS), sep="\n\n")
    if "uct" in means.index:
        print("", markdown.by_dataset(figures, _BESIDE_TABLE_I), sep="\n")


if __name__ == "__main__":
    main()
