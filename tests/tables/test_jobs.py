import numpy as np
import pandas as pd
import pytest

from mctree.errors import Invalid
from mctree.model.storage.schemas import schema_from_stored, schema_to_stored
from mctree.problems import settle_job
from mctree.tables import Binder, Table, frame_names, read_frame
from tests.tables.samples import LIMITS, decoded, job, problem, read, warned, with_labels


def visits(n=200, seed=0):
    rng = np.random.default_rng(seed)
    return [
        {
            "patient_id": int(rng.integers(100, 150)),
            "dose": None if rng.random() < 0.1 else round(rng.normal(), 3),
            "ward": str(rng.choice(["east", "west", "north"])),
            "y": str(rng.choice(["bad", "good"])),
        }
        for _ in range(n)
    ]


def classes_of(content):
    return [(type(label), label) for label in problem(read(content))[0].schema.outcome.labels]


def labelled(labels):
    return [{"x": index % 3, "y": label} for index, label in enumerate(labels)]


@pytest.mark.parametrize("labels", [[False, True], [2, 10], [0.5, 1.0], ["1", "2"], [1, "two"]])
def test_json_labels_keep_their_type(labels):
    assert classes_of(labelled(labels[::-1])) == [(type(label), label) for label in labels]


def test_only_plain_whole_labels_of_a_file_become_integers():
    found = classes_of("x,y\n1,10\n1,-2\n1,007\n1,1.5\n1,true\n")
    assert found == [(int, -2), (str, "1.5"), (str, "007"), (int, 10), (str, "true")]
    assert classes_of("x,y\n1,1\n1,1\n1,1.0\n1,0\n") == [(int, 0), (int, 1)]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([1, "1", 2], "collide"),
        ([True, "true", False], "collide"),
        ([True, 1, 5], "collide"),
        (["a", "A ", None], "only one class"),
        ([None, None], "no labels"),
        ([n + 0.5 for n in range(30)] * 4, "continuous"),
        ([n * 7 for n in range(50)], "continuous"),
    ],
)
def test_an_unfit_target_is_refused(labels, cause):
    with pytest.raises(Invalid, match=f"'y' .*{cause}"):
        settle_job(read(labelled(labels)), job(outcome="class"), LIMITS)


def cost(actual, predicted, amount=5):
    return {"actual": actual, "predicted": predicted, "cost": amount}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "Y"}, "target: .*Did you mean 'y'"),
        ({"ignore": ["dos"]}, "ignore: .*Did you mean 'dose'"),
        ({"ignore": ["y"]}, "names the target"),
        ({"ignore": ["dose", "ward"]}, "No column is left.*'patient_id' is the group_column"),
        ({"ignore": ["dose", "ward"], "group_column": False}, "No column is left.*patient_id"),
        ({"features": {"wards": {"cost": 1}}}, "features: .*Did you mean 'ward'"),
        ({"group_column": "patient"}, "group_column: .*Did you mean 'patient_id'"),
        ({"group_column": "y"}, "is the target"),
        ({"error_costs": [cost("bd", "good")]}, "error_costs.0.actual: .*Did you mean 'bad'"),
        ({"error_costs": [cost("bad", "bad")]}, "no error"),
        ({"error_costs": [cost("bad", "good")] * 2}, "earlier item"),
    ],
)
def test_options_are_checked_by_name(options, cause):
    with pytest.raises(Invalid, match=cause):
        settle_job(read(visits()), job(**options), LIMITS)


def test_costs_and_descriptions_reach_the_schema():
    about = {"label": "Daily dose", "unit": "mg", "cost": 3, "fixed": True, "reason_code": "D1"}
    schema = problem(read(visits()), error_costs=[cost("bad", "good")], features={"dose": about})[
        0
    ].schema
    assert (schema.objective, schema.outcome.error_costs) == ("cost", ((0, 5), (1, 0)))
    assert {name: getattr(schema.features[0], name) for name in about} == about
    assert schema_from_stored(schema_to_stored(schema), None) == schema
    by_number = problem(read(labelled([0, 1])), error_costs=[cost("1", 0.0)])[0].schema
    assert by_number.outcome.error_costs == ((0, 1), (5, 0))


def test_checking_a_job_that_splits_by_row_loads_only_its_target():
    table, loaded = read(visits()), []
    lazy = Table.restore(table.header(), lambda i: loaded.append(i) or table.pack_column(i))
    settle_job(lazy, job(group_column=False), LIMITS)
    assert loaded == [table.names.index("y")]


def test_unlabelled_rows_and_rare_classes_are_reported():
    built, warnings = problem(read(labelled(["a", "b"] * 20 + [None, "?", "c"])), test_fraction=0.5)
    assert len(built.train) + len(built.test) == 41
    assert set(built.train.labels) == {0, 1, 2}
    assert "data row 41, data row 42" in warned(warnings)["unlabelled_rows", "y"]
    assert "'c' (1 row)" in warned(warnings)["rare_classes", "y"]


@pytest.mark.parametrize(
    "leak",
    [
        lambda row: row["y"].upper(),
        lambda row: (row["dose"] or 0) + 100 * (row["y"] == "bad"),
        lambda row: row["patient_id"] if row["y"] == "bad" else None,
    ],
)
def test_a_column_that_gives_the_target_away_is_pointed_out(leak):
    _, warnings = problem(read([{**row, "late": leak(row)} for row in visits()]))
    assert [w["column"] for w in warnings if w["code"] == "gives_target_away"] == ["late"]


def test_a_repeating_identifier_groups_the_rows():
    rows = [{**row, "copy": row["patient_id"] + 0.5} for row in visits()]
    assert ("repeating_identifier", "patient_id") in warned(problem(read(rows))[1])
    built, warnings = problem(read(rows), group_column="patient_id", test_fraction=0.3)
    assert not [warning for warning in warnings if warning.get("column") == "patient_id"]
    train, test = (decoded(built.schema, part) for part in (built.train, built.test))
    assert "patient_id" not in train
    assert set(train["copy"]).isdisjoint(test["copy"])
    assert len(set(zip(train["copy"], built.train.groups, strict=True))) == len(set(train["copy"]))


def test_each_row_without_a_group_is_a_group_of_its_own():
    rows = [row | {"patient_id": None} if i < 30 else row for i, row in enumerate(visits())]
    built, warnings = problem(read(rows), group_column="patient_id")
    assert len(set(built.train.groups[:30]) - set(built.train.groups[30:])) == 30
    assert "30 rows" in warned(warnings)["rows_without_group", "patient_id"]


def test_held_out_rows_shape_nothing_in_the_schema():
    rows = [{**row, "at": index + 0.5, "dose": 1} for index, row in enumerate(visits())]
    before, _ = problem(read(rows), test_fraction=0.4)
    for index, at in enumerate(decoded(before.schema, before.test)["at"]):
        rows[int(at)] |= {
            "ward": ["EAST", "annex", None][index % 3],
            "dose": [None, 9.5][index % 2],
        }
    after, _ = problem(read(rows), test_fraction=0.4)
    assert after.schema == before.schema
    np.testing.assert_array_equal(after.train.values, before.train.values)
    assert set(decoded(after.schema, after.test)["ward"]) == {"east", "annex", None}


def test_a_test_dataset_is_read_as_training_was():
    train = read("code,size,y\n007,1.5,0\n7,2.5,1\n12,NA,1\n")
    test = read("y;size;code\n1.0;1,25;7\n0;3;12\n0;;99\n")
    assert test.describe()[2]["kind"] == "numeric"
    built, _ = problem(train, test)
    assert decoded(built.schema, built.test) == {"code": ["7", "12", "99"], "size": [1.25, 3, None]}
    assert built.test.labels.tolist() == [1, 0, 0]
    numbers, _ = problem(read(with_labels([7, 8])), read(with_labels(["007", "08"])))
    assert numbers.test.values.tolist() == [[7, 8]]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ("x\n1\n", "no column 'y'"),
        ("z,y\n1,a\n", "no column 'x'"),
        ("x,y\nlow,a\nhigh,b\n", "'x' held numbers in training, but has 'low'"),
        ("x,y\n1,yes\n2,no\n", "the classes are 'a', 'b'"),
        ("x,y\n1,a\n2,B\n3,c\n", "the classes are 'a', 'b'"),
    ],
)
def test_a_test_dataset_that_does_not_fit_is_refused(test, cause):
    with pytest.raises(Invalid, match=f"test_dataset_id: .*{cause}"):
        settle_job(read(with_labels([1, 2])), job(), LIMITS, read(test))


def test_a_frame_gives_the_problem_that_its_file_does():
    frame = pd.DataFrame(visits()).assign(
        day=pd.to_datetime(["2024-03-31", None] * 100),
        count=pd.array([1, None] * 100, dtype="Int64"),
        grade=pd.Categorical(["low", None, "high", "low"] * 50),
    )
    X = frame.drop(columns="y")
    ours, _ = problem(read_frame(X, frame["y"], target="y"), test_fraction=0.2)
    theirs, _ = problem(read(frame.to_csv(index=False)), test_fraction=0.2)
    assert decoded(ours.schema, ours.train) == decoded(theirs.schema, theirs.train)
    np.testing.assert_array_equal(ours.train.values, theirs.train.values)
    np.testing.assert_array_equal(ours.train.labels, theirs.train.labels)
    whole, _ = problem(read_frame(X, frame["y"], target="y"))
    for unnamed in (X[X.columns[::-1]], X.to_numpy(), X.to_dict("records")):
        bound = Binder(whole.schema).frame(unnamed, frame_names(X))
        np.testing.assert_array_equal(bound.rows.values, whole.train.values)


def test_an_ordinary_job_is_warned_of_nothing():
    table = read([{k: v for k, v in row.items() if k != "patient_id"} for row in visits()])
    assert settle_job(table, job(), LIMITS).warnings == []


def test_a_single_group_is_refused():
    table = read([row | {"site": "north"} for row in visits()])
    with pytest.raises(Invalid, match="fewer than two groups"):
        settle_job(table, job(group_column="site"), LIMITS)


def test_a_measurement_gives_the_target_away_despite_a_stray_value():
    doses = [0.05, *(index / 4 for index in range(1, 400))]
    rows = [{"dose": dose, "y": "bad" if dose == 0.05 or dose > 50 else "good"} for dose in doses]
    assert ("gives_target_away", "dose") in warned(problem(read(rows), test_fraction=0)[1])
