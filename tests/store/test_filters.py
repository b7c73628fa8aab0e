import numpy as np
import pytest

from mctree.model.candidates import FurtherSearch
from mctree.store.blocks import RANKING
from mctree.store.filters import Filters, are_covered, best_first, best_of_each_size, matching


@pytest.mark.parametrize("seed", range(30))
def test_filtering_and_paging_equal_a_plain_sort(seed):
    rng = np.random.default_rng(seed)
    ranking = np.zeros(rng.integers(1, 200), RANKING)
    ranking["score"] = rng.integers(-3, 3, len(ranking)) / 4  # many ties
    ranking["n_leaves"] = rng.integers(1, 6, len(ranking))
    used, recall = rng.random((len(ranking), 20)) < 0.3, rng.random((len(ranking), 3))
    arrays = {"ranking": ranking, "features": np.packbits(used, axis=1), "recall": recall}
    banned, limit = int(rng.integers(20)), int(rng.integers(1, 9))
    found = matching(Filters(exclude_features=[banned], min_recall={1: 0.3}), arrays.__getitem__)

    passing = [i for i in range(len(ranking)) if not used[i, banned] and recall[i, 1] >= 0.3]
    expected = sorted(passing, key=lambda i: (-ranking["score"][i], ranking["n_leaves"][i], i))
    paged = []
    while page := best_first(ranking, found, limit, paged[-1] if paged else None).tolist():
        paged += page
    assert paged == expected
    best = {ranking["n_leaves"][i]: i for i in reversed(expected)}
    assert best_of_each_size(ranking, found).tolist() == [best[size] for size in sorted(best)]


def test_a_sum_of_decimal_costs_passes_the_cap_that_it_equals():
    ranking = np.zeros(2, RANKING)
    ranking["max_feature_cost"] = 0.1 + 0.2, 0.3001
    assert matching(Filters(max_feature_cost=0.3), lambda _: ranking).tolist() == [0]


@pytest.mark.parametrize("seed", range(10))
def test_distinct_keeps_the_best_that_passes_of_each_set_of_features(seed):
    rng = np.random.default_rng(seed)
    ranking = np.zeros(100, RANKING)
    ranking["score"], ranking["n_leaves"] = rng.integers(0, 5, 100), rng.integers(1, 6, 100)
    used = rng.random((100, 11)) < 0.1
    arrays = {"ranking": ranking, "features": np.packbits(used, axis=1)}
    ranked = sorted(range(100), key=lambda i: (-ranking["score"][i], ranking["n_leaves"][i], i))
    best = {tuple(used[i]): i for i in reversed(ranked) if ranking["n_leaves"][i] <= 3}
    found = matching(Filters(max_leaves=3, distinct=True), arrays.__getitem__)
    assert found.tolist() == sorted(best.values())
    assert not len(matching(Filters(min_leaves=9, distinct=True), arrays.__getitem__))


A, B, C, D = range(4)
COSTS = [8, 4, 2, 1]
TREES = [([A, B], 4), ([A], 2), ([B, C], 4), ([C, D], 3), ([D], 2), ([], 1)]  # best first
FURTHER = [FurtherSearch(without=A), FurtherSearch(max_feature_cost=5)]


@pytest.mark.parametrize(
    ("filters", "by_the_main_search", "by_all"),
    [
        ({"exclude_features": [C, D]}, True, True),  # the best tree needs neither
        ({"exclude_features": [A]}, False, True),
        ({"exclude_features": [B]}, False, False),
        ({"exclude_features": [A, D]}, False, True),  # the best without A does without D
        ({"exclude_features": [A, C]}, False, False),
        ({"exclude_features": [A, B, C, D]}, True, True),  # nothing is left to search
        ({"exclude_features": [B], "max_leaves": 2}, True, True),
        ({"exclude_features": [A, D], "max_leaves": 2}, False, False),
        ({"exclude_features": [B], "min_leaves": 9}, True, True),  # empty for another reason
        ({"max_feature_cost": 12}, True, True),
        ({"max_feature_cost": 11}, False, False),
        ({"max_feature_cost": 7}, False, True),  # it only bars A
        ({"max_feature_cost": 5.5}, False, False),
        ({"max_feature_cost": 5}, False, True),
        ({"max_feature_cost": 3}, False, True),  # the best within 5 costs 3
        ({"max_feature_cost": 2}, False, False),
        ({"max_feature_cost": 0.5}, True, True),
        ({"max_feature_cost": 5, "exclude_features": [C]}, False, False),
    ],
)
def test_filters_are_covered_if_a_freer_searchs_best_tree_passes(
    filters, by_the_main_search, by_all
):
    ranking = np.zeros(len(TREES), RANKING)
    ranking["score"], ranking["n_leaves"] = -np.arange(len(TREES)), [size for _, size in TREES]
    used = np.array([np.isin(range(4), features) for features, _ in TREES])
    ranking["max_feature_cost"] = used @ COSTS
    load = {"ranking": ranking, "features": np.packbits(used, axis=1)}.__getitem__
    assert are_covered(Filters(**filters), [], COSTS, load) == by_the_main_search
    assert are_covered(Filters(**filters), FURTHER, COSTS, load) == by_all
