"""Labels, dates and durations in the files of statisticians."""

import datetime
import io

import openpyxl
import pandas as pd
import pytest

from mctree.errors import Malformed
from mctree.tables import ReadOptions
from mctree.tables.formats import statistical as statistical_module
from mctree.tables.formats.isolation import Allowance
from tests.tables.samples import (
    LIMITS,
    as_file,
    contents,
    decoded,
    kinds,
    labelled_rows,
    of_file,
    parquet,
    problem,
    read,
    schema_of,
    seconds,
    statistical,
)

ENDS = {0: "not at all", 10: "completely"}
WARDS = {1: "east", 2: "west"}
HOURS = [2, 26, 50, 2]


def saved(form, values, labels=None, **options):
    columns = {"x": list(map(float, values)), "y": [n % 2 for n in range(len(values))]}
    options |= {"variable_value_labels": {"x": labels}} if labels else {}
    return statistical(form, columns, **options)


def bound(schema, content):
    return decoded(schema, of_file(schema, content).rows)["x"]


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_labels_or_codes_are_bound_as_in_training(form):
    scale = problem(read(saved(form, range(11), ENDS)))[0].schema
    assert bound(scale, saved(form, [0, 3], ENDS)) == [0, 3]
    assert bound(scale, saved(form, [0, 0], ENDS)) == [0, 0]
    assert labelled_rows(scale, read(saved(form, [0, 10], ENDS)))[0].values.tolist() == [[0, 10]]
    wards = problem(read(saved(form, [1, 2, 1, 2], WARDS)))[0].schema
    assert bound(wards, saved(form, [1, 2, 3], WARDS)) == ["east", "west", "3"]
    codes = schema_of([1, 2], kinds={"x": "categorical"})
    assert bound(codes, saved(form, [1, 2], WARDS)) == ["1", "2"]


def test_a_target_to_test_on_keeps_its_labels_beside_an_unlabelled_code():
    def outcomes(y):
        labels = {"y": {0: "well", 1: "ill"}}
        return read(statistical("dta", {"x": [1.0, 2, 3], "y": y}, variable_value_labels=labels))

    schema = problem(outcomes([0, 1, 1]))[0].schema
    labels = labelled_rows(schema, outcomes([0, 1, 9]))[0].labels
    assert [schema.outcome.labels[label] for label in labels[:2]] == ["well", "ill"]


def test_a_lettered_gap_with_a_label_is_a_gap():
    content = statistical(
        "dta",
        {"x": [1, "a", 2, 1], "y": [0, 1, 1, 0]},
        variable_value_labels={"x": {**WARDS, "a": "refused"}},
        missing_user_values={"x": ["a"]},
    )
    assert contents(read(content))["x"] == ["east", None, "west", "east"]


@pytest.mark.parametrize("form", ["sav", "dta", "sas7bdat", "xport"])
def test_a_file_that_is_cut_short_is_refused(form):
    content = statistical(form, {name: [float(n) for n in range(400)] for name in "xzy"})
    for share in (0.55, 0.7, 0.9):
        with pytest.raises(Malformed, match="cut short"):
            read(content[: int(len(content) * share)])


def test_a_column_that_has_lost_its_name_is_damage():
    content = statistical("dta", {"debt": [1.0, 2], "y": [0, 1]})
    with pytest.raises(Malformed, match="damaged: a column has no name"):
        read(content.replace(b"debt", b"\0ebt"))


@pytest.mark.parametrize(
    ("form", "how"),
    [
        ("sav", {"row_compress": True}),
        ("sav", {"compress": True}),
        *((form, {}) for form in ("sav", "dta", "sas7bdat", "xport")),
    ],
)
@pytest.mark.parametrize("n_rows", [14, 700])
def test_a_long_file_is_read_in_batches(monkeypatch, form, how, n_rows):
    monkeypatch.setattr(statistical_module, "_BATCH_CELLS", 12)
    file = as_file(saved(form, range(n_rows), **how))
    sheet = statistical_module.read_statistical(form, file, ReadOptions(), Allowance(LIMITS), ())
    assert sheet.columns[0].entries.to_pylist() == list(range(n_rows))


@pytest.mark.parametrize(
    ("form", "display", "number"),
    [
        ("dta", "%tdDD/NN/CCYY", 23436),
        ("dta", "%tm", 770),
        ("dta", "%tcDDmonCCYY_HH:MM", 23436 * 86_400_000),
        ("sas7bdat", "MONYY7.", 23436),
        ("xport", "YYMMDD10.", 23436),
        ("sav", "MOYR8", 161211 * 86_400),
        ("sav", "DATETIME20", 161211 * 86_400),
    ],
)
def test_a_number_that_is_shown_as_a_date_is_one(form, display, number):
    table = read(saved(form, [number] * 2, variable_format={"x": display}))
    assert (kinds(table)["x"], contents(table)["x"][0]) == ("date", seconds(2024, 3, 1))


def test_a_tree_that_learned_the_bare_numbers_of_dates_still_gets_them():
    content = saved("dta", [23436], variable_format={"x": "%tdDD/NN/CCYY"})
    assert bound(schema_of([23000, 24000]), content) == [23436]


def stays():
    for form, display, per_hour in [
        ("sav", "TIME8", 3600),
        ("sav", "DTIME11", 3600),
        ("sas7bdat", "TIME8.", 3600),
        ("dta", "%tcHH:MM", 3_600_000),
    ]:
        yield saved(form, [h * per_hour for h in HOURS], variable_format={"x": display})
    for display in ("[h]:mm:ss", "h:mm"):
        book, file = openpyxl.Workbook(), io.BytesIO()
        book.active.append(["x", "y"])
        for row, hours in enumerate(HOURS, 2):
            book.active.append([hours / 24, row % 2])
            book.active.cell(row, 1).number_format = display
        book.save(file)
        yield file.getvalue()
    yield parquet(x=pd.Series([datetime.timedelta(hours=h) for h in HOURS]), y=[0, 1, 0, 1])


@pytest.mark.parametrize("content", list(stays()), ids=lambda _: "")
def test_a_duration_is_its_seconds(content):
    assert contents(read(content))["x"] == [hours * 3600 for hours in HOURS]
