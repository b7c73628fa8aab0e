"""mctree's methods as benchmark learners, with default options unless named."""

from typing import Any

from benchmarks.learning.datasets import Part
from benchmarks.learning.fitting import SIZES, Fitted, Learner
from mctree import MCTreeClassifier


def _method(*, sizes: tuple[int, ...] = (), **options: Any) -> Learner:
    def fit(train: Part, seed: int) -> dict[str, Fitted]:
        model = MCTreeClassifier(random_state=seed, **options).fit(*train)
        trees = {"": model, **{f"_{size}": model.with_leaves(size) for size in sizes}}
        return {suffix: Fitted(tree.predict, tree.n_leaves_) for suffix, tree in trees.items()}

    return fit


METHODS: dict[str, Learner] = {
    "frontier": _method(sizes=SIZES),
    "frontier_no_teacher": _method(teacher="off"),
    "uct": _method(method="uct"),
    "uct_no_move_pruning": _method(method="uct", uct={"move_pruning": None}),
    "greedy": _method(method="greedy"),
    "c45": _method(method="c45"),
}
