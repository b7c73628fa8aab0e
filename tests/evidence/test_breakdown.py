from dataclasses import replace

import numpy as np
import pytest

from mctree.evidence.breakdown import MAX_CATEGORIES, Breakdown
from mctree.evidence.evaluation import evaluate
from mctree.model.counting import count_rows
from mctree.model.quality.metrics import EVENT_RATES, LIKELIHOOD_RATIOS
from mctree.model.rows import Rows
from mctree.model.schema import Feature
from tests.evidence.loans import OLD, YOUNG, rows_of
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


def seconds(*moments):
    return np.array(moments, "datetime64[s]").astype(float)


def test_a_date_gives_months_with_their_quality_and_calibration():
    by_month = [{1: (30, 10), 4: (5, 55)}, {1: (10, 10), 4: (20, 20)}]
    parts = list(map(rows_of, by_month))
    rows = Rows(np.hstack([p.values for p in parts]), np.hstack([p.labels for p in parts]))
    dates = np.repeat(seconds("2026-03-31", "2025-12-01", "2025-12-31T23:59"), [100, 30, 30])
    found = evaluate(LOAN_TREE, LOANS, rows, by=Breakdown(Feature("day", "date"), dates))
    assert [(g["value"], g["n"]) for g in found["groups"]] == [("2025-12", 60), ("2026-03", 100)]
    for group, month in zip(found["groups"], by_month[::-1], strict=True):
        alone = evaluate(LOAN_TREE, LOANS, rows_of(month))
        assert group["metrics"]["auc"] == pytest.approx(alone["metrics"]["auc"])
        assert group["predicted"] == pytest.approx(alone["calibration"]["expected"])
    assert [group["observed"] for group in found["groups"]] == [0.5, 0.35]
    table, trend = found["panels"][-2:]
    assert table["rows"][0]["cells"][3] == "50.0%"
    assert trend["marks"][-1]["points"] == [[0, 0.5], [3, 0.35]]
    assert [tick["text"] for tick in trend["x"]["ticks"]][::3] == ["2025-12", "2026-03"]


@pytest.mark.parametrize(("n_months", "a_month"), [(48, 10), (24, 2)])
def test_many_or_small_months_give_years(n_months, a_month):
    dates = seconds(*np.repeat(np.datetime64("2020-01") + np.arange(n_months), a_month))
    found = groups_by(Feature("day", "date"), dates, [YOUNG] * len(dates))
    years = [(str(2020 + year), 12 * a_month) for year in range(n_months // 12)]
    assert [(group["value"], group["n"]) for group in found] == years


def test_a_month_starts_in_the_columns_own_time_zone():
    feature = Feature("at", "date", reading={"offsets": [2]})
    [group] = groups_by(feature, seconds(*["2026-01-31T23:00"] * 10), [YOUNG] * 10)
    assert group["value"] == "2026-02"
