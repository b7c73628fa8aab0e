"""The tests of drift, against textbook ones. Training is so large here that it adds no chance."""

import numpy as np
import pytest
from scipy import stats

from mctree.evidence.drift import Spread, drift_warnings, psi
from mctree.model.outcomes.classes.rates import node_rates
from mctree.model.outcomes.classes.tree_warnings import calibration_warnings
from mctree.model.outcomes.scorer import Scale
from mctree.model.quality.sample import Sample
from mctree.model.rows import Rows
from tests.model.trees import LOAN_TREE

ENDLESS = 1e12
TRAINING = Spread.of_training(LOAN_TREE)._replace(n_rows=ENDLESS)
RISKS = node_rates(LOAN_TREE)[LOAN_TREE.leaf_ids, 0]


def samples(n_rows):
    rng = np.random.default_rng(0)
    return [rng.multinomial(n_rows, rng.dirichlet(150 * TRAINING.shares)) for _ in range(200)]


def messages(counts, positive):
    scale = None if positive is None else Scale("risk", RISKS, str)
    found = drift_warnings(LOAN_TREE, scale, Spread.of_counts(counts), TRAINING)
    return " ".join(warning["message"] for warning in found)


def test_shares_are_held_to_pearsons_test():
    drawn = samples(250)
    expected = [stats.chisquare(counts, 250 * TRAINING.shares).pvalue < 0.01 for counts in drawn]
    assert 20 < sum(expected) < 180
    assert [bool(messages(counts, None)) for counts in drawn] == expected


def test_the_mean_risk_is_held_to_a_z_test():
    drawn, mean = samples(150), RISKS @ TRAINING.shares
    error = np.sqrt(TRAINING.shares @ (RISKS - mean) ** 2 / 150)
    expected = [
        abs(RISKS @ counts / 150 - mean) > stats.norm.isf(0.005) * error for counts in drawn
    ]
    assert 5 < sum(expected) < 180
    assert ["The mean risk went" in messages(counts, 0) for counts in drawn] == expected


@pytest.mark.parametrize(
    ("n_events", "is_warned"), [(37, False), (36, True), (63, False), (64, True)]
)
def test_calibration_is_held_to_a_binomial_test(n_events, is_warned):
    assert (stats.binomtest(n_events, 100).pvalue < 0.01) == is_warned
    labels = (np.arange(100) < n_events).astype(np.int32)
    sample = Sample.of(Rows(np.zeros((1, 100)), labels), np.zeros(100, np.intp), 2, 1)
    assert len(list(calibration_warnings(sample, np.array([0.5]), 1, ENDLESS, "x"))) == is_warned


def test_a_leaf_that_is_empty_on_one_side_has_half_a_row_there():
    one, other = (Spread.of_counts(np.array(counts)) for counts in ([100.0, 0, 0], [80.0, 20, 0]))
    expected = 0.2 * np.log(1 / 0.8) + (0.005 - 0.2) * np.log(0.005 / 0.2)
    assert [psi(one, other), psi(other, one)] == pytest.approx([expected] * 2)
