"""What a test lists, and where it sends values that its rows never had."""

import numpy as np
import pytest

from mctree.model.outcomes.classes.rates import node_rates
from tests.learner.problems import (
    constrained,
    mixed_problem,
    predict,
    problem_of,
    quick,
    rows_by_node,
    run,
    says_yes,
    some,
)

FLOORED = {"objective": "specificity", "min_recall": 0.9, "positive_class": 1}


def nested_grades(n_grades):
    """A grade follows from the rate, so that made rows have pairs that no real row has."""
    rng = np.random.default_rng(0)
    rate, other = rng.random((2, 900))
    grade = np.floor(rate * n_grades)
    odds = 3 * rate + 2 * (grade % 3 == 0) + 2 * other - 3
    return problem_of([rate, grade, other], rng.logistic(size=900) < odds, categorical=(1,))


@pytest.mark.parametrize(
    ("n_grades", "options"),
    [(30, quick("frontier", teacher="auto")), (30, quick("c45")), (400, quick("frontier"))],
)
def test_a_test_lists_only_categories_that_reached_its_node(n_grades, options):
    problem = nested_grades(n_grades)
    collector, values, n_lists = run(problem, **options), problem.train.values, 0
    for tree in map(collector.tree, some(collector)):
        for node_id, reached in rows_by_node(tree, values).items():
            if (node := tree.nodes[node_id]).test and node.test.op == "in":
                present = set(values[1, reached].astype(int).tolist())
                assert node.test.categories <= present <= node.seen
                assert present == node.seen or n_grades > 253  # the rarest then count as one
                n_lists += 1
    assert n_lists


@pytest.mark.parametrize("ordered", [(), (2,)])
@pytest.mark.parametrize("teacher", ["auto", "off"])
def test_under_a_floor_every_new_value_takes_the_riskier_side(teacher, ordered):
    problem = constrained(mixed_problem(0, n_rows=900, n_classes=2, **FLOORED), ordered=ordered)
    collector = run(problem, min_recall=0.9, iterations=100, teacher=teacher)
    values, n_checked = problem.train.values, 0
    for tree in [collector.baseline_tree(), *map(collector.tree, some(collector))]:
        risks = node_rates(tree)[:, 1]
        for node_id, reached in rows_by_node(tree, values).items():
            if (test := (node := tree.nodes[node_id]).test) is None:
                continue
            new = [np.nan] * (not np.isnan(values[test.feature, reached]).any())
            for value in new + [99] * (test.feature in (2, 4)):
                taken = node.yes if says_yes(test, np.full((5, 1), value))[0] else node.no
                assert risks[taken] == max(risks[node.yes], risks[node.no])
                n_checked += 1
    assert n_checked


@pytest.mark.parametrize("categorical", [(), (0,)])
def test_a_gap_does_not_clear_a_patient_because_most_are_cleared(categorical):
    finding = np.arange(300) % 5 == 0
    problem = problem_of([finding], finding, categorical=categorical, **FLOORED)
    collector = run(problem, min_recall=0.9, iterations=20)
    labels = predict(collector.tree(collector.best()), np.array([[0, 1, np.nan, 2]]))
    assert labels.tolist() == [0, 1, 1, 1]
