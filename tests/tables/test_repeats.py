"""People, copies and counts: rows that repeat must not flatter a figure."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from mctree.errors import Invalid, OverLimit
from mctree.evidence.cross_validation import fold_problem
from mctree.model.quality.splitting import validation_rows
from mctree.problems import build_problem, settle_job
from mctree.settled import Split
from mctree.tables import read_frame
from mctree.tables.training.settling import for_folds
from tests.tables.samples import LIMITS, job, problem, warned

SEEDS = range(3)


def table_of(frame):
    return read_frame(frame.drop(columns="y"), frame["y"], target="y")


def noise(rng, n=600, columns="measured"):
    """Labels that nothing predicts."""
    cells = {
        "measured": lambda: rng.normal(size=(n, 4)).round(3),
        "graded": lambda: rng.integers(0, 5, (n, 8)),
        "binary": lambda: rng.integers(0, 2, (n, 20)),
    }[columns]()
    return pd.DataFrame(cells).add_prefix("x").assign(y=(rng.random(n) < 0.25).astype(int))


def visits(frame, rng):
    rows = frame.assign(patient_id=frame.index + 100).sample(frac=4, replace=True, random_state=rng)
    return rows.assign(x0=rows["x0"] + rng.normal(0, 0.01, len(rows)))


REPEATS = {
    "visits": visits,
    "twice": lambda frame, _: pd.concat([frame] * 2),
    "numbered": lambda frame, _: pd.concat([frame] * 3).assign(id=range(3 * len(frame))),
    "resampled": lambda frame, rng: frame.sample(frac=2, replace=True, random_state=rng),
    "some": lambda frame, _: pd.concat([frame, frame[:200]]),
    "oversampled": lambda frame, rng: pd.concat(
        [frame, frame[frame["y"] == 1].sample(frac=2, replace=True, random_state=rng)]
    ),
    "visits twice": lambda frame, rng: pd.concat([visits(frame, rng)] * 2),
}


def auc_by_memory(train, test):
    """The score of a learner that only remembers, and so gains most from a leak."""
    nearest = KNeighborsClassifier(1, algorithm="brute").fit(train.values.T, train.labels)
    return roc_auc_score(test.labels, nearest.predict(test.values.T))


def aucs_of_every_split(frame, seed, **options):
    built, _ = problem(table_of(frame), test_fraction=0.3, seed=seed, **options)
    fold, inner = fold_problem(built, 2, seed, 0), validation_rows(built.train, 0.5, seed)
    return [
        auc_by_memory(built.train, built.test),
        auc_by_memory(fold.train, fold.test),
        auc_by_memory(built.train.take(~inner), built.train.take(inner)),
    ]


@pytest.mark.parametrize("columns", ["measured", "graded", "binary"])
@pytest.mark.parametrize("repeat", REPEATS)
def test_noise_scores_at_chance_however_its_rows_repeat(repeat, columns):
    rngs = map(np.random.default_rng, SEEDS)
    frames = [REPEATS[repeat](noise(rng, columns=columns), rng) for rng in rngs]
    aucs = [aucs_of_every_split(frame, seed) for seed, frame in enumerate(frames)]
    np.testing.assert_allclose(np.mean(aucs, axis=0), 0.5, atol=0.07)
    assert aucs_of_every_split(frames[0], 0, group_column=False)[0] > 0.6


@pytest.mark.parametrize("n", [100, 1000, 5000])
@pytest.mark.parametrize(
    "shares",
    [
        [[0.5, 0.5]] * 3,
        [[0.25] * 4, [0.8, 0.2], [0.95, 0.05]],
        [[0.2] * 5] * 5,
        [[0.9, 0.1]] * 12,
        [[1 / 60] * 60, [0.5, 0.5], [0.7, 0.2, 0.1]],
    ],
)
def test_discrete_columns_repeat_honestly(shares, n):
    for rng in map(np.random.default_rng, SEEDS):
        cells = {f"x{i}": rng.choice(len(p), n, p=p) for i, p in enumerate(shares)}
        frame = pd.DataFrame(cells).assign(y=(rng.random(n) < 0.2 + 0.3 * (cells["x0"] > 0)) * 1)
        settled = settle_job(table_of(frame), job(test_fraction=0.2), LIMITS)
        assert (settled.split.train_groups, settled.warnings) == (None, [])


def test_the_one_repeating_identifier_is_the_group_and_two_are_asked_about():
    frame = visits(noise(rng := np.random.default_rng(0)), rng)
    assert settle_job(table_of(frame), job(), LIMITS).options.group_column == "patient_id"
    two = table_of(frame.assign(household_id=frame["patient_id"] // 2))
    with pytest.raises(Invalid, match=r"group_column: .*'patient_id', 'household_id'.*false"):
        settle_job(two, job(), LIMITS)
    assert problem(two, group_column=False)[0].train.groups is None


def test_an_identifier_is_the_group_even_where_few_people_come_twice():
    def group_column(ids):
        table = table_of(noise(np.random.default_rng(0)).assign(patient_id=ids))
        return settle_job(table, job(), LIMITS).options.group_column

    assert group_column(np.r_[1000:1580, 1000:1020]) == "patient_id"
    assert group_column(np.r_[1000:1600]) is None


def test_a_test_dataset_loses_the_people_that_training_has():
    frame = visits(noise(rng := np.random.default_rng(0)), rng)
    train, test = frame[:1200], frame[1200:]
    is_new = ~test["patient_id"].isin(train["patient_id"])
    built, warnings = problem(table_of(train), table_of(test))
    np.testing.assert_array_equal(built.test.values[0], test["x0"][is_new])
    assert f"{(~is_new).sum():,} of the" in warned(warnings)["shared_groups", "patient_id"]
    assert len(problem(table_of(train), table_of(test), group_column=False)[0].test) == 1200
    with pytest.raises(Invalid, match=r"test_dataset_id: .*none is left"):
        problem(table_of(train), table_of(test[~is_new]))


@pytest.mark.parametrize("n_train", [300, 20_000])
def test_a_test_dataset_loses_its_copies_of_training_rows(n_train):
    frame = noise(np.random.default_rng(0), n_train + 70)
    built, _ = problem(table_of(frame[:n_train]), table_of(frame[-100:]))
    np.testing.assert_array_equal(built.test.values[0], frame["x0"][-70:])


CELLS = pd.DataFrame(
    {"grade": list("AABBCC"), "y": ["bad", "good"] * 3, "loans": [4, 496, 12, 288, 24, 176]}
)


def test_a_job_with_counts_is_that_of_the_table_written_out():
    full = CELLS.loc[CELLS.index.repeat(CELLS["loans"])].drop(columns="loans")
    counted, _ = problem(table_of(CELLS), count_column="loans", test_fraction=0.2)
    written, _ = problem(table_of(full), test_fraction=0.2)
    assert (len(counted.train), counted.schema.outcome.positive_class) == (800, 0)
    assert counted.schema.features == written.schema.features
    for ours, theirs in (counted.train, written.train), (counted.test, written.test):
        assert (ours.groups, ours.weights) == (None, None)
        np.testing.assert_array_equal(ours.values, theirs.values)
        np.testing.assert_array_equal(ours.labels, theirs.labels)
    assert len(problem(table_of(CELLS), table_of(CELLS[:2]), count_column="loans")[0].test) == 500


@pytest.mark.parametrize(
    ("loans", "options", "cause"),
    [
        (CELLS["loans"], {"weight_column": "loans"}, "1,000 cases.*count_column"),
        (CELLS["loans"] / 8, {"count_column": "loans"}, "not a whole number.*weight_column"),
        (CELLS["loans"] * 10**9, {"count_column": "loans"}, "MCTREE_MAX_ROWS"),
        ([0, 5] * 3, {"count_column": "loans"}, "count_column: Only one class"),
        (CELLS["loans"], {"count_column": "loans", "weight_column": "loans"}, "is the weight_col"),
    ],
)
def test_counts_that_do_not_fit_are_refused(loans, options, cause):
    with pytest.raises((Invalid, OverLimit), match=cause):
        settle_job(table_of(CELLS.assign(loans=loans)), job(**options), LIMITS)


def test_a_row_of_weight_0_is_no_case():
    frame = noise(np.random.default_rng(0)).assign(w=[0, 1, 2.5] * 200)
    ours, theirs = (
        problem(table_of(rows), weight_column="w", test_fraction=0.2)[0]
        for rows in (frame, frame[frame["w"] > 0])
    )
    assert ours.schema == theirs.schema
    assert ours.train.to_bytes() == theirs.train.to_bytes()


def test_an_earlier_split_is_kept_unless_it_parts_a_group():
    earlier, options = Split(np.arange(100, 600), np.arange(100)), job(test_fraction=0.2)
    frame = noise(rng := np.random.default_rng(0))
    kept = settle_job(table_of(frame), options, LIMITS, earlier=earlier)
    assert Split.from_bytes(kept.split.to_bytes()).test.tolist() == list(range(100))
    anew = settle_job(table_of(visits(frame, rng)[:600]), options, LIMITS, earlier=earlier)
    assert set(anew.split.train_groups).isdisjoint(anew.split.test_groups)
    assert ("other_test_rows", None) in warned(anew.warnings)


@pytest.mark.parametrize("repeat", ["visits", "twice"])
def test_the_folds_of_a_job_that_an_earlier_release_split_by_row_are_grouped(repeat):
    table = table_of(REPEATS[repeat](noise(rng := np.random.default_rng(0)), rng))
    by_row = settle_job(table, job(group_column=False), LIMITS)
    assert for_folds(table, by_row, LIMITS).split.train_groups is None
    groups = for_folds(table, by_row._replace(options=job().resolved()), LIMITS).split.train_groups
    np.testing.assert_array_equal(groups, settle_job(table, job(), LIMITS).split.train_groups)


def people(ids, seed=0, name="patient_id"):
    """A person's age and height stay about the same from one table to the next."""
    own = np.random.default_rng(0).normal(50, 10, (2, 2000))[:, ids]
    rng = np.random.default_rng([seed, 1])
    age, height = own + rng.normal(0, 1, own.shape)
    return pd.DataFrame(
        {name: ids, "age": age, "height": height, "y": rng.integers(0, 2, len(ids))}
    )


@pytest.mark.parametrize("levels", [["patient_id"], ["patient_id", "visit"]])
def test_an_identifier_in_a_frames_index_groups_its_rows(levels):
    frame = people(np.repeat(np.arange(100), 3)).assign(visit=[1, 2, 3] * 100).set_index(levels)
    table = read_frame(frame[["age", "height"]], frame["y"], target="y")
    built, warnings = build_problem(table, job(test_fraction=0.2), LIMITS)
    split = settle_job(table, job(test_fraction=0.2), LIMITS).split
    assert not set(split.train // 3) & set(split.test // 3)
    assert [feature.name for feature in built.schema.features] == ["age", "height"]
    assert [warning["code"] for warning in warnings] == ["repeating_identifier"]


def n_tested(train, test):
    tables = (read_frame(f.drop(columns="y"), f["y"], target="y") for f in (train, test))
    return len(settle_job(next(tables), job(), LIMITS, next(tables)).split.test)


@pytest.mark.parametrize(("name", "n_shared"), [("patient_id", 3), ("patient_id", 90), ("nr", 90)])
def test_an_identifier_that_repeats_only_between_datasets_is_left_out(name, n_shared):
    train, test = np.arange(400), np.arange(200) + 400 - n_shared
    assert n_tested(people(train, 1, name), people(test, 2, name)) == 200 - n_shared


def test_the_same_first_people_are_told_from_numbers_that_start_again():
    train = people(np.arange(400), 1)
    with pytest.raises(Invalid, match="none is left"):
        n_tested(train, people(np.arange(200), 2))
    others = people(np.arange(500, 700), 2)
    for order in "patient_id", "age":
        again = (f.sort_values(order).assign(patient_id=range(len(f))) for f in (train, others))
        assert n_tested(*again) == 200


@pytest.mark.parametrize("held_out", ["at random", "by time", "as a dataset"])
def test_ignoring_the_column_that_tells_rows_apart_keeps_the_earlier_test_rows(held_out):
    rng = np.random.default_rng(0)
    twins = pd.concat([noise(rng, 150)] * 2, ignore_index=True)
    frame = twins.assign(dose=rng.normal(size=300), day=rng.permutation(300))
    table, test_table, options = table_of(frame), None, {"test_fraction": 0.2, "ignore": ["day"]}
    if held_out == "by time":
        options = {"test_fraction": 0.2, "order_column": "day", "ignore": []}
    if held_out == "as a dataset":
        fresh = noise(rng, 20).assign(dose=0.5, day=1)
        table, test_table = table_of(frame[:200]), table_of(pd.concat([frame[200:], fresh]))
        options = {"ignore": ["day"]}
    earlier = settle_job(table, job(**options), LIMITS, test_table).split
    narrower = job(**options | {"ignore": [*options["ignore"], "dose"]})
    assert settle_job(table, narrower, LIMITS, test_table).split.test.tolist() != list(earlier.test)
    kept = settle_job(table, narrower, LIMITS, test_table, earlier)
    assert kept.split.test.tolist() == earlier.test.tolist()
    assert kept.split.train.tolist() == earlier.train.tolist()
    assert "repeats_without_ignored" in [warning["code"] for warning in kept.warnings]
