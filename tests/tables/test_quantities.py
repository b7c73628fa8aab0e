"""Targets that are numbers or counts."""

import numpy as np
import pytest

from mctree.errors import Invalid
from mctree.problems import settle_job
from mctree.tables import Binder
from tests.support.outcomes import claims, houses
from tests.tables.samples import (
    LIMITS,
    job,
    labelled_rows,
    of_file,
    problem,
    read,
    table_of,
    warned,
)


def table(y, delimiter=",", **columns):
    return read(table_of(delimiter, x=[n % 7 for n in range(len(y))], y=y, **columns))


def settled(y, **options):
    return settle_job(table(y), job(**options), LIMITS).options


@pytest.mark.parametrize(
    ("y", "options", "outcome", "objective"),
    [
        ([n + 0.5 for n in range(10)], {}, "class", "f1_macro"),
        ([n + 0.5 for n in range(11)], {}, "number", "squared_error"),
        (range(101), {}, "number", "squared_error"),
        (range(11), {"objective": "poisson"}, "count", "poisson"),
        (range(11), {"objective": "accuracy"}, "class", "accuracy"),
        (range(3), {"outcome": "number"}, "number", "squared_error"),
    ],
)
def test_the_target_shows_the_outcome_unless_the_options_do(y, options, outcome, objective):
    used = settled([*y] * 2, **options)
    assert (used.outcome, used.objective) == (outcome, objective)


@pytest.mark.parametrize("n_values", [11, 100])
def test_some_dozens_of_whole_numbers_are_ambiguous(n_values):
    with pytest.raises(Invalid, match=f"outcome: .* {n_values} different whole numbers"):
        settled([*range(n_values)] * 2)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"positive_class": 1}, "positive_class"),
        ({"min_recall": 0.9}, "min_recall"),
        ({"error_costs": [{"actual": 1, "predicted": 2, "cost": 3}]}, "error_costs"),
        ({"objective": "log_loss"}, "objective"),
        ({"method": "uct"}, "method"),
        ({"outcome": "number", "exposure_column": "x"}, "exposure_column"),
        ({"features": {"y": {"monotone": "increasing"}}}, "features.y.monotone"),
    ],
)
def test_what_does_not_suit_the_outcome_is_refused_by_name(options, field):
    with pytest.raises(Invalid, match=f"^{field}: "):
        settled(range(150), **options)


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["$1,200.50", "$900", "-$3"], ",", [1200.5, 900, -3]),
        (["45%", "NA", "7.5%"], ",", [0.45, 0.075]),
        (["1.200,5", "3,25", "7"], ";", [1200.5, 3.25, 7]),
    ],
)
def test_a_target_is_read_as_any_column_is(cells, delimiter, values):
    given = table(cells, delimiter)
    built, _ = problem(given, outcome="number")
    assert built.train.target.tolist() == values
    assert built.schema.outcome.percent == ("%" in cells[0])
    assert labelled_rows(built.schema, given)[0].target.tolist() == values


@pytest.mark.parametrize("cell", ["ask", "inf", "-Inf", ">500", "1e40"])
def test_a_target_that_is_no_finite_number_is_refused_with_its_row(cell):
    y = [n + 0.5 for n in range(200)]
    faulty = table([*y[:2], cell, *y[3:]])
    with pytest.raises(Invalid, match=r"target: .*row 3"):
        problem(faulty)
    with pytest.raises(Invalid, match="row 3"):
        labelled_rows(problem(table(y))[0].schema, faulty)


def test_a_word_that_the_upload_names_is_a_gap():
    given = read(table_of(x=[1, 2, 3], y=[1, "ask", 4]), missing_values=["ask"])
    built, warnings = problem(given, outcome="number")
    assert built.train.target.tolist() == [1, 4]
    assert "row 2" in warned(warnings)["unlabelled_rows", "y"]


@pytest.mark.parametrize(
    ("amount", "years", "refusal"),
    [
        (-1, 1, "target: .*negative"),
        (0, -1, "exposure_column: .*negative"),
        (0, "", "exposure_column: .*no number"),
        (0, "inf", "exposure_column: .*'inf'"),
        (2, 0, "exposure_column: .*is 0"),
    ],
)
def test_an_impossible_count_is_refused_with_its_row(amount, years, refusal):
    with pytest.raises(Invalid, match=f"{refusal}.*row 2"):
        problem(table([1, amount, 0], years=[1, years, 2]), exposure_column="years")


def test_a_row_without_events_or_exposure_adds_nothing():
    built, _ = problem(table([1, 0, "", 2], years=[0.5, 0, "", 2]), exposure_column="years")
    assert (built.train.target.tolist(), built.train.exposure.tolist()) == ([1, 2], [0.5, 2])
    assert [feature.name for feature in built.schema.features] == ["x"]
    with pytest.raises(Invalid, match="no column 'years'"):
        labelled_rows(built.schema, table([1, 0]))


@pytest.mark.parametrize(("y", "outcome"), [([5, 5], "number"), ([0, 0], "count")])
def test_a_target_that_leaves_nothing_to_learn_is_refused(y, outcome):
    with pytest.raises(Invalid, match="to learn"):
        settled(y, outcome=outcome)


def test_rare_events_are_held_out_in_proportion():
    y = np.zeros(500, dtype=int)
    y[::50] = 1
    for seed in range(3):
        built, _ = problem(table(y), outcome="count", test_fraction=0.2, seed=seed)
        assert built.test.target.sum() == 2


def test_a_small_table_has_test_rows():
    built, _ = problem(table([n + 0.5 for n in range(12)]), test_fraction=0.25)
    assert len(built.test) == 3


def test_copies_stay_on_one_side():
    frame = houses(300).frame
    frame = frame.assign(rooms=np.random.default_rng(0).random(300)).iloc[[*range(300)] * 2]
    built, _ = problem(read(frame.to_csv(index=False)), target="price", test_fraction=0.2)
    assert not np.isin(built.test.target, built.train.target).mean() > 0.05


def test_counted_rows_are_cases():
    built, _ = problem(table([0, 2], n=[3, 1]), outcome="count", count_column="n")
    assert built.train.target.tolist() == [0, 0, 0, 2]


def test_a_mean_may_be_weighted_by_its_number_of_cases():
    built, _ = problem(table([n + 0.5 for n in range(12)], n=[1, 3] * 6), weight_column="n")
    assert built.train.weights[:2].tolist() == pytest.approx([0.5, 1.5])


def test_columns_that_give_the_target_away_are_pointed_out():
    rng = np.random.default_rng(0)
    prices, policies = houses().frame, claims().frame
    prices["tax"] = prices["price"] * rng.uniform(0.02, 0.0201, len(prices))
    policies["paid"] = policies["claims"] * rng.uniform(10, 9000, len(policies))
    for frame, options, name in (
        (prices, houses().options, "tax"),
        (policies, claims().options, "paid"),
    ):
        _, warnings = problem(read(frame.to_csv(index=False)), **options)
        assert [column for code, column in warned(warnings) if code == "gives_target_away"] == [
            name
        ]


def test_records_and_files_to_predict_may_give_their_exposure():
    schema = problem(table([1, 0], years=[0.5, 2]), exposure_column="years")[0].schema
    bound = Binder(schema, [0]).records([{"x": 1, "Years": "1.5"}, {"x": 2}], LIMITS)
    np.testing.assert_array_equal(bound.rows.exposure, [1.5, np.nan])
    assert (bound.rows.values.tolist(), bound.warnings) == ([[1, 2]], {})
    assert of_file(schema, "x;years\n1;0,25\n").rows.exposure.tolist() == [0.25]
    assert of_file(schema, "x,y\n1,0\n").rows.exposure is None
    for faulty in -1, "long":
        with pytest.raises(Invalid, match="record 2"):
            Binder(schema).records([{"x": 1}, {"x": 1, "years": faulty}], LIMITS)


def test_the_unit_is_the_one_given_or_that_of_the_cells():
    def named(cells, **about):
        outcome = problem(table(cells), outcome="number", features={"y": about})[0].schema.outcome
        return outcome.label, outcome.unit

    assert named(["$3", "$4"], label="Price", unit="dollars") == ("Price", "dollars")
    assert named(["$3", "$4"]) == (None, "$")
    assert named(["3 kg", "4 kg"]) == (None, "kg")
    assert named([3, 4]) == named(["3%", "4%"]) == (None, None)
