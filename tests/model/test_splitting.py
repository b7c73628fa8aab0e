import numpy as np
import pytest

from mctree.model.quality.splitting import folds, holdout


def random_rows(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 400))
    shares = rng.dirichlet(np.full(rng.integers(2, 7), 0.5))
    return rng.choice(len(shares), n, p=shares), rng.integers(0, n // 3 + 1, n) * 7, rng


@pytest.mark.parametrize("seed", range(30))
def test_each_class_gives_its_share_and_keeps_a_row(seed):
    labels, _, rng = random_rows(seed)
    held = holdout(labels, None, 0.3, rng)
    for label in np.unique(labels):
        rows = labels == label
        assert abs(held[rows].sum() - 0.3 * rows.sum()) <= 1.5
        assert not held[rows].all()


@pytest.mark.parametrize("seed", range(30))
def test_no_group_straddles_a_split(seed):
    labels, groups, rng = random_rows(seed)
    held, fold = holdout(labels, groups, 0.6, rng), folds(labels, groups, 5, rng)
    assert set(groups[held]).isdisjoint(groups[~held])
    assert set(labels[~held]) == set(labels)
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))
    assert len(set(fold)) == min(5, len(set(groups)))


def test_folds_are_even_within_each_class():
    labels = np.repeat([0, 1, 2], [103, 11, 50])
    fold = folds(labels, None, 5, np.random.default_rng(0))
    for rows in (labels == 0, labels == 1, labels == 2, labels >= 0):
        assert np.ptp(np.bincount(fold[rows], minlength=5)) <= 1


def test_grouped_holdout_has_about_the_right_size():
    rng = np.random.default_rng(0)
    held = holdout(rng.integers(0, 3, 5000), rng.integers(0, 900, 5000), 0.2, rng)
    assert held.mean() == pytest.approx(0.2, abs=0.005)


def test_many_small_classes_together_give_the_share_that_was_asked():
    held = holdout(np.repeat(np.arange(40), 4), None, 0.3, np.random.default_rng(0))
    assert held.sum() == 48
