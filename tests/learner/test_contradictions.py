"""Monotone directions that the training rows contradict."""

import numpy as np
import pytest

from mctree.learner.contradictions import contradicted_directions
from tests.learner.problems import constrained, problem_of, quick, run


def test_a_job_names_the_column_that_it_cannot_use_with_the_rates():
    score = np.repeat([0, 1], 100)
    events = np.arange(200) % 100 < np.where(score, 10, 60)
    outcome = run(constrained(problem_of([score], events), {0: 1}), **quick("frontier")).outcome
    notice = outcome.warnings[0]
    assert notice["code"] == "direction_contradicted"
    assert "'x0' is increasing" in notice["message"]
    assert "60% among its lower values and 10% among its higher" in notice["message"]
    assert contradicted_directions(constrained(problem_of([score], events), {0: -1})) == []


@pytest.mark.parametrize("seed", range(10))
def test_noise_contradicts_nothing(seed):
    rng = np.random.default_rng(seed)
    problem = problem_of(rng.normal(size=(8, 300)), rng.random(300) < 0.2)
    assert contradicted_directions(constrained(problem, dict.fromkeys(range(8), 1))) == []


def test_a_trend_that_another_column_accounts_for_contradicts_nothing():
    rng = np.random.default_rng(0)
    income = rng.normal(size=3000)
    debt = income + rng.normal(size=3000) / 2
    events = rng.logistic(size=3000) < debt - 3 * income
    assert np.corrcoef(debt, events)[0, 1] < -0.3
    assert contradicted_directions(constrained(problem_of([debt, income], events), {0: 1})) == []
