"""Targets that are times to an event, and the curves that a tree keeps of them."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from mctree.errors import Invalid
from mctree.model.counting import count_rows
from mctree.model.outcomes.times.curve import Curve, TimeSums
from mctree.model.storage.schemas import schema_from_stored, schema_to_stored
from mctree.model.tree import Tree, TreeNode
from mctree.tables.columns.follow_up import follow_up
from tests.tables.samples import labelled_rows, problem, read, table_of, warned

EVENT = {"event_column": "status", "event_value": 2}


def table(y, status):
    return read(table_of(x=[n % 7 for n in range(len(y))], y=y, status=status))


def test_the_named_value_is_the_event_and_no_other():
    built, notes = problem(table([0, 4, 6, 8, "", 3], [2, 1, 2.0, 3, 2, ""]), **EVENT)
    assert (built.train.target.tolist(), built.train.events.tolist()) == (
        [0, 4, 6, 8],
        [1, 0, 1, 0],
    )
    assert ([f.name for f in built.schema.features], built.schema.objective) == (["x"], "hazard")
    assert "'1', '3' count as censored" in warned(notes)["other_states", "status"]
    assert "Left out 2 rows" in warned(notes)["unlabelled_rows", "y"]
    assert schema_from_stored(schema_to_stored(built.schema), None).outcome == built.schema.outcome


@pytest.mark.parametrize(
    ("y", "options", "refusal"),
    [
        ([1, -2], EVENT, "target: .*negative in data row 2"),
        ([1, 2], {"event_column": "status"}, "event_value: "),
        ([1, 2], {"outcome": "time"}, "event_column: "),
        ([1, 2], EVENT | {"event_value": "dead"}, "event_value: .*'1', '2'"),
        ([1, 2], EVENT | {"horizon": 3}, "horizon: .*more than 2"),
        ([1, 2], {"outcome": "number", "horizon": 1}, "horizon: "),
    ],
)
def test_what_a_time_cannot_have_is_refused(y, options, refusal):
    with pytest.raises(Invalid, match=f"^{refusal}"):
        problem(table(y, [1, 2]), **options)


def test_a_cohort_that_codes_its_status_otherwise_is_refused():
    schema = problem(table([1, 2], [1, 2]), **EVENT)[0].schema
    assert labelled_rows(schema, table([1, 2], [1, 1]))[0].events.tolist() == [0, 0]
    with pytest.raises(Invalid, match="never 2, the event"):
        labelled_rows(schema, table([1, 2], [0, 1]))


@pytest.mark.parametrize(("unit", "horizon"), [(None, 2000), ("days", 1825)])
def test_the_default_horizon_is_round(unit, horizon):
    built, _ = problem(table([9, 2600, 4000], [1, 2, 2]), **EVENT, features={"y": {"unit": unit}})
    assert built.schema.outcome.horizon == horizon


def test_a_curve_ends_with_its_follow_up():
    curve = Curve.of(np.array([2.0, 4, 6, 8]), np.array([1.0, 0, 1, 0]))
    np.testing.assert_array_equal(
        curve.at(np.array([1.0, 2, 8, 10]))[:, 0], [1, 0.75, 0.375, np.nan]
    )
    assert curve.median == 6


def test_a_long_curve_is_exact_at_the_horizon_and_the_median():
    rng = np.random.default_rng(0)
    times, status = rng.exponential(5, 900).round(2), rng.integers(1, 3, 900)
    built, _ = problem(table(times, status), **EVENT, horizon=3.3)
    outcome = built.schema.outcome
    tree = count_rows(Tree((TreeNode(),)), built.train, None, None, outcome)
    whole = stats.ecdf(stats.CensoredData.right_censored(times, status == 1)).sf
    with warnings.catch_warnings(action="ignore"):  # it has no interval before the first event
        ends = whole.confidence_interval(method="log-log")
    expected = [1 - part.evaluate(3.3) for part in (whole, ends.high, ends.low)]
    assert outcome.risks(tree)[0] == pytest.approx(expected)
    [curve] = outcome.curves(tree)
    assert len(curve.times) < len(set(times)) / 2
    assert curve.rows_at(6.6) == (times >= 6.6).sum()
    assert curve.median == whole.quantiles[whole.probabilities <= 0.5][0]
    assert TimeSums.of(tree.nodes[0].train).figures[0] == 0.5
    assert outcome.levels(tree) == pytest.approx([1])
    assert replace(outcome, cut_offs=(0.1, 0.9)).groups(tree) == [2]


def test_pooled_curves_are_the_curve_of_all_their_rows():
    rng = np.random.default_rng(0)
    times, events = rng.integers(0, 20, 90).astype(float), rng.integers(0, 2, 90).astype(float)
    parts = [Curve.of(times[part::3], events[part::3]) for part in range(3)]
    np.testing.assert_allclose(Curve.pooled(parts), Curve.of(times, events))


@pytest.mark.parametrize(
    ("times", "states", "pair"),
    [
        (["age", "futime"], ["sex", "fustat"], ("futime", "fustat")),
        (["pfs_months", "OS_MONTHS"], ["OS_STATUS"], ("OS_MONTHS", "OS_STATUS")),
        (["duration"], ["marital_status"], None),
        (["years_employed"], ["status"], None),
    ],
)
def test_an_obvious_time_and_status_are_suggested(times, states, pair):
    columns = dict.fromkeys(times, range(5, 17)) | dict.fromkeys(states, (0, 1) * 6)
    found = follow_up(read(table_of(**columns)).describe())
    assert (found and (found["target"], found["event_column"])) == pair


def test_a_status_that_is_predicted_from_its_time_is_pointed_out():
    followed = read(table_of(x=[1, 2, 3] * 4, time=range(5, 17), status=[1, 2] * 6))
    noted = "looks_like_time", "time"
    assert noted in warned(problem(followed, target="status")[1])
    assert noted not in warned(problem(followed, target="status", ignore=["time"])[1])
    assert noted not in warned(problem(followed, target="time", **EVENT)[1])
