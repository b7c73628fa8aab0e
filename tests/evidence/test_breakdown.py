from dataclasses import replace

import numpy as np
import pytest

from mctree.evidence.breakdown import MAX_CATEGORIES, Breakdown
from mctree.evidence.evaluation import evaluate
from mctree.model.counting import count_rows
from mctree.model.quality.metrics import EVENT_RATES, LIKELIHOOD_RATIOS
from mctree.model.schema import Feature
from tests.evidence.loans import OLD, YOUNG
from tests.model.trees import LOAN_TREE, LOANS, code, labelled_case, random_tree


def groups_by(feature, values, records, unseen=()):
    rows = code(LOANS, records, ["bad"] * len(records))
    by = Breakdown(feature, np.array(values, float), unseen)
    return evaluate(LOAN_TREE, LOANS, rows, by=by)["groups"]


def test_groups_have_their_own_figures_and_ratios_to_the_highest_rate():
    records = [YOUNG] * 20 + [OLD] * 20 + [YOUNG] * 10 + [OLD] * 40 + [YOUNG] * 10
    found = groups_by(LOANS.features[3], [1] * 40 + [2] * 50 + [np.nan] * 10, records, ("Hull",))
    assert [(g["value"], g["n"], g["positive_rate"], g["ratio"]) for g in found] == [
        ("Rye", 40, 0.5, 1),
        ("Hull", 50, 0.2, 0.4),
        (None, 10, 1, 2),  # too few to be the measure of the others
    ]
    assert [g["negative_ratio"] for g in found] == [0.625, 1, 0]
    by_class = [{key: rate["ratio"] for key, rate in g["selection"].items()} for g in found[:2]]
    assert by_class == [{"bad": 1, "good": 0.625}, {"bad": 0.4, "good": 1}]
    assert [g["metrics"]["recall"] for g in found] == [0.5, 0.2, 1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            range(40),
            {
                "below 10": 10,
                "at least 10 and below 20": 10,
                "at least 20 and below 30": 10,
                "at least 30": 10,
            },
        ),
        ([0] * 90 + list(range(5, 15)), {"below 5": 90, "at least 5": 10}),
        ([np.nan] * 12, {None: 12}),
    ],
)
def test_numbers_go_in_a_few_ranges(values, expected):
    found = groups_by(Feature("x", "numeric"), values, [YOUNG] * len(values))
    assert {group["value"]: group["n"] for group in found} == expected


def test_the_rarest_of_many_categories_are_one_group():
    feature = Feature("id", "categorical", categories=tuple(range(80)))
    found = groups_by(feature, [*range(80), 79] * 10, [YOUNG] * 810)
    assert len(found) == MAX_CATEGORIES
    assert [(g["value"], g["n"]) for g in found[-2:]] == [(79, 20), ("(31 other values)", 310)]


def test_small_groups_are_pooled_and_a_small_pool_has_no_figures():
    towns = Feature("town", "categorical", categories=("Rye", "Hull", "Ely", "Bude"))
    rye, pool = groups_by(towns, [0] * 30 + [1] * 9 + [2, 3], [YOUNG] * 41)
    assert (rye["value"], rye["pooled"]) == ("Rye", False)
    assert (pool["value"], pool["pooled"], pool["metrics"]["n"]) == ("(3 other values)", True, 11)
    _, pool = groups_by(towns, [0] * 30 + [1] * 9, [YOUNG] * 39)
    shown = {name: value for name, value in pool.items() if value is not None}
    assert shown == {"value": "(1 other value)", "pooled": True, "n": 9}


def test_many_rows_of_one_person_are_a_small_group():
    rows = code(LOANS, [YOUNG] * 60, ["bad"] * 60, [*range(40), *[40] * 20])
    by = Breakdown(LOANS.features[3], np.repeat([1.0, 0.0], [40, 20]))
    groups = evaluate(LOAN_TREE, LOANS, rows, by=by)["groups"]
    assert [(g["pooled"], g["selection"] is None) for g in groups] == [(False, False), (True, True)]


def test_a_few_outcomes_in_a_large_group_are_not_shown():
    rows = code(LOANS, [YOUNG] * 40, ["bad"] * 40)
    rows = replace(rows, labels=np.where(np.arange(40) < 21, rows.labels, -1))
    by = Breakdown(LOANS.features[3], np.repeat([0.0, 1.0], 20))
    groups = evaluate(LOAN_TREE, LOANS, rows, by=by)["groups"]
    assert [(g["positive_rate"], g["metrics"] is None) for g in groups] == [(1, False), (1, True)]


def test_a_range_quotes_nobodys_exact_value():
    incomes = np.random.default_rng(0).uniform(20_000, 90_000, 200).round(2)
    found = groups_by(Feature("income", "numeric"), incomes, [YOUNG] * 200)
    cuts = [float(group["value"].split()[-1].replace(",", "")) for group in found]
    assert [cut % 1000 for cut in cuts] == [0] * 4


def test_a_breakdown_too_large_to_resample_keeps_the_intervals_of_rates():
    rng = np.random.default_rng(0)
    _, schema, rows = labelled_case(12, weighted=False)
    rows = rows.take(np.tile(np.arange(len(rows)), 20))
    tree = count_rows(random_tree(rng, schema, 200), rows, None, None, schema.outcome)
    feature = Feature("id", "categorical", categories=tuple(range(40)))
    by = Breakdown(feature, np.arange(len(rows)) % 40.0)
    intervals = evaluate(tree, schema, rows, by=by)["groups"][0]["metrics"]["intervals"]
    assert list(intervals) == [*EVENT_RATES, *LIKELIHOOD_RATIOS]
