"""Results as Markdown tables."""

import math
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from benchmarks.learning.fitting import SIZES

_CAPTIONS = {
    "frontier": "`frontier`",
    "frontier_no_teacher": "`frontier`, no teacher",
    "uct": "`uct`",
    "uct_no_move_pruning": "`uct`, no move pruning",
    "greedy": "`greedy`",
    "c45": "`c45`",
    "cart_tuned": "CART, tuned",
    "streed_8": "STreeD, 8 leaves",
    "random_forest": "Random forest",
    "j48_tuned": "J48, tuned (quoted)",
    "cart_quoted": "CART, tuned (quoted)",
    "forest_quoted": "Random forest (quoted)",
    "contree": "ConTree, depth 3 (quoted)",
    "table1_mcts_move_pruning": "Table I: MCTS, move pruning",
    "table1_mcts": "Table I: MCTS",
    "table1_c45": "Table I: C4.5",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    alignment = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, alignment, *rows))


def complete_means(results: pd.DataFrame, n_datasets: int) -> pd.DataFrame:
    """Means over datasets, of the learners that have them all: others are not comparable."""
    by_learner = results.drop(columns="dataset").groupby("learner")
    return by_learner.mean()[by_learner.size() == n_datasets]


def summary(means: pd.DataFrame, on_held_back: pd.DataFrame) -> str:
    means = means.assign(held_back=on_held_back.f1_macro)
    digits = {"f1_macro": 2, "held_back": 2, "accuracy": 2, "leaves": 1}
    return _by_learner(["Macro F1", "On those held back", "Accuracy", "Leaves"], means, digits)


def times(means: pd.DataFrame) -> str:
    timed = means[means.seconds.notna()]
    timed = timed.assign(ratio=timed.seconds / timed.seconds.get("cart_tuned", math.nan))
    digits = {"seconds": 2, "cpu_seconds": 2, "ratio": 2}
    return _by_learner(["Seconds a fit", "CPU seconds", "Times tuned CART's"], timed, digits)


def _by_learner(header: Sequence[str], means: pd.DataFrame, digits: Mapping[str, int]) -> str:
    return table(
        ["Learner", *header],
        (
            [caption, *(number(means.at[name, column], n) for column, n in digits.items())]
            for name, caption in _CAPTIONS.items()
            if name in means.index
        ),
    )


def by_size(means: pd.DataFrame) -> str:
    return table(
        ["Macro F1 with at most", *(f"{size} leaves" for size in SIZES)],
        (
            [caption, *(number(means.f1_macro.get(f"{name}_{size}"), 2) for size in SIZES)]
            for name, caption in (("frontier", "`frontier`"), ("cart", "CART"))
        ),
    )


def by_dataset(results: pd.DataFrame, learners: Sequence[str]) -> str:
    """Macro F1, with leaves in brackets."""
    shown = [name for name in learners if name in set(results.learner)]
    cells = {
        (row.dataset, row.learner): number(row.f1_macro, 1)
        + ("" if pd.isna(row.leaves) else f" ({row.leaves:.0f})")
        for row in results.itertuples()
    }
    return table(
        ["Dataset", *(_CAPTIONS[name] for name in shown)],
        (
            [dataset, *(cells.get((dataset, name), "") for name in shown)]
            for dataset in sorted(set(results.dataset))
        ),
    )


def number(value: float | None, digits: int) -> str:
    return "" if pd.isna(value) else f"{value:.{digits}f}"
