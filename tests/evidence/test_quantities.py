"""What evidence adds for numbers and counts. Their metrics are in the outcomes' contract."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from mctree.errors import Invalid
from mctree.evidence.breakdown import Breakdown
from mctree.evidence.comparison import Rival
from mctree.evidence.cross_validation import fold_problem, score_fold, summarise_folds
from mctree.evidence.evaluation import evaluate
from mctree.evidence.traffic import summarise_traffic
from mctree.model.counting import count_rows
from mctree.model.quality.description import describe_tree
from mctree.model.quality.metrics import FAMILIES, METRICS
from mctree.model.routing import route
from mctree.model.tree import Tree, TreeNode
from tests.support.outcomes import claims, houses

ONE_LEAF = Tree((TreeNode(),))
both = pytest.mark.parametrize("example", [houses(), claims()], ids=["number", "count"])


def parts(example):
    problem = example.problem()
    return example.tree(), problem.schema, problem.train, problem.test


def recounted(tree, schema, train, test):
    return count_rows(tree, train, None, test, schema.outcome)


def codes(found):
    return {warning["code"] for warning in found["warnings"]}


@both
def test_a_description_has_its_own_metrics_and_what_is_kept_gives_it_again(example):
    tree, schema, _, test = parts(example)
    described = describe_tree(tree, schema, test)
    metrics, own = described["metrics"]["test"], FAMILIES[schema.outcome.kind].metrics.keys()
    assert metrics.keys() & METRICS.keys() == own == metrics["intervals"].keys()
    assert all(low < metrics[name] < high for name, (low, high) in metrics["intervals"].items())
    kept = schema.outcome.scorer(tree, schema).kept(test)
    assert describe_tree(tree, schema, kept) == json.loads(json.dumps(described, allow_nan=False))


def test_the_interval_of_a_mean_error_is_the_textbooks():
    tree, schema, _, _ = parts(houses())
    rows = houses(4000, seed=1).rows()
    errors = np.abs(rows.target - schema.outcome.levels(tree)[route(tree, rows.values)])
    low, high = evaluate(tree, schema, rows)["metrics"]["intervals"]["mae"]
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(errors), rel=0.15)


@both
def test_copies_of_a_person_narrow_no_interval(example):
    tree, schema, _, test = parts(example)
    people = np.repeat(np.arange(len(test), dtype=np.int32), 9)
    once, often = (
        evaluate(tree, schema, rows)["metrics"]["intervals"]
        for rows in (test, replace(test.take(people), groups=people))
    )
    for name, ends in once.items():
        assert np.ptp(often[name]) == pytest.approx(np.ptp(ends), rel=0.1)


@both
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_another_unit_changes_no_share_and_no_verdict(example, unit):
    tree, schema, train, test = parts(example)
    found = []
    for factor in (1, unit):
        learned, new = (replace(rows, target=rows.target * factor) for rows in (train, test))
        ours, plain = (recounted(shape, schema, learned, new) for shape in (tree, ONE_LEAF))
        found.append(evaluate(ours, schema, new, against=Rival(plain, schema, new)))
    name = found[0]["verdict"]["metric"]
    assert found[1]["metrics"][name] == pytest.approx(found[0]["metrics"][name], abs=0.02)
    assert found[0]["verdict"]["by_metric"] == found[1]["verdict"]["by_metric"]
    assert found[0]["verdict"]["better"] == "this"


def test_a_large_offset_costs_no_precision():
    tree, schema, train, test = parts(houses())
    far = [replace(rows, target=rows.target + 1e14) for rows in (train, test)]
    found = describe_tree(recounted(tree, schema, *far), schema, far[1])["metrics"]["test"]
    assert found["r2"] == pytest.approx(describe_tree(tree, schema)["metrics"]["test"]["r2"], 1e-4)


@both
def test_rows_that_are_all_alike_have_no_share_explained(example):
    tree, schema, train, test = parts(example)
    alike = replace(test, target=np.zeros(len(test)))
    described = describe_tree(recounted(tree, schema, train, alike), schema, alike)
    metrics, name = described["metrics"]["test"], described["main_metric"]
    assert metrics[name] is metrics["intervals"][name] is None
    json.dumps([described, evaluate(tree, schema, alike)], allow_nan=False)


def test_the_tariff_adds_up_the_rows_of_each_leaf():
    tree, schema, train, test = parts(claims())
    tariff = describe_tree(tree, schema, test)["tariff"]
    assert [leaf["leaf_id"] for leaf in tariff] == [4, 3, 1]
    for leaf in tariff:
        own = test.take(route(tree, test.values) == leaf["leaf_id"])
        exposure, amount, shown = own.exposure.sum(), own.target.sum(), leaf["test"]
        expected = exposure * leaf["rate"]
        figures = [shown[k] for k in ("exposure", "amount", "expected", "actual_over_expected")]
        assert figures == pytest.approx([exposure, amount, expected, amount / expected])
        poisson = stats.gamma.ppf([0.025, 0.975], amount + 0.5) / expected
        assert [shown["low"], shown["high"]] == pytest.approx(poisson, rel=0.15)
        overall = train.target.sum() / train.exposure.sum()
        assert leaf["relativity"] == pytest.approx(leaf["rate"] / overall)


def test_claims_that_come_in_fours_are_no_surer_than_single_ones():
    tree, schema, train, test = parts(claims())
    fours = [replace(rows, target=4 * rows.target) for rows in (train, test)]
    single, bunched = (
        describe_tree(recounted(tree, schema, *sets), schema, sets[1])["tariff"][0]["test"]
        for sets in ((train, test), fours)
    )
    assert bunched["high"] - bunched["low"] == pytest.approx(single["high"] - single["low"], 0.1)


@both
def test_a_few_test_rows_show_no_value(example):
    tree, schema, train, test = parts(example)
    leaves = route(tree, test.values)
    few = test.take(np.append(np.flatnonzero(leaves != 4), np.argmax(leaves == 4)))
    few.target[-1] = 777_777
    described = describe_tree(recounted(tree, schema, train, few), schema, few)
    [row] = [row for row in described["panels"][0]["rows"] if row["leaf_id"] == 4]
    assert "–" in row["cells"]
    assert min(point["n"] for point in described["curves"]["test"]["calibration"]) >= 10
    assert not any(text in json.dumps(described["panels"][0]) for text in ("777,", "778,"))


@both
def test_higher_outcomes_and_other_people_are_warned_of(example):
    tree, schema, _, test = parts(example)
    assert not codes(evaluate(tree, schema, test))
    higher = evaluate(tree, schema, replace(test, target=2 * test.target))
    assert codes(higher) == {"miscalibrated"}
    assert "too low" in higher["warnings"][0]["message"]
    [shift] = summarise_traffic(tree, schema, {"2026-01-01": {1: 10, 3: 20, 4: 200}})["warnings"]
    assert "went from" in shift["message"]


@both
def test_subgroups_show_predicted_and_observed_also_without_outcomes(example):
    tree, schema, _, test = parts(example)
    by = Breakdown(schema.features[1], test.values[1])
    east = evaluate(tree, schema, test, by=by)["groups"][0]
    own = test.take(test.values[1] == 0)
    base = len(own) if own.exposure is None else own.exposure.sum()
    assert east["observed"] == pytest.approx(own.target.sum() / base)
    assert east["observed_interval"][0] < east["observed"] < east["observed_interval"][1]
    unknown = replace(test, labels=test.labels - 1, target=test.target * np.nan)
    found = evaluate(tree, schema, unknown, by=by)
    assert found["metrics"] is found["groups"][0]["observed"] is None
    assert found["groups"][0]["predicted"] == pytest.approx(east["predicted"], rel=0.2)


def test_a_rival_of_another_kind_or_exposure_is_refused():
    tree, schema, _, test = parts(claims())
    by_row = replace(schema, outcome=replace(schema.outcome, exposure_column=None))
    for rival, words in (
        (parts(houses())[:2], "a number, not a count"),
        ((tree, by_row), "by row"),
    ):
        with pytest.raises(Invalid, match=words):
            evaluate(tree, schema, test, against=Rival(*rival, test))


@both
def test_folds_may_explain_less_than_nothing_and_like_trees_agree(example):
    problem, results = example.problem(), []
    for index in range(4):
        fold = fold_problem(problem, 4, 0, index)
        plain, true = (
            recounted(shape, fold.schema, fold.train, fold.test)
            for shape in (ONE_LEAF, example.tree())
        )
        results.append(score_fold(problem, fold, [plain, true], true, plain))
    summary = summarise_folds(results, problem.schema, 4)
    name = FAMILIES[problem.schema.outcome.kind].usual[0]
    plain, true = (summary[which]["metrics"][name] for which in ("baseline", "recommended"))
    assert plain["low"] < plain["mean"] < 0 < true["low"] < true["mean"] < true["high"]
    assert 0.95 < summary["stability"]["agreement"] < 1


def test_a_fold_that_would_learn_from_no_event_is_refused():
    problem = claims().problem()
    one_event = replace(problem.train, target=np.eye(len(problem.train))[0])
    with pytest.raises(Invalid, match=r"fold . have no amount above 0"):
        [fold_problem(replace(problem, train=one_event), 2, 0, index) for index in range(2)]
