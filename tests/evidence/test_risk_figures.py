"""The figures that a journal or a lender asks of a risk tree, against plain calculations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from benchmarks.intervals import World, cart, draw, schema_of
from mctree.evidence.evaluation import evaluate
from mctree.model.predictor import Predictor
from mctree.model.quality.description import describe_tree
from mctree.model.routing import route
from tests.evidence.loans import rows_of
from tests.model.trees import LOAN_TREE, LOANS, stump


def case(design, bound=1):
    """A tree, its schema and test rows, and each of those rows' risk, outcome and weight."""
    world, rng = World(400, (bound,), design), np.random.default_rng(0)
    schema, train, test = schema_of(world), draw(world, 1200, rng), draw(world, 400, rng)
    tree = cart(train, schema, 8, test)
    risks = Predictor(tree, schema).probabilities(test)[:, 1]
    weights = np.ones(len(test)) if test.weights is None else test.weights
    return tree, schema, test, risks, test.labels == 1, weights


def panels(found):
    return {panel["name"]: panel for panel in found["panels"]}


@pytest.mark.parametrize("design", ["plain", "weights"])
def test_the_share_and_rate_below_are_those_of_the_rows_that_a_cut_off_passes(design):
    tree, schema, _, risks, is_event, weights = case(design)
    for leaf in describe_tree(tree, schema)["risk_table"][:-1]:
        passed = risks < leaf["probability"]
        assert leaf["test"]["share_below"] == pytest.approx(np.average(passed, weights=weights))
        rate = np.average(is_event[passed], weights=weights[passed])
        assert leaf["test"]["rate_below"] == pytest.approx(rate)


@pytest.mark.parametrize("design", ["plain", "weights"])
def test_net_benefit_counts_true_and_false_positives(design):
    tree, schema, test, risks, is_event, weights = case(design)
    points = evaluate(tree, schema, test)["curves"]["net_benefit"]
    assert [point["threshold"] for point in points] == [step / 100 for step in range(1, 100)]
    stored = describe_tree(tree, schema)["curves"]["test"]["net_benefit"]
    for point, same in zip(points, stored, strict=True):
        threshold = point["threshold"]
        gains = np.where(is_event, 1, -threshold / (1 - threshold))
        of_tree = np.average(gains * (risks >= threshold), weights=weights)
        of_all = np.average(gains, weights=weights)
        assert (point["tree"], point["treat_all"]) == pytest.approx((of_tree, of_all))
        assert same == pytest.approx(point)


def test_a_rare_event_gets_thresholds_among_its_risks():
    points = describe_tree(stump((8, 992), (2, 998)), LOANS)["curves"]["train"]["net_benefit"]
    assert (points[0]["threshold"], points[-1]["threshold"]) == (0.0001, 0.0099)


def test_the_net_benefit_of_a_time_goes_by_kaplan_meier():
    world, rng = World(400, target="time", follow_up=2), np.random.default_rng(0)
    schema, rows = schema_of(world), draw(world, 400, rng)
    tree = cart(draw(world, 500, rng), schema, 5)
    risks = schema.outcome.risks(tree)[route(tree, rows.values), 0]
    point = evaluate(tree, schema, rows)["curves"]["net_benefit"][39]
    for name, treated in ("tree", risks >= 0.4), ("treat_all", risks >= 0):
        times = stats.CensoredData.right_censored(rows.target[treated], rows.events[treated] == 0)
        risk = stats.ecdf(times).cdf.evaluate(0.5)
        assert point[name] == pytest.approx(treated.mean() * (risk - (1 - risk) * 0.4 / 0.6))


@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
def test_the_calibration_slope_is_that_of_a_logistic_regression(design):
    tree, schema, test, risks, is_event, weights = case(design)
    log_odds = np.log(risks / (1 - risks))[:, None]
    model = LogisticRegression(C=np.inf, tol=1e-10).fit(log_odds, is_event, weights)
    found = evaluate(tree, schema, test)["calibration"]
    assert found["slope"] == pytest.approx(model.coef_[0, 0], rel=1e-5)
    stored = describe_tree(tree, schema, test)["calibration"]
    assert stored["slope_interval"] == pytest.approx(found["slope_interval"])
    if design == "plain":
        inputs, fitted = np.c_[weights, log_odds], model.predict_proba(log_odds)[:, 1]
        error = np.sqrt(np.linalg.inv(inputs.T * fitted * (1 - fitted) @ inputs)[1, 1])
        ends = stats.norm.interval(0.95, found["slope"], error)
        assert found["slope_interval"] == pytest.approx(ends, rel=1e-4)


def test_copies_of_one_person_do_not_narrow_the_slopes_interval():
    tree, schema, test, *_ = case("plain")
    people = np.repeat(np.arange(len(test), dtype=np.int32), 4)
    once, copied = (
        np.ptp(evaluate(tree, schema, rows)["calibration"]["slope_interval"])
        for rows in (test, replace(test.take(people), groups=people))
    )
    assert copied == pytest.approx(once, rel=0.2)


@pytest.mark.parametrize(
    "counts", [{1: (5, 5)}, {1: (5, 0), 4: (0, 5)}, {1: (5, 0), 4: (2, 5)}, {1: (3, 0), 4: (2, 0)}]
)
def test_rows_that_give_no_finite_slope_give_null(counts):
    found = evaluate(LOAN_TREE, LOANS, rows_of(counts))["calibration"]
    assert found["slope"] is found["slope_interval"] is None


def test_likelihood_ratios_have_the_intervals_of_the_log_method():
    found = evaluate(LOAN_TREE, LOANS, rows_of({1: (44, 14), 4: (16, 126)}))["metrics"]
    for name, cells in ("lr_positive", (44, 60, 14, 140)), ("lr_negative", (16, 60, 126, 140)):
        ratio = stats.contingency.relative_risk(*cells)
        assert found[name] == pytest.approx(ratio.relative_risk)
        assert found["intervals"][name] == pytest.approx(tuple(ratio.confidence_interval()))


def test_a_perfect_sample_is_no_certainty_and_an_infinite_ratio_is_null():
    found = evaluate(LOAN_TREE, LOANS, rows_of({1: (20, 0), 4: (0, 30)}))["metrics"]
    assert found["lr_positive"] is found["intervals"]["lr_positive"] is None
    low, high = found["intervals"]["lr_negative"]
    assert low == found["lr_negative"] == 0 and 0.1 < high < 0.5


def test_other_rows_get_their_own_two_by_two_and_leaf_tables():
    shown = panels(evaluate(LOAN_TREE, LOANS, rows_of({1: (44, 14), 4: (16, 126)})))
    cells = {name: [row["cells"] for row in shown[name]["rows"]] for name in list(shown)[:4]}
    assert cells["confusion"] == [["bad", "44", "16"], ["good", "14", "126"]]
    assert cells["risk_table"][1][:5] == ["1", "76.2%", "58", "44", "75.9%"]
    assert cells["cut_offs"][1][2:] == ["71.0%", "11.3%", "73.3%", "90.0%"]
    assert shown["net_benefit"]["kind"] == "chart"


@pytest.mark.parametrize("world", [World(200, (-1, 1)), World(200, target="normal")])
def test_trees_without_an_event_get_a_leaf_table_too(world):
    rng, schema = np.random.default_rng(0), schema_of(world)
    tree, rows = cart(draw(world, 300, rng), schema, 3), draw(world, 200, rng)
    for row in panels(evaluate(tree, schema, rows))["leaves"]["rows"]:
        own = rows.take(route(tree, rows.values) == row["leaf_id"])
        n, figure = row["cells"][-3:-1]
        is_right = own.labels == tree.nodes[row["leaf_id"]].label
        mean = 100 * is_right.mean() if own.target is None else own.target.mean()
        assert (int(n), float(figure.rstrip("%"))) == pytest.approx((len(own), mean), abs=0.06)
