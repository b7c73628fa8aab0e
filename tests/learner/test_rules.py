"""Rules under a floor on recall, on synthetic findings that only add risk."""

from itertools import product

import numpy as np
import pytest

from tests.learner.problems import idle_splits, predict, problem_of, run

EVERY_PATIENT = np.array(list(product([0.0, 1.0], repeat=8))).T  # the first has no findings


def learned(columns, events, floor, **options):
    problem = problem_of(
        columns, events, objective="specificity", min_recall=floor, positive_class=1
    )
    collector = run(problem, min_recall=floor, iterations=300, **options)
    return collector.tree(collector.best()), collector.outcome.warnings


def additive_findings(seed, n_rows=2000):
    rng = np.random.default_rng(seed)
    findings = rng.random((8, n_rows)) < rng.uniform(0.03, 0.25, (8, 1))
    return findings, rng.logistic(size=n_rows) < rng.uniform(0.4, 1.8, 8) @ findings - 4


@pytest.mark.slow
@pytest.mark.parametrize("teacher", ["auto", "off"])
@pytest.mark.parametrize("floor", [0.9, 0.95, 0.98])
def test_no_rule_clears_anyone_while_it_flags_the_patient_without_findings(floor, teacher):
    for seed in range(4):
        tree, _ = learned(*additive_findings(seed), floor, teacher=teacher)
        flagged = predict(tree, EVERY_PATIENT)
        assert flagged.all() or not flagged[0]
        assert not idle_splits(tree)


def groups(n_events_without_findings):
    """Of 100 events. The second finding is rare, and happens to have none."""
    sizes, n_events = (
        [600, 400, 25],
        [n_events_without_findings, 100 - n_events_without_findings, 0],
    )
    columns = np.repeat([[0, 1, 0], [0, 0, 1]], sizes, axis=1)
    return columns, np.concatenate([np.arange(n) < k for n, k in zip(sizes, n_events, strict=True)])


@pytest.mark.parametrize(("n_missed", "codes"), [(2, []), (9, ["recall_unsure"])])
def test_the_safe_group_is_cleared_with_or_without_a_margin(n_missed, codes):
    tree, warnings = learned(*groups(n_missed), 0.9, teacher="off")
    assert predict(tree, np.array([[0, 1], [0, 0]])).tolist() == [0, 1]
    assert [notice["code"] for notice in warnings] == codes
    assert all("91.0%" in each["message"] and "83.6%" in each["message"] for each in warnings)


def test_a_lucky_group_does_not_stand_in_for_a_safe_one_that_holds_too_many_events():
    tree, (warning,) = learned(*groups(12), 0.9, teacher="off")
    assert (tree.n_leaves, tree.nodes[0].label) == (1, 1)
    assert "the safest gives 88.0%" in warning["message"]
