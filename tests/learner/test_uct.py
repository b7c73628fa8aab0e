"""The compiled search against a plain transcription of the paper."""

import math
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from mctree.learner.classes import uct
from mctree.learner.kernels.splits.thresholds import threshold_between
from mctree.learner.tuning import SEARCH
from tests.learner import naive
from tests.learner.problems import mixed_problem, problem_of, retune, run

CONFIDENCE, MAX_DEPTH, MIN_ROWS, TERMINAL_ROWS, TOP_K = 0.25, 4, 2, 4, 3


@dataclass(eq=False)
class SearchNode:
    tree: dict  # the test at each inner position; a position is a string of y and n
    parent: "SearchNode | None"
    untried: list
    children: list = field(default_factory=list)
    visits: int = 0
    reward: float = 0.0
    exhausted: bool = False
    dropped: bool = False

    def live_children(self):
        return [child for child in self.children if not (child.exhausted or child.dropped)]


class Reference:
    def __init__(self, values, labels, held):
        self.values, self.labels = values, labels
        self.induction, self.validation = np.flatnonzero(~held), np.flatnonzero(held)
        self.nodes = []
        self.tests_of = cache(self.tests_of)

    def tests_of(self, rows, depth):
        if len(rows) <= TERMINAL_ROWS or depth >= MAX_DEPTH:
            return []
        rows, tests = np.array(rows), []
        for feature, cut in naive.ranked_tests(self.values, self.labels, rows, MIN_ROWS)[:TOP_K]:
            here = self.values[feature, rows]
            low, high = here[here < cut].max(), here[here > cut].min()
            tests.append((feature, threshold_between(low, high, False)))
        return tests

    def leaves(self, tree, rows, position=""):
        if position not in tree:
            return {position: rows}
        yes, no = naive.sides(self.values, rows, tree[position])
        return self.leaves(tree, yes, position + "y") | self.leaves(tree, no, position + "n")

    def complete_and_prune(self, tree, rows, position=""):
        """The estimated errors, and the positions whose tests remain."""
        as_leaf = naive.pessimistic_errors(self.labels[rows], CONFIDENCE)
        test = tree.get(position) or next(iter(self.tests_of(tuple(rows), len(position))), None)
        if test is None:
            return as_leaf, set()
        yes, no = naive.sides(self.values, rows, test)
        yes_errors, yes_kept = self.complete_and_prune(tree, yes, position + "y")
        no_errors, no_kept = self.complete_and_prune(tree, no, position + "n")
        if yes_errors + no_errors >= as_leaf:
            return as_leaf, set()
        return yes_errors + no_errors, {position} | yes_kept | no_kept

    def f1(self, tree):
        predicted = np.full(len(self.labels), -1)
        held = self.leaves(tree, self.validation)
        for position, rows in self.leaves(tree, self.induction).items():
            predicted[held[position]] = np.bincount(self.labels[rows]).argmax()
        truth, predicted = self.labels[self.validation], predicted[self.validation]
        scores = [
            2
            * np.sum((truth == c) & (predicted == c))
            / (np.sum(truth == c) + np.sum(predicted == c))
            for c in np.union1d(truth, predicted)
        ]
        return sum(scores) / len(scores)

    def add(self, tree, parent):
        actions = [
            (position, test)
            for position, rows in self.leaves(tree, self.induction).items()
            for test in self.tests_of(tuple(rows), len(position))
        ]
        node, reward = SearchNode(tree, parent, actions), self.f1(tree)
        self.nodes.append(node)
        if parent:
            parent.children.append(node)
        while node:
            node.visits, node.reward, node = node.visits + 1, node.reward + reward, node.parent

    def expand(self, node):
        while node.untried:
            position, test = node.untried.pop(0)
            tree = {**node.tree, position: test}
            is_new = all(other.tree != tree for other in self.nodes)
            if is_new and position in self.complete_and_prune(tree, self.induction)[1]:
                self.add(tree, node)
                return True
        return False

    def iterate(self):
        node = self.nodes[0]
        while not self.expand(node):
            if not node.live_children():
                node.exhausted = True
                return False
            log_visits = math.log(node.visits)
            node = max(
                node.live_children(),
                key=lambda c: c.reward / c.visits + 2 * math.sqrt(log_visits / c.visits),
            )
        return True

    def prune_moves(self, depth):
        path = [self.nodes[0]]
        while path[-1].live_children():
            path.append(max(path[-1].live_children(), key=lambda c: c.reward / c.visits))
        for node, kept in list(pairwise(path))[: max(len(path) - depth, 0)]:
            node.untried.clear()
            for child in node.children:
                child.dropped = child is not kept

    def search(self, iterations, pruning):
        self.add({}, None)
        while len(self.nodes) <= iterations and not self.nodes[0].exhausted:
            if self.iterate() and pruning and (len(self.nodes) - 1) % pruning["every"] == 0:
                self.prune_moves(pruning["depth"])
        return self.nodes


def splits_by_position(tree, number=0, position=""):
    node = tree.nodes[number]
    if node.test is None:
        return {}
    yes = splits_by_position(tree, node.yes, position + "y")
    no = splits_by_position(tree, node.no, position + "n")
    return {position: (node.test.feature, node.test.threshold), **yes, **no}


def is_pruned(node):
    return node is not None and (node.dropped or is_pruned(node.parent))


@pytest.mark.parametrize("pruning", [None, {"every": 60, "depth": 3}])
@pytest.mark.parametrize("seed", range(3))
def test_it_visits_the_same_trees_in_the_same_order_as_the_reference(seed, pruning, monkeypatch):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 12, (4, 150)).astype(float)
    labels = np.digitize(values[:3].sum(axis=0) + rng.normal(0, 2, 150), [14, 20][: 1 + seed % 2])
    held = rng.random(150) < 0.3
    monkeypatch.setattr(uct, "validation_rows", lambda *_: held)
    retune(monkeypatch, SEARCH, slice_work=20_000)  # so that completions are interrupted too
    options = {"confidence": CONFIDENCE, "move_pruning": pruning}
    collector = run(
        problem_of(values, labels), method="uct", iterations=400, max_depth=MAX_DEPTH, uct=options
    )
    expected = Reference(values, labels, held).search(400, pruning)
    assert len(expected) > 60
    found = [splits_by_position(collector.tree(seq)) for seq in range(len(collector))]
    assert found == [node.tree for node in expected]
    assert collector.parent_seq[1:].tolist() == [expected.index(n.parent) for n in expected[1:]]
    visits, value, pruned = collector.outcome.statistics
    assert visits.tolist() == [node.visits for node in expected]
    assert value == pytest.approx([node.reward / node.visits for node in expected])
    assert pruned.tolist() == [is_pruned(node) for node in expected]
    assert pruned.any() == (pruning is not None)


@pytest.mark.parametrize(
    ("objective", "column"), [("accuracy", 0), ("f1_macro", 1), ("balanced_accuracy", 2)]
)
def test_the_score_is_the_objective_on_the_validation_rows(objective, column):
    collector = run(mixed_problem(0), method="uct", iterations=300, objective=objective)
    assert (collector.n_train, collector.n_validation) == (210, 90)
    assert collector.score.tolist() == collector.metrics[:, 1, column].tolist()
    assert collector.outcome.statistics.value[0] == pytest.approx(collector.score.mean())


def test_a_table_too_small_for_validation_rows_is_scored_on_its_own():
    collector = run(problem_of([[0, 1]], [0, 1]), method="uct")
    assert collector.n_validation == 0
    assert collector.score.tolist() == [pytest.approx(1 / 3)]
    assert collector.outcome.stop_reason == "exhausted"
