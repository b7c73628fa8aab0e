import numpy as np
import pytest

from mctree.store.blocks import RANKING
from mctree.store.filters import Filters, best_first, best_of_each_size, matching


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
