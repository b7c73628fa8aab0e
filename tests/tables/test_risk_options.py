"""The options of risk trees, checked against a table and carried into its problem."""

import numpy as np
import pandas as pd
import pytest

from mctree.errors import Invalid
from mctree.model.rows import Rows
from mctree.model.storage.schemas import schema_from_stored, schema_to_stored
from mctree.options import JobOptions
from mctree.problems import settle_job
from mctree.tables import read_frame
from mctree.tables.training.tally import column_values
from tests.tables.samples import LIMITS, decoded, job, problem, read, warned

LEVELS = ["none", "mild", "moderate", "severe"]


def cases(n=60, **columns):
    return [
        {
            "dose": index % 7,
            "pain": ["severe", "Mild", "none", "moderate", None][index % 5],
            "w": 1 + index % 3,
            "y": "ill" if index % 4 == 0 else "well",
            **{name: cells[index % len(cells)] for name, cells in columns.items()},
        }
        for index in range(n)
    ]


def positive(rows, **options):
    schema = problem(read(rows), **options)[0].schema
    return (
        None
        if schema.outcome.positive_class is None
        else schema.outcome.labels[schema.outcome.positive_class]
    )


def test_the_event_is_the_named_class_or_the_one_of_two_with_fewer_rows():
    assert positive(cases()) == "ill"
    assert positive(cases(), positive_class="WELL") == "well"
    assert positive(cases(y=[0, 1])) == 1
    assert positive(cases(y=[0, 1, 1]), positive_class="1") == 1
    assert positive(cases(y=["a", "b", "c"])) is None
    assert positive(cases(w=[9, 1, 1, 1]), weight_column="w") == "ill"


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({}, {"positive_class": "il"}, "positive_class: .*Did you mean 'ill'"),
        ({"y": ["a", "b", "c"]}, {"min_recall": 0.9}, "positive_class: min_recall needs it"),
        ({}, {"weight_column": "ww"}, "weight_column: .*Did you mean 'w'"),
        ({}, {"weight_column": "y"}, "weight_column: It is the target"),
        ({}, {"weight_column": "pain"}, "'pain' holds .*not read as numbers"),
        ({"w": [1, 2, -1]}, {"weight_column": "w"}, "'w' is negative in data row 3"),
        ({"w": [1, None, 2]}, {"weight_column": "w"}, "'w' has no number in data row 2"),
        ({"w": [0]}, {"weight_column": "w"}, "'w' is 0 in all"),
        ({"w": [0, 1, 2, 3]}, {"weight_column": "w"}, "Only one class has any weight"),
        ({}, {"min_recall": 0.9}, r"positive_class: .*'ill' \(25.0% of rows\), 'well' \(75.0%"),
        ({}, {"features": {"dose": {"monotone": "increasing"}}}, "positive_class: monotone needs"),
        (
            {},
            {"positive_class": "ill", "features": {"pain": {"monotone": "increasing"}}},
            "pain.monotone: .*no order",
        ),
        ({}, {"features": {"dose": {"levels": [0, 1]}}}, "dose.levels: .*numeric"),
        ({}, {"features": {"pain": {"levels": LEVELS[:3]}}}, "has 'severe', which the levels"),
        ({}, {"features": {"pain": {"levels": [*LEVELS[:3], "sever"]}}}, "Did you mean 'severe'"),
        ({}, {"features": {"pain": {"levels": [*LEVELS, "MILD"]}}}, "names 'MILD' twice"),
        ({}, {"features": {"pain": {"levels": [*LEVELS, ""]}}}, "missing, which has no order"),
        (
            {"y": ["a", "b", "c"]},
            {"features": {"dose": {"monotone": "increasing"}}},
            "dose.monotone: It needs two classes",
        ),
    ],
)
def test_options_that_do_not_fit_the_table_are_refused(columns, options, cause):
    with pytest.raises(Invalid, match=cause):
        settle_job(read(cases(**columns)), job(**options), LIMITS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_recall": 0.9, "objective": "log_loss"}, "min_recall implies .* specificity"),
        ({"objective": "specificity"}, "min_recall: The objective specificity needs it"),
        ({"min_recall": 90}, "min_recall: .*less than or equal to 1"),
        (
            {"min_recall": 0.9, "error_costs": [{"actual": 0, "predicted": 1, "cost": 2}]},
            "min_recall: It sets the cut-off",
        ),
        ({"method": "uct", "weight_column": "w"}, "weight_column: Method uct does not"),
        ({"method": "c45", "min_recall": 0.9}, "min_recall: Method c45 does not"),
        ({"method": "greedy", "start_tree": {"test": {}}}, "start_tree: Method greedy does not"),
        (
            {"method": "uct", "features": {"x": {"monotone": "increasing"}}},
            "features.x.monotone: Method uct does not",
        ),
    ],
)
def test_contradictory_options_are_refused(options, cause):
    with pytest.raises(Invalid, match=cause):
        job(**options)


def test_resolved_options_resolve_to_themselves():
    options = job(min_recall=0.9).resolved()
    assert options.objective == "specificity"
    assert JobOptions.parse(options.model_dump()).resolved() == options


def test_levels_code_a_column_in_their_order():
    scale = {"levels": [*LEVELS, "unbearable"], "monotone": "increasing"}
    built, warnings = problem(read(cases()), features={"pain": scale}, positive_class="ill")
    pain = built.schema.features[1]
    assert pain.categories == ("none", "Mild", "moderate", "severe", "unbearable")
    assert (pain.ordered, pain.monotone) == (True, "increasing")
    assert decoded(built.schema, built.train)["pain"] == [row["pain"] for row in cases()]
    assert "'unbearable'" in warned(warnings)["unused_levels", "pain"]
    assert schema_from_stored(schema_to_stored(built.schema), None) == built.schema


def test_an_ordered_categorical_brings_its_levels_where_the_method_takes_them():
    frame = pd.DataFrame({"pain": pd.Categorical(LEVELS[::-1] * 5, LEVELS, ordered=True)})
    table = read_frame(frame, [0, 1] * 10, target="y")

    def pain(**options):
        return problem(table, positive_class=1, **options)[0].schema.features[0]

    assert pain(features={"pain": {"monotone": "increasing"}}).categories == tuple(LEVELS)
    assert pain(features={"pain": {"levels": LEVELS[::-1]}}).categories == tuple(LEVELS[::-1])
    assert (pain().ordered, pain(method="c45").ordered) == (True, False)


def test_a_files_own_scale_is_tallied_in_its_order():
    pain = pd.Categorical(["severe"] * 3 + ["none"] * 2 + ["mild"], LEVELS, ordered=True)
    values = column_values(read_frame(pd.DataFrame({"pain": pain})), "pain")
    assert values["ordered"]
    assert [tuple(item.values()) for item in values["items"]] == [
        ("none", 2),
        ("mild", 1),
        ("severe", 3),
    ]


def test_weights_are_no_feature_and_have_no_unit():
    def weights(cells):
        built, _ = problem(read(cases(w=cells)), weight_column="w")
        assert "w" not in [feature.name for feature in built.schema.features]
        return Rows.from_bytes(built.train.to_bytes()).weights

    np.testing.assert_allclose(weights([1, 2, 3])[:3], [0.5, 1, 1.5])
    np.testing.assert_array_equal(weights([0.1, 0.2, 0.3]), weights([7, 14, 21]))
    assert weights([7]) is None


def test_a_target_that_looks_like_a_measurement_is_pointed_out():
    days = read(cases(200, y=range(1, 25)))
    assert (
        "24 values from 1 to 24"
        in warned(problem(days, outcome="class")[1])["measured_target", "y"]
    )
    assert ("measured_target", "y") not in warned(problem(read(cases(200, y=range(10))))[1])
    codes = read(cases(200, y=range(1, 25)), kinds={"y": "categorical"})
    assert ("measured_target", "y") not in warned(problem(codes)[1])


def test_an_unused_level_is_warned_of_before_training():
    options = job(features={"pain": {"levels": [*LEVELS, "unbearable"]}})
    assert ("unused_levels", "pain") in warned(settle_job(read(cases()), options, LIMITS).warnings)
