from dataclasses import replace

import numpy as np
import pytest

from mctree.learner.tuning import SEARCH
from mctree.model.counting import count_rows
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.tree import SplitTest, Tree, TreeNode
from tests.learner import naive
from tests.learner.directions import breaks_a_direction, unruly_problem
from tests.learner.problems import (
    all_trees,
    assert_labelled_by_the_rule,
    constrained,
    mixed_problem,
    predict,
    problem_of,
    retune,
    run,
)


def tree_of(nested):
    """From None for a leaf, or (test, yes, no)."""
    nodes = []

    def add(node):
        node_id = len(nodes)
        nodes.append(TreeNode())
        if node is not None:
            nodes[node_id] = TreeNode(test=node[0], yes=add(node[1]), no=add(node[2]))
        return node_id

    add(nested)
    return Tree(tuple(nodes))


def starts_with(tree, top, node_id=0):
    node = tree.nodes[node_id]
    return top is None or (
        node.test == top[0]
        and starts_with(tree, top[1], node.yes)
        and starts_with(tree, top[2], node.no)
    )


def below(feature, threshold, gaps_yes=False):
    return SplitTest(feature, "<", gaps_yes, threshold)


def among(feature, categories, gaps_yes=False):
    return SplitTest(feature, "in", gaps_yes, categories=frozenset(categories))


TOPS = {
    "mixed": (below(3, 0.123), None, (among(2, {0, 1, 2, 3, 4, 5}, True), None, None)),
    "gaps": (SplitTest(0, "missing", True), (below(1, 2.0), None, None), None),
    "empty leaves": (below(1, -5.0), (below(0, 0.0), None, None), (below(1, 99.0), None, None)),
    "a leaf": None,
}


@pytest.mark.parametrize("options", [{}, {"objective": "log_loss", "teacher": "off"}], ids=str)
@pytest.mark.parametrize("name", TOPS)
def test_every_candidate_keeps_the_top(name, options, monkeypatch):
    retune(monkeypatch, SEARCH, two_shard_cells=1)
    top = tree_of(TOPS[name])
    problem = replace(
        mixed_problem(0, objective=options.get("objective", "f1_macro")), start_tree=top
    )
    collector = run(problem, iterations=100, max_leaves=9, min_leaf_rows=8, **options)
    assert collector.n_leaves[collector.frontier()].tolist() == list(range(top.n_leaves, 10))
    for tree in all_trees(collector):
        assert starts_with(tree, TOPS[name])
        assert tree == count_rows(tree, problem.train, None, problem.test, Classes(tuple(range(3))))
        assert_labelled_by_the_rule(tree, problem.schema, "frontier")


@pytest.mark.parametrize("seed", range(6))
def test_the_best_of_each_size_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    values, labels = rng.integers(0, 4, (3, 36)).astype(float), rng.integers(0, 2 + seed % 2, 36)
    top = tree_of((below(0, 2.0), None, None))
    problem = replace(problem_of(values, labels), start_tree=top)
    collector = run(problem, objective="accuracy", teacher="off", max_leaves=6)
    errors = {
        t.n_leaves: (predict(t, values) != labels).sum()
        for t in map(collector.tree, collector.frontier())
    }
    yes, no = (
        naive.fewest_errors(values[:, s], labels[s], 5) for s in (values[0] < 2, values[0] >= 2)
    )
    for size in range(2, 7):
        found = min(wrong for n_leaves, wrong in errors.items() if n_leaves <= size)
        assert found == min(yes[k - 1] + no[size - k - 1] for k in range(1, size))


def test_a_top_as_large_as_allowed_is_the_only_candidate():
    problem = replace(mixed_problem(0), start_tree=tree_of(TOPS["mixed"]))
    (tree,) = all_trees(run(problem, max_leaves=3, teacher="off"))
    assert starts_with(tree, TOPS["mixed"])


def test_a_top_may_part_categories_too_rare_for_bins_of_their_own():
    categories = np.concatenate([np.repeat(np.arange(260), 3), np.arange(260, 600)])
    top = (among(0, range(0, 600, 2)), (among(0, range(500, 600)), None, None), None)
    problem = problem_of([categories], categories % 3 == 0, categorical=(0,))
    for tree in all_trees(
        run(replace(problem, start_tree=tree_of(top)), iterations=20, teacher="off")
    ):
        assert starts_with(tree, top)
        assert tree == count_rows(tree, problem.train, None, None, Classes(tuple(range(2))))


def test_growth_under_a_top_obeys_directions_across_its_tests():
    directions, top = {0: 1, 2: 1}, (among(2, {2, 3}), (below(0, 3.0), None, None), None)
    problem = constrained(unruly_problem(1), directions, ordered=(2,))
    problem = replace(problem, start_tree=tree_of(top))
    trees = all_trees(run(problem, objective="log_loss", iterations=200, teacher="off"))
    assert max(tree.n_leaves for tree in trees) > 8
    assert all(
        starts_with(tree, top) and not breaks_a_direction(tree, directions) for tree in trees
    )
