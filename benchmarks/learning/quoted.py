"""Figures that others measured, in the shape of our own results."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from benchmarks.learning.datasets import Dataset

# Some are also run live, but scores depend on the grid, folds and seed, so both are shown.
_QUOTED_PEERS = {
    "j48_tuned": "j48_tuned",
    "contree_depth_3": "contree",
    "cart_tuned": "cart_quoted",
    "random_forest": "forest_quoted",
}
_TABLE_I = {"c45": "table1_c45", "mcts": "table1_mcts", "mctsp": "table1_mcts_move_pruning"}


def find(folder: Path, name: str) -> Path | None:
    """The file of that name in the folder of datasets, or beside it."""
    places = (folder / name, folder.resolve().parent / name)
    return next((path for path in places if path.is_file()), None)


def baselines(path: Path, datasets: Sequence[Dataset], more: Collection[str] = ()) -> pd.DataFrame:
    """`more` names peers to quote under their own names, in place of measuring them."""
    table = pd.read_csv(path).rename(columns={"f1": "f1_macro"})
    table["learner"] = table.learner.map(_QUOTED_PEERS | {name: name for name in more})
    wanted = table.learner.notna() & table.dataset.isin([d.name for d in datasets])
    return table[wanted].reindex(columns=["learner", "dataset", "f1_macro", "accuracy", "leaves"])


def table_i(path: Path, datasets: Sequence[Dataset]) -> pd.DataFrame:
    """Table I of Nunes et al. (2018), for the datasets whose index gives their name in it."""
    table = pd.read_csv(path, index_col="dataset")
    return pd.DataFrame(
        {
            "learner": learner,
            "dataset": dataset.name,
            "f1_macro": table.at[dataset.paper_name, f"{prefix}_f1"],
            "accuracy": table.at[dataset.paper_name, f"{prefix}_acc"],
            "leaves": table.at[dataset.paper_name, f"{prefix}_leaves"],
        }
        for dataset in datasets
        if dataset.paper_name in table.index
        for prefix, learner in _TABLE_I.items()
    )
