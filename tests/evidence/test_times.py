"""What evidence adds for times. Their metrics are in the outcomes' contract."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.intervals import World, cart, draw, schema_of
from mctree.evidence.breakdown import Breakdown
from mctree.evidence.comparison import Rival
from mctree.evidence.cross_validation import fold_problem, score_fold, summarise_folds
from mctree.evidence.evaluation import evaluate
from mctree.model.counting import count_rows
from mctree.model.outcomes.times.formulas import row_scores
from mctree.model.routing import route
from mctree.model.schema import Problem
from mctree.model.tree import Tree, TreeNode

WORLD, RNG = World(400, target="time", follow_up=2), np.random.default_rng(0)
SCHEMA, TRAIN, TEST = schema_of(WORLD), draw(WORLD, 500, RNG), draw(WORLD, 400, RNG)
TREE = cart(TRAIN, SCHEMA, 5, TEST)


def with_outcome(**changes):
    return replace(SCHEMA, outcome=replace(SCHEMA.outcome, **changes))


def kaplan_meier(rows):
    return stats.ecdf(stats.CensoredData.right_censored(rows.target, rows.events == 0)).sf


def test_the_interval_of_concordance_is_as_wide_as_the_jackknifes():
    rows = TEST.take(np.arange(150))
    values = SCHEMA.outcome.levels(TREE)[route(TREE, rows.values)]
    left_out = [
        row_scores(rows.target[k], rows.events[k] > 0, None, values[k], values[k], 1)[0]
        for k in ~np.eye(len(rows), dtype=bool)
    ]
    error = np.sqrt((len(rows) - 1) * np.var(left_out))
    interval = evaluate(TREE, SCHEMA, rows)["metrics"]["intervals"]["concordance"]
    assert np.ptp(interval) == pytest.approx(2 * 1.96 * error, rel=0.15)


def test_follow_up_that_ends_at_the_horizon_has_a_brier_score_and_a_shorter_one_has_none():
    time, event, risk = np.array([1.0, 5, 5, 5]), np.arange(4) == 0, np.full(4, 0.25)
    assert row_scores(time, event, None, risk, risk, 5) == pytest.approx((0.5, 0.25 * 0.75))
    assert np.isnan(row_scores(time, event, None, risk, risk, 6)[1])


def test_pooled_groups_have_their_own_risks_curves_and_numbers_at_risk():
    schema = with_outcome(cut_offs=(0.4,))
    scorer = schema.outcome.scorer(TREE, schema)
    figures = scorer.figures(TEST)
    panels = {panel["name"]: panel for panel in scorer.panels(figures)}
    json.dumps([figures, panels], allow_nan=False)
    ticks = [tick["value"] for tick in panels["survival"]["x"]["ticks"]]
    points, lines = figures["curves"]["test"]["calibration"], panels["survival"]["marks"][1:]
    assert [line["name"] for line in lines] == ["Group 1", "Group 2"]
    for point, line, at_risk in zip(points, lines, panels["at_risk"]["rows"], strict=True):
        train, test = (
            rows.take(np.isin(route(TREE, rows.values), point["leaf_ids"]))
            for rows in (TRAIN, TEST)
        )
        assert point["observed"] == pytest.approx(1 - kaplan_meier(test).evaluate(0.5))
        assert at_risk["cells"][1:] == [str((train.target >= tick).sum()) for tick in ticks]
        times, survival = np.transpose(line["points"][2::2])
        assert survival == pytest.approx(kaplan_meier(train).evaluate(times), abs=0.01)


def test_leaves_that_are_pooled_after_the_test_rows_are_gone_give_their_groups_risks():
    kept, schema = SCHEMA.outcome.scorer(TREE, SCHEMA).kept(TEST), with_outcome(cut_offs=(0.4,))
    scorer = schema.outcome.scorer(TREE, schema)
    late, exact = (scorer.figures(test)["curves"]["test"]["calibration"] for test in (kept, TEST))
    assert [point["group"] for point in late] == [1, 2]
    for name in "observed", "low", "high":
        assert [p[name] for p in late] == pytest.approx([p[name] for p in exact], abs=0.005)


def test_a_rival_with_another_horizon_is_read_at_this_one():
    same = evaluate(TREE, SCHEMA, TEST, against=Rival(TREE, with_outcome(horizon=1.0), TEST))
    assert [gap["value"] for gap in same["difference"].values()] == [0, 0]
    one_leaf = count_rows(Tree((TreeNode(),)), TRAIN, None, None, SCHEMA.outcome)
    plain = evaluate(TREE, SCHEMA, TEST, against=Rival(one_leaf, SCHEMA, TEST))
    assert (plain["verdict"]["metric"], plain["verdict"]["better"]) == ("concordance", "this")


def test_sooner_events_are_warned_of_and_rows_without_events_or_follow_up_give_null():
    assert not evaluate(TREE, SCHEMA, TEST)["warnings"]
    [warning] = evaluate(TREE, SCHEMA, replace(TEST, target=TEST.target / 2))["warnings"]
    assert warning["code"] == "miscalibrated" and "too low" in warning["message"]
    early = replace(TEST, target=TEST.target / 100, events=0 * TEST.events)
    found = evaluate(TREE, SCHEMA, early, by=Breakdown(SCHEMA.features[0], TEST.values[0]))
    json.dumps(found, allow_nan=False)
    assert found["metrics"]["concordance"] is found["metrics"]["brier"] is None
    assert found["calibration"]["observed"] is found["groups"][0]["observed"] is None


def test_folds_give_both_metrics():
    problem, results = Problem(SCHEMA, TRAIN), []
    for index in range(3):
        fold = fold_problem(problem, 3, 0, index)
        tree = cart(fold.train, SCHEMA, 4, fold.test)
        results.append(score_fold(problem, fold, [tree], tree, None))
    found = summarise_folds(results, SCHEMA, 3)["recommended"]["metrics"]
    assert found.keys() == {"concordance", "brier"}
    assert found["concordance"]["low"] < 0.6 < found["concordance"]["mean"] < 0.7


def test_a_leafs_small_curve_stops_before_its_last_few_rows():
    looks = SCHEMA.outcome.looks(TREE, SCHEMA)
    for leaf in TREE.leaf_ids:
        rows = TRAIN.take(route(TREE, TRAIN.values) == leaf)
        last = max(np.sort(rows.target)[-5], 0.5)
        assert (
            looks.node(leaf)["sketch"]["steps"][-1][1] >= kaplan_meier(rows).evaluate(last) - 1e-3
        )


def test_a_horizon_in_days_gives_whole_ticks():
    schema, rows = with_outcome(horizon=1825.0), replace(TRAIN, target=3000 * TRAIN.target)
    scorer = schema.outcome.scorer(cart(rows, schema, 2), schema)
    chart = scorer.panels(scorer.figures(None))[1]
    assert [tick["text"] for tick in chart["x"]["ticks"]][:3] == ["0", "1825", "3650"]
