import codecs
import csv
import io

import numpy as np
import pandas as pd
import pytest

from mctree.errors import Invalid
from mctree.learner import learn
from mctree.learner.collect import Collector
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.schema import Feature, Schema
from mctree.model.tree import Sums, Tree, TreeNode
from mctree.tables import Binder, ReadOptions, csv_answer
from mctree.tables.training.labelled import select_rows
from tests.tables.samples import (
    LIMITS,
    as_file,
    codes,
    decoded,
    job,
    labelled_rows,
    of_file,
    problem,
    read,
    schema_of,
    seconds,
    with_labels,
    workbook,
)

TRAINING = """size;ward;doors;day;ill;y
1,5;East;2;13/01/2024;true;=a
1.200,5;West;5more;14/01/2024;false;b
"""
SCHEMA = problem(read(TRAINING))[0].schema
FEBRUARY_1 = 1706745600


def of_records(*records, schema=SCHEMA, **options):
    return Binder(schema).records(list(records), LIMITS, **options)


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        *(("size", given, 2.5) for given in (2.5, "2,5", "2.5", " 2,50 €")),
        *(("size", given, None) for given in (None, "", "NA", "?")),
        ("size", "1.200", 1200),
        ("ward", " EAST", "East"),
        ("ward", "NA", "NA"),
        ("ward", "?", None),
        *(("doors", given, "2") for given in (2, 2.0, "2", "2.0")),
        ("doors", "02", "02"),
        *(("day", given, FEBRUARY_1) for given in ("2024-02-01", "01/02/2024")),
        *(("ill", given, "true") for given in (True, "TRUE")),
    ],
)
def test_values_are_parsed_as_the_training_cells_were(name, given, value):
    bound = of_records({name: given})
    assert decoded(SCHEMA, bound.rows)[name] == [value]
    assert not bound.warnings


@pytest.mark.parametrize(
    ("record", "field"),
    [
        *(({"size": given}, "records.1.size") for given in ("big", True, [1], 10**400, "inf")),
        ({"day": 45000}, "records.1.day"),
        ({"ward": {"a": 1}}, "records.1.ward"),
        ({}, "records.1"),
        ({"sise": 1}, "records.1"),
        (5, "records.1"),
    ],
    ids=lambda _: "",
)
def test_a_bad_record_is_refused_with_its_place(record, field):
    with pytest.raises(Invalid, match="ecord 2") as refusal:
        of_records({"size": 1}, record)
    assert refusal.value.errors[0].field == field


def test_an_unknown_field_warns_unless_strict_and_the_target_is_known():
    bound = of_records({"y": "b"}, {"size": None, "wart": "East"})
    assert list(bound.warnings) == [1]
    assert "Did you mean 'ward'" in bound.warnings[1][0]["message"]
    with pytest.raises(Invalid, match="wart"):
        of_records({"size": 1, "wart": "East"}, strict=True)
    with pytest.raises(Invalid, match="wart"):
        of_file(SCHEMA, "size,wart\n1,East\n", strict=True)


def test_unseen_categories_belong_to_their_request():
    binder = Binder(SCHEMA)
    for ward in ("Annex", "Attic"):
        rows = binder.records([{"ward": ward}, {"ward": ward.upper()}], LIMITS).rows
        assert decoded(SCHEMA, rows)["ward"] == [ward, ward]


def test_words_that_were_gaps_in_training_are_gaps():
    schema = problem(read(with_labels([1, 2] * 20 + ["lost", -9]), missing_values=["-9"]))[0].schema
    bound = of_records({"x": "Lost"}, {"x": -9}, {"x": 3}, schema=schema)
    assert decoded(schema, bound.rows)["x"] == [None, None, 3]


def test_a_date_is_not_guessed_where_training_showed_no_order():
    schema = problem(read(with_labels(["2024-01-05", "2024-03-05"])))[0].schema
    with pytest.raises(Invalid, match="2024-03-31"):
        of_records({"x": "01/02/2024"}, schema=schema)
    with pytest.raises(Invalid, match="date_order"):
        of_file(schema, "x\n01/02/2024\n")
    assert of_file(schema, "x\n01/02/2024\n", date_order="dmy").rows.values[0, 0] == FEBRUARY_1


@pytest.mark.parametrize(
    "content",
    [
        "day;Size;doors\n01/02/2024;1.200;2\n",
        "Applicants\n\ndoors,size,day\n2,1200.0,2024-02-01\n",
        '{"size": 1200, "doors": 2, "day": "01/02/2024"}',
        workbook(Data=[["size", "doors", "day"], [1200, 2, "1 Feb 2024"]]),
    ],
    ids=lambda _: "",
)
def test_a_file_of_one_row_binds_by_name(content):
    found = decoded(SCHEMA, of_file(SCHEMA, content).rows)
    assert found == {
        "day": [FEBRUARY_1],
        "doors": ["2"],
        "ill": [None],
        "size": [1200],
        "ward": [None],
    }


def test_a_file_from_another_country_is_read_in_its_own_style():
    assert decoded(SCHEMA, of_file(SCHEMA, "size,ward\n1.250,East\n").rows)["size"] == [1.25]
    american = of_file(SCHEMA, "day\n02/01/2024\n02/13/2024\n02/14/2024\n")
    assert decoded(SCHEMA, american.rows)["day"][0] == FEBRUARY_1
    assert "the month first, but training's had the day first" in american.notices[0]["message"]
    assert decoded(SCHEMA, of_file(SCHEMA, "size\n1,5\n2,25\n").rows)["size"] == [1.5, 2.25]


def test_no_row_of_a_file_to_predict_is_taken_for_units_or_a_note():
    text = "ward,size,doors\nNorth,,\nEast,1,2\nWest,2,2\nEast,3,2\nThe new annex,,\n"
    assert len(of_file(SCHEMA, text).rows) == 5
    assert len(of_file(SCHEMA, "ward,size\nEast,1\ntotal,2\n").rows) == 2


def test_a_bad_cell_is_refused_with_its_line():
    with pytest.raises(Invalid, match=r"'size'.*'big' \(line 3\)"):
        of_file(SCHEMA, "size,ward\n1,East\nbig,West\n")
    with pytest.raises(Invalid, match="names no column"):
        of_file(SCHEMA, "a,b\n1,2\n")


def answered(bound):
    predictor = Predictor(Tree((TreeNode(0, Sums((30, 10))),)), SCHEMA)
    model = {"name": "wards", "version": 3}
    content = b"".join(csv_answer(bound, predictor, SCHEMA, tree_id="t", model=model))
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_the_answer_has_the_inputs_columns_then_the_prediction():
    [row] = answered(of_file(SCHEMA, "size;label\n-1,5;Köln\n"))
    assert list(row.items()) == [
        ("size", "-1,5"),
        ("label", "Köln"),
        ("predicted_label", "'=a"),
        ("probability_=a", repr((30 + 31 / 42) / 41)),
        ("probability_b", repr((10 + 11 / 42) / 41)),
        (
            "explanation",
            "Predicted =a for every record, as this tree asks no questions. "
            "30 of the 40 training rows were =a.",
        ),
        ("leaf_id", "0"),
        ("tree_id", "t"),
        ("model", "wards"),
        ("model_version", "3"),
        ("warnings", "The training data had no column 'label'."),
        *zip([f"reason_{n}" for n in range(1, 5)], [""] * 4, strict=True),
    ]


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "＝1"])
def test_formulas_are_made_harmless(formula):
    [row] = answered(of_records({"ward": formula, formula + "x": -5}))
    assert (row["ward"], row[f"'{formula}x"]) == (f"'{formula}", "-5")


def test_a_code_fence_around_the_cases_is_no_case():
    fenced = of_file(SCHEMA, "```csv\nsize;ward\n1,5;East\n2,5;West\n```\n")
    assert fenced.rows.values.shape[1] == 2


def wide_schema(**options):
    rows = "".join(f"{n % 7},w{n % 3},{n % 5},{n % 2 + 1},{'ab'[n % 2]}\n" for n in range(40))
    return problem(table := read("x,ward,z,w,y\n" + rows), **options)[0].schema, table


def test_only_tested_columns_are_bound_but_records_are_still_checked():
    schema, _ = wide_schema()
    x = [feature.name for feature in schema.features].index("x")
    binder = Binder(schema, [x])
    records = [{"x": 1, "ward": "w1"}, {"z": 2, "ward": "annex"}]
    found = decoded(schema, binder.records(records, LIMITS).rows)
    assert found["x"] == [1, None]
    assert not binder.records(records, LIMITS).rows.unseen
    with pytest.raises(Invalid, match="'ward' of record 1"):
        binder.records([{"ward": ["w1"]}], LIMITS)
    with pytest.raises(Invalid, match="'z' of record 1"):
        binder.records([{"z": "big"}], LIMITS)
    frame = pd.DataFrame({"x": [3], "z": [{"no", "cell"}]})
    assert binder.frame(frame).rows.values[x] == 3


def test_a_file_that_may_lack_a_tested_column_says_so_once():
    schema, _ = wide_schema()
    file = as_file("z,ward\n1,w1\n2,w2\n")
    bound = Binder(schema, [2]).file(file, ReadOptions(), LIMITS, allow_absent_columns=True)
    assert [(found["code"], found["column"]) for found in bound.notices] == [
        ("absent_columns", "x")
    ]
    assert bound.warnings == {0: bound.notices}


def test_a_selection_has_the_weights_and_any_column_of_its_rows():
    schema, _ = wide_schema(weight_column="w", ignore=["ward"])
    table = read("x,ward,z,w,y\n1,p,1,9,a\n2,q,1,1,a\n3,r,1,5,\n4,s,1,3,b\n")
    rows, _, by = select_rows(schema, table, rows=np.array([1, 2, 3]), by="ward")
    assert (decoded(schema, rows)["x"], rows.labels.tolist()) == ([2, 3, 4], [0, -1, 1])
    assert (rows.weights / rows.weights[0]).tolist() == pytest.approx([1, 5, 3])
    assert [by.feature.categories[int(code)] for code in by.values] == ["q", "r", "s"]
    with pytest.raises(Invalid, match="by: No column is named 'wart'"):
        select_rows(schema, table, by="wart")


@pytest.mark.parametrize("text", ["x,z\n1,1\n2,2\n", "x,z,y\n1,1,\n2,2,\n"])
def test_rows_without_outcomes_are_selected_but_not_labelled(text):
    schema, _ = wide_schema(weight_column="w")
    rows, warnings, _ = select_rows(schema, read(text))
    assert (len(rows), rows.labels, rows.weights) == (2, None, None)
    assert "unweighted_rows" in [warning["code"] for warning in warnings]
    with pytest.raises(Invalid, match="'y'"):
        labelled_rows(schema, read(text))


def test_a_warning_stays_with_its_row_in_a_later_piece():
    schema, _ = wide_schema()
    predictor = Predictor(Tree((TreeNode(0, Sums((20, 20))),)), schema)
    bound = of_records(*[{"x": 1}] * 20_000, {"x": 1, "colour": "red"}, schema=schema)
    pieces = list(csv_answer(bound, predictor, schema, tree_id="t", model=None))
    rows = csv.DictReader(io.StringIO(b"".join(pieces).decode()))
    assert len(pieces) > 2
    assert [place for place, row in enumerate(rows) if row["warnings"]] == [20_000]


@pytest.mark.parametrize("last", ["w1", "Köln"])
def test_an_answer_in_pieces_is_the_whole_answer(last):
    schema, table = wide_schema()
    built, collector = problem(table)[0], Collector()
    learn(built, job(method="c45"), collector)
    predictor = Predictor(collector.tree(collector.frontier()[-1]), schema)
    text = "w,ward\n" + '1,w0\n2,"a, ""b"""\n' * 10_000 + f"2,{last}\n"
    bound, about = of_file(schema, text), {"tree_id": "t", "model": None}
    pieces = list(csv_answer(bound, predictor, schema, **about))
    whole = b"".join(pieces)
    assert len(pieces) > 2
    assert whole.startswith(codecs.BOM_UTF8) == (last == "Köln")
    rows = list(csv.DictReader(io.StringIO(whole.decode("utf-8-sig"))))
    texts = [prediction["explanation"]["text"] for prediction in predictor.predict(bound.rows)]
    assert [row["explanation"] for row in rows] == texts
    assert [(row["ward"], row["label"], row["reason_1"]) for row in rows[-3:]] == [
        ("w0", "a", "w"),
        ('a, "b"', "b", "w"),
        (last, "b", "w"),
    ]


def test_a_record_binds_in_another_case_as_a_file_does():
    schema = problem(read(with_labels([600, 700], name="credit_score")))[0].schema
    records = [{"Credit_Score": 650}, {"credit_score": 1, "Credit_Score": 2}]
    bound = Binder(schema).records(records, LIMITS)
    assert bound.rows.values[0].tolist() == [650, 1]
    assert {row: codes(found) for row, found in bound.warnings.items()} == {1: ["unknown_field"]}


def test_a_typed_decimal_comma_is_read_and_shown():
    binder = Binder(schema_of(["1.5", "30.25"]))
    bound = binder.records([{"x": "29,7"}, {"x": "29.7%"}, {"x": "1,234"}], LIMITS)
    assert bound.rows.values[0].tolist() == [29.7, 0.297, 1234]
    assert bound.warnings[0][0]["message"] == "'x' is '29,7', which was read as 29.7."
    with pytest.raises(Invalid, match="must be a number"):
        binder.records([{"x": "29,7"}], LIMITS, strict=True)


def test_the_readings_that_the_first_release_stored_still_hold():
    stored = {"style": ".", "unit": "", "gap_words": ["<0.5", "inf"], "merge_spellings": True}
    features = (
        Feature("crp", "numeric", reading=stored),
        Feature("day", "date", reading={**stored, "style": "dmy"}),
        Feature("stage", "categorical", ("'early'", "'late'"), reading={**stored, "style": None}),
    )
    schema = Schema("y", Classes(("a", "b")), features)
    bound = of_file(schema, "crp,day,stage\n<0.5,5/3/45,'late'\nInf,,'early'\n0.49,,'late'\n")
    assert decoded(schema, bound.rows) == {
        "crp": [None, None, 0.49],
        "day": [seconds(2045, 3, 5), None, None],
        "stage": ["'late'", "'early'", "'late'"],
    }
