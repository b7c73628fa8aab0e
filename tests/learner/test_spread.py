"""Where 80% of a number's new rows should fall."""

import numpy as np
import pytest

from mctree.model.counting import count_rows
from mctree.model.outcomes.numbers.outcome import Number, NumberSums
from mctree.model.routing import route
from mctree.model.rows import Rows, relative_weights
from mctree.model.tree import SplitTest, Tree, TreeNode


def counted(groups, target, weights=None):
    """A balanced tree with a leaf for each group."""
    nodes = []

    def add(low, high):
        place, middle = len(nodes), (low + high) // 2
        nodes.append(TreeNode())
        if high - low > 1:
            test = SplitTest(0, "<", False, middle - 0.5)
            nodes[place] = TreeNode(test=test, yes=add(low, middle), no=add(middle, high))
        return place

    add(0, groups.max() + 1)
    labels, weights = np.zeros(len(groups), np.int32), relative_weights(weights)
    rows = Rows(groups[None].astype(float), labels, weights=weights, target=target)
    return count_rows(Tree(tuple(nodes)), rows, None, None, Number())


@pytest.mark.parametrize("n_rows", [7, 15, 200])
@pytest.mark.parametrize("shape", ["normal", "lognormal"])
def test_about_four_fifths_of_new_rows_are_inside_and_no_bound_is_a_row(shape, n_rows):
    rng = np.random.default_rng(0)
    groups, new = np.repeat(np.arange(128), n_rows), np.repeat(np.arange(128), 100)
    target, new_target = (0.7 * g + getattr(rng, shape)(size=len(g)) for g in (groups, new))
    tree = counted(groups, target)
    bounds = Number().bounds(tree)
    low, high = bounds[route(tree, new[None].astype(float))].T
    # No search chose these leaves for looking narrow, so the bounds may err wide.
    assert 0.78 < np.mean((low <= new_target) & (new_target <= high)) < 0.89
    assert not np.isin(bounds, target).any()
    assert not np.isin([NumberSums(*node.train.target)[-2:] for node in tree.nodes], target).any()


def test_weights_move_the_bounds_and_a_heavy_row_is_not_one():
    target = np.random.default_rng(1).uniform(size=4000)
    [bounds] = Number().bounds(counted(np.zeros(4000, int), target, target))
    assert bounds == pytest.approx(np.sqrt([0.1, 0.9]), abs=0.02)
    [root] = counted(np.zeros(4000, int), target, np.where(target == target.max(), 2e3, 1)).nodes
    assert NumberSums(*root.train.target).high < target.max()


def test_a_leaf_of_one_value_gives_it_and_amounts_stay_above_zero():
    target = np.concatenate([np.full(50, 5.1), [0, 0, 0, 0, 1, 90], np.arange(44.0)])
    bounds = Number().bounds(counted(np.repeat([0, 1, 2], [50, 6, 44]), target))
    assert bounds[1].tolist() == [5.1, 5.1]
    assert bounds.min() == 0
