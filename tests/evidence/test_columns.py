"""Each tested column against training, by a profile that points to nobody."""

import json
from dataclasses import replace

import numpy as np
import pytest

from mctree.evidence.evaluation import evaluate
from mctree.model.common import with_common_categories
from mctree.model.disclosure import disclosed
from mctree.model.profiles import with_profiles
from mctree.model.rows import Rows, relative_weights
from mctree.model.schema import Feature, Problem
from mctree.model.storage.schemas import schema_from_stored, schema_to_stored
from tests.model.trees import LOAN_TREE, LOANS, with_features

JOBS = ("manager", "clerk", "astronaut", "driver")
SCHEMA = with_features(LOANS, job={"categories": JOBS})


def applicants(n_rows, seed, gaps=0.03):
    rng = np.random.default_rng(seed)
    debt = np.where(rng.random(n_rows) < gaps, np.nan, rng.uniform(0, 0.95, n_rows))
    job = np.r_[2, rng.choice([0, 1, 3], n_rows - 1)]
    return Rows(np.array([rng.integers(18, 76, n_rows), job, debt, rng.integers(2, size=n_rows)]))


def profiled(train, schema=SCHEMA, test=None):
    return with_profiles(with_common_categories(Problem(schema, train, test))).schema


def shifted(found):
    return [w["column"] for w in found["warnings"] if w["code"] == "column_shift"]


def cells(found, name):
    [panel] = (panel for panel in found["panels"] if panel["name"] == name)
    return {row["cells"][0]: row["cells"][1:] for row in panel["rows"]}


TRAIN, TEST = applicants(1000, 0), applicants(200, 1)
PROFILED = profiled(TRAIN, test=TEST)


def test_gaps_that_rise_from_3_to_61_percent_are_warned_of():
    rows = applicants(500, 2, gaps=0.61)
    found = evaluate(LOAN_TREE, PROFILED, rows)
    assert [column["name"] for column in found["columns"]] == ["age", "job", "debt"]
    assert shifted(found) == ["debt"]
    edges = [-np.inf, *PROFILED.features[2].profile.cuts, np.inf]
    before, now = (
        np.r_[np.histogram(debt[~np.isnan(debt)], edges)[0], np.isnan(debt).sum()] / len(debt)
        for debt in (TRAIN.values[2], rows.values[2])
    )
    assert before[:-1] == pytest.approx([0.097] * 10, abs=0.015)
    psi = ((now - before) * np.log(now / before)).sum()
    expected = {"psi": psi, "missing": now[-1], "train_missing": before[-1]}
    assert found["columns"][2] == pytest.approx({"name": "debt", "shifted": True, **expected})
    assert f"It is missing in {now[-1]:.0%} of these rows" in str(found["warnings"])


def test_a_shift_that_stays_within_the_leaves_is_seen():
    rows = applicants(500, 3)
    rows.values[0, rows.values[0] < 42] = 20
    rows.values[1, rows.values[1] == 0] = 3
    found = evaluate(LOAN_TREE, PROFILED, rows)
    assert shifted(found) == ["age", "job"]
    assert found["psi"] == evaluate(LOAN_TREE, PROFILED, applicants(500, 3))["psi"]


def test_small_samples_like_the_training_rows_seldom_warn():
    samples = (applicants(40, seed) for seed in range(10, 110))
    assert sum(bool(shifted(evaluate(LOAN_TREE, PROFILED, rows))) for rows in samples) <= 3


def test_rows_may_resemble_the_training_rows_or_their_weights():
    is_young = TRAIN.values[0] < 30
    schema = profiled(replace(TRAIN, weights=relative_weights(np.where(is_young, 6.0, 1))))
    like_the_weights = TRAIN.take(np.repeat(np.arange(1000), np.where(is_young, 6, 1)))
    for rows in TRAIN, like_the_weights:
        assert evaluate(LOAN_TREE, schema, rows)["columns"][0]["psi"] == pytest.approx(0)


def test_a_published_schema_gives_the_same_figures_and_no_rare_value():
    tree, schema = disclosed(LOAN_TREE, PROFILED)
    stored = json.dumps(schema_to_stored(schema), allow_nan=False)
    assert "astronaut" not in stored and schema.features[3].profile is None
    rows = applicants(300, 4)
    values = rows.values.copy()
    values[1] = np.array([0, 1, 3, 2])[values[1].astype(int)]
    recoded = replace(rows, values=values, unseen={1: ("astronaut",)})
    found = evaluate(tree, schema_from_stored(json.loads(stored), None), recoded)
    whole = evaluate(LOAN_TREE, PROFILED, rows)
    assert (found["columns"], found["panels"]) == (whole["columns"], whole["panels"])


@pytest.mark.parametrize("seed", range(30))
def test_every_bin_holds_ten_people_and_ends_at_nobodys_value(seed):
    rng = np.random.default_rng(seed)
    n_rows, scale = int(rng.choice([5, 25, 60, 400])), rng.choice([1e-300, 1, 1e4, 1e305])
    values = scale * rng.lognormal(size=n_rows) * rng.choice([0, 1, 1, -1], n_rows)
    groups = rng.integers(n_rows // 2, size=n_rows, dtype=np.int32)
    schema = replace(LOANS, features=(Feature("x", "numeric"),))
    profile = profiled(Rows(values[None], groups=groups), schema).features[0].profile
    assert not (set(values) - {0}) & {*profile.cuts, *profile.train.quartiles}
    bins = np.digitize(values, profile.cuts)
    assert profile.train.counts == (*np.bincount(bins), 0)
    if profile.cuts:
        assert min(len(set(groups[bins == place])) for place in set(bins)) >= 10
    assert bool(profile.train.quartiles) == (len(set(groups)) >= 20)


def test_the_table_of_cohorts_has_medians_categories_and_gaps():
    rows = applicants(301, 5, gaps=0.5)
    table = cells(evaluate(LOAN_TREE, PROFILED, rows), "cohorts")
    assert table["Rows"] == ["1,000", "200", "301"]
    for place, own in enumerate((TRAIN, TEST, rows)):
        low, median, high = np.percentile(own.values[0], [25, 50, 75]).round()
        assert table["age: median (quartiles)"][place] == f"{median:.0f} ({low:.0f}–{high:.0f})"
        for name, chosen in (
            ("debt: missing", np.isnan(own.values[2])),
            ("job: clerk", own.values[1] == 1),
        ):
            assert table[name][place] == f"{chosen.sum()} ({chosen.mean():.1%})"
    assert "astronaut" not in str(table)
    assert len(cells(evaluate(LOAN_TREE, PROFILED, applicants(9, 6)), "cohorts")["Rows"]) == 2


def test_a_tree_of_an_earlier_release_gives_what_it_can_and_says_so():
    rows = applicants(500, 2, gaps=0.61)
    found = evaluate(LOAN_TREE, SCHEMA, rows)
    known = [(c["psi"], c["train_missing"], c["missing"]) for c in found["columns"]]
    assert known == [(None, 0, 0), (None, 0, 0), (None, None, np.isnan(rows.values[2]).mean())]
    assert "Train it again" in found["panels"][-1]["note"]
