"""What trees of numbers, counts and times answer, and how they say it."""

import csv
import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest

from mctree.errors import Invalid
from mctree.model.counting import count_rows
from mctree.model.export import export
from mctree.model.outcomes.counts.outcome import Count
from mctree.model.outcomes.numbers.outcome import Number
from mctree.model.outcomes.quantities.amounts import Amounts, last_place
from mctree.model.outcomes.times.outcome import Time
from mctree.model.predictor import Predictor
from mctree.model.rows import Rows
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Tree, TreeNode
from mctree.tables import Binder, csv_answer
from tests.model.trees import QUANTITIES, code, random_case, with_features, with_quantity
from tests.support.outcomes import claims, houses
from tests.tables.samples import LIMITS

HOUSES, CLAIMS = houses(), claims()


def predicted(example, record, exposure=None, **options):
    schema = example.problem().schema
    rows = replace(code(schema, [record]), exposure=exposure and np.array([exposure]))
    return Predictor(example.tree(), schema).predict(rows, **options)[0]


def test_a_number_is_explained_in_its_unit_with_effects_that_add_up():
    example = replace(HOUSES, outcome=Number(label="sale price", unit="$"))
    answer = predicted(example, {"area": 120, "region": "east"}, counterfactuals=True)
    assert list(answer) == ["value", "low", "high", "leaf_id", "warnings", "explanation"]
    assert answer["explanation"]["text"] == (
        "Predicted sale price: about $253,000 (most lie between $213,000 and $290,000) because "
        'region is "east" (either "east" or "north"; takes off $81,000), although area is 120 '
        "(at least 100; adds $61,000). The effects start from the average of $273,000. "
        "There were 93 training rows like this one."
    )
    assert [way["text"] for way in answer["explanation"]["counterfactuals"]] == [
        "If area were 99 instead of 120, the prediction would fall to about $150,000.",
        'If region were "south" or "west" instead of "east", the prediction would rise to about '
        "$403,000.",
    ]
    assert Predictor(example.tree(), example.problem().schema).reason_codes(3) == ["region"]


def test_a_count_has_its_relativity_and_with_an_exposure_what_to_expect():
    record, train = {"power": 150, "region": "west"}, CLAIMS.problem().train
    answer = predicted(CLAIMS, record, exposure=0.5)
    overall = train.target.sum() / train.exposure.sum()
    assert answer["relativity"] == pytest.approx(answer["value"] / overall)
    assert answer["expected"] == answer["value"] / 2
    assert answer["explanation"]["text"].startswith(
        "Predicted claims: about 1.37 per unit of exposure (95% interval 1.21 to 1.53; 2.1 times "
        "the overall rate) because"
    )
    for lacking in None, math.nan:
        assert "expected" not in predicted(CLAIMS, record, exposure=lacking)


def test_each_row_of_a_long_answer_has_its_own_expectation():
    rows = CLAIMS.rows()
    rows = replace(rows, exposure=np.where(np.arange(len(rows)) % 3, rows.exposure, np.nan))
    pieces = list(Predictor(CLAIMS.tree(), CLAIMS.problem().schema).pieces(rows))
    assert len(pieces) > 1
    found = [p.get("expected", math.nan) / p["value"] for piece in pieces for p in piece]
    np.testing.assert_allclose(found, rows.exposure)


@pytest.mark.parametrize("seed", range(0, 24, 2))
def test_effects_lead_to_the_value_and_every_counterfactual_gives_what_it_says(seed):
    tree, schema, records = random_case(seed, n_records=120)
    tree, schema = with_quantity(
        np.random.default_rng(seed), tree, schema, records, QUANTITIES[seed % 3]
    )
    predictor, values = Predictor(tree, schema), schema.outcome.levels(tree)
    answers = predictor.predict(code(schema, records[:25]), counterfactuals=True)
    json.dumps([answers, schema.outcome.looks(tree, schema).to_json()], allow_nan=False)
    for record, answer in zip(records, answers, strict=False):
        bounded = answer.get("risk", answer["value"])
        assert bounded is None or answer["low"] <= bounded <= answer["high"]
        effects = sum(reason["contribution"] for reason in answer["explanation"]["reasons"])
        assert values[0] + effects == pytest.approx(answer["value"], abs=1e-9 * abs(values).max())
        for way in answer["explanation"]["counterfactuals"]:
            changed = record | {change["feature"]: change["to"] for change in way["changes"]}
            assert predictor.output("value", code(schema, [changed])) == way["value"]
            assert (way["value"] > answer["value"]) == (way["direction"] == "higher")


def counted(shape, columns, outcome, target, exposure=None):
    features = tuple(Feature(name, "numeric", low=0, high=1, whole=True) for name in columns)
    labels = np.zeros(len(target), np.int32)
    rows = Rows(np.array(list(columns.values()), float), labels, target=target, exposure=exposure)
    return count_rows(Tree(shape), rows, None, None, outcome), Schema("y", outcome, features)


def split(feature, yes, no):
    return TreeNode(test=SplitTest(feature, "<", True, 0.5), yes=yes, no=no)


STUMP = (split(0, 1, 2), TreeNode(), TreeNode())


def explained(tree, schema, record):
    [answer] = Predictor(tree, schema).predict(code(schema, [record]), counterfactuals=True)
    return answer["explanation"]


def followed(horizon, **fields):
    """Where x is 0, times are 2, 4+, 6 and 8+, ten of each. Elsewhere all die, at 1, 1, 2 and 3."""
    times, events, x = np.repeat(
        [[2, 4, 6, 8, 1, 1, 2, 3], [1, 0, 1, 0] + [1] * 4, [0] * 4 + [1] * 4], 10, 1
    )
    rows = Rows(1.0 * x[None], np.zeros(80, np.int32), target=1.0 * times, events=1.0 * events)
    outcome = Time(event_column="status", event_value="dead", horizon=horizon, **fields)
    schema = Schema("y", outcome, (Feature("x", "numeric", low=0, high=1, whole=True),))
    return count_rows(Tree(STUMP), rows, None, None, outcome), schema


def test_a_time_is_explained_by_its_risk_against_the_average():
    tree, schema = followed(5, unit="years", cut_offs=(0.5,))
    [answer] = Predictor(tree, schema).predict(code(schema, [{"x": 0}]), counterfactuals=True)
    assert (answer["risk"], answer["median"], answer["group"]) == (0.25, 6, 1)
    assert answer["explanation"]["text"] == (
        "Predicted risk of status = dead within 5 years: 25% (95% interval 14% to 41%), against an "
        "average of 62%. This is prognostic group 1 of 2. The hazard ratio is about 0.50 because x "
        "is 0 (takes off 0.50). The effects start from the average hazard ratio of 1. "
        "There were 40 training rows like this one. 20 had the event during follow-up, and the "
        "median time to it is about 6 years."
    )
    [way] = answer["explanation"]["counterfactuals"]
    assert (way["risk"], way["direction"]) == (1, "higher")
    curve = json.loads(export(tree, schema, "json").content)["root"]["yes"]["curve"]
    steps = [(step["time"], step["survival"], step["at_risk"]) for step in curve]
    assert steps == [(2, 0.75, 40), (4, 0.75, 30), (6, 0.375, 20), (8, 0.375, 10)]
    sketch = schema.outcome.looks(tree, schema).node(1)["sketch"]
    assert sketch["steps"] == [[0, 1], [0.25, 0.75], [0.75, 0.375], [1, 0.375]]
    assert export(tree, schema, "svg").content.count('stroke-width="1.6"') == tree.n_leaves


def test_a_risk_beyond_follow_up_is_unknown_in_json_in_csv_and_in_words():
    tree, schema = followed(10, cut_offs=(0.5,))
    predictor, bound = Predictor(tree, schema), Binder(schema).records([{"x": 0}], LIMITS)
    [answer] = predictor.predict(bound.rows)
    table = b"".join(csv_answer(bound, predictor, schema, tree_id="t", model=None)).decode()
    [row] = csv.DictReader(table.splitlines())
    assert {(answer[name], row[name]) for name in ("risk", "low", "high", "group")} == {(None, "")}
    assert row["explanation"].startswith("The risk of status = dead by y 10 is unknown")
    assert "within 10 months" in explained(tree, replace(schema, target="Months"), {"x": 0})["text"]
    assert json.loads(export(tree, schema, "json").content)["horizon"] == 10


def test_a_known_risk_is_not_set_against_an_unknown_average():
    text = explained(*followed(10), {"x": 1})["text"]
    assert text.startswith(
        "Predicted risk of status = dead by y 10: 100% (95% interval 91% to 100%). The hazard"
    )


@pytest.mark.parametrize("outcome", [Number(), Count()], ids=lambda outcome: outcome.kind)
@pytest.mark.parametrize(
    ("n_rows", "gain", "monotone", "directions"),
    [
        (2000, 5, None, ["higher"]),
        (2000, 5, "decreasing", []),
        (20_000, 0.5, None, []),  # sure, but slight
        (10, 2, None, []),  # within chance
    ],
)
def test_a_counterfactual_is_clear_and_keeps_to_a_direction(
    outcome, n_rows, gain, monotone, directions
):
    x = np.arange(n_rows) % 2
    target = 2 + 4.0 * (np.arange(n_rows) % 5) + gain * x
    tree, schema = counted(STUMP, {"x": x}, outcome, target)
    explanation = explained(tree, with_features(schema, x={"monotone": monotone}), {"x": 0})
    assert [way["direction"] for way in explanation["counterfactuals"]] == directions
    assert ("gives a clearly lower or higher" in explanation["text"]) == (not directions)


def test_no_effect_runs_against_a_stated_direction():
    """A large `area` adds 10, but those houses are mostly where `z` takes off 100."""
    area, z = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [10, 90, 90, 10], axis=1)
    leaf = TreeNode()
    shape = (split(0, 1, 4), split(1, 2, 3), leaf, leaf, split(1, 5, 6), leaf, leaf)
    tree, schema = counted(shape, {"area": area, "z": z}, Number(), 10.0 * area + 100 * z)

    def effects(schema):
        reasons = explained(tree, schema, {"area": 1, "z": 1})["reasons"]
        return {reason["feature"]: round(reason["contribution"]) for reason in reasons}

    assert effects(schema) == {"z": 90, "area": -35}
    assert effects(with_features(schema, area={"monotone": "increasing"})) == {"z": 55}


@pytest.mark.parametrize(
    ("shape", "size"), [(1e9, 1), (0.3, 1), (0.3, 1e-4), (0.3, 2500)], ids=str
)  # a small shape is a large dispersion
def test_a_rates_interval_covers_the_truth_however_dispersed_and_in_any_unit(shape, size):
    rng, x, rates = np.random.default_rng(0), np.arange(600) % 2, np.array([0.3, 2.0])
    covered = []
    for _ in range(150):
        exposure = rng.uniform(0.5, 1.5, len(x))
        events = rng.poisson(rates[x] * exposure * rng.gamma(shape, 1 / shape, len(x)))
        tree, _ = counted(STUMP, {"x": x}, Count(), events * float(size), exposure)
        low, high = Count().bounds(tree)[1:].T
        covered += list((low < rates * size) & (rates * size < high))
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize(
    ("amount", "low", "high", "unit", "percent", "text"),
    [
        (212_345.6, 165_000, 270_000, "$", False, "$212,000"),
        (-212_345.6, -270_000, 0, "€", False, "-€210,000"),
        (1995.34, 1985, 2010, None, False, "1,995"),
        (4.2718, 1, 9, "days", False, "4.3 days"),
        (0.12345, 0.05, 0.2, None, True, "12.3%"),
        (-0.004, -10, 10, "°C", False, "0°C"),
        (0.1003, 0.08, 0.12, None, False, "0.100"),
        (0.1 + 0.2, 0.3, 0.3, None, False, "0.3"),
        (1.2345e-30, 1e-30, 2e-30, None, False, "1.23e-30"),
    ],
)
def test_an_amount_has_no_more_digits_than_its_range_allows(amount, low, high, unit, percent, text):
    assert Amounts(unit, percent).text(amount, last_place(low, high)) == text


@pytest.mark.parametrize("example", [HOUSES, CLAIMS], ids=["number", "count"])
def test_what_needs_classes_is_refused_by_name(example):
    tree, schema = example.tree(), example.problem().schema
    asked = {
        "reasons_for": lambda: Predictor(tree, schema).pieces(example.rows(), reasons_for=1),
        "class": lambda: export(tree, schema, "sql", class_=1),
        "output": lambda: export(tree, schema, "sql", output="probability"),
    }
    for option, ask in asked.items():
        with pytest.raises(Invalid, match=option) as refusal:
            ask()
        assert schema.outcome.kind in str(refusal.value)


def test_the_figure_shows_each_leafs_spread_on_one_scale():
    tree, schema = HOUSES.tree(), HOUSES.problem().schema
    looks, bounds = schema.outcome.looks(tree, schema), schema.outcome.bounds(tree)
    bars = [[part["start"], part["end"]] for i in range(5) for part in looks.node(i)["bar"]]
    np.testing.assert_allclose(bars, (bounds - bounds.min()) / np.ptp(bounds))
    picture = export(tree, schema, "svg").content
    assert len(set(re.findall(r'width="([\d.]+)" height="5.0" fill="#e4e7eb"', picture))) == 1
    words = re.findall(r"<text[^>]*>([^<]*)", picture)
    assert {"most 125,000 to 179,000", "Leaf 1 → 150,000"} <= set(words)
