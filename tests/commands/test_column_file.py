"""Labels, units, directions and reason codes come from a small table."""

import io

import pandas as pd
import pytest

from mctree_service.commands.client import Failure
from mctree_service.commands.column_file import read_columns
from tests.support.jobs import as_csv, two_classes


def read(content, decimal=None):
    return read_columns(
        io.BytesIO(content.encode() if isinstance(content, str) else content), decimal
    )


def test_each_cell_keeps_its_text_and_an_empty_one_says_nothing():
    assert read(
        "Column;Label;Unit;Direction;Reason code;Levels;Cost;Fixed\n"
        "na;NA;mmol/l;Increasing;007;;1,5;\n"
        'grade;;;;;"low, mid, high";2;yes\n'
        "site;;;;;;;\n"
        "age;Größe;;;;;;\n"
    ) == {
        "na": {
            "label": "NA",
            "unit": "mmol/l",
            "monotone": "increasing",
            "reason_code": "007",
            "cost": 1.5,
        },
        "grade": {"levels": ["low", "mid", "high"], "cost": 2, "fixed": True},
        "age": {"label": "Größe"},
    }


@pytest.mark.slow
def test_it_may_be_a_workbook():
    book = io.BytesIO()
    about = {"column": ["age", "dose"], "reason_code": [12, None], "cost": [None, 0.25]}
    pd.DataFrame(about).to_excel(book, index=False)
    assert read(book.getvalue()) == {"age": {"reason_code": "12"}, "dose": {"cost": 0.25}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("column,lable\nage,Age\n", "'lable' is unknown. Did you mean 'label'"),
        ("label,unit\nAge,years\n", "needs the heading column"),
        ("column,direction,monotone\nage,a,b\n", "Two headings mean monotone"),
        ("column,label\nage,Age\n,Dose\n", "Line 3 names no column"),
        ("column,label\nage,Age\nage,Years\n", "Line 3 names 'age' again"),
        ("column,direction\nage,up\n", "Line 2, of 'age'.*'increasing' or 'decreasing'"),
        ("column,cost\nage,1\ndose,dear\n", "dear|Line 3, of 'dose': cost"),
        ("column,cost\nage,-1\n", "Line 2, of 'age': cost"),
        ("", "cannot be used"),
        pytest.param("column,label\n" + "a,b\n" * 2**18, "over 1 MiB", id="large"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Failure, match=cause):
        read(content)


def test_train_takes_it_beneath_the_flags(run, service, tmp_path):
    path = tmp_path / "columns.csv"
    path.write_text("column,label,unit,direction\nage,Age at entry,years,decreasing\n")
    shown = run(
        *("train", "-", "--target", "outcome", "--positive-class", "ill", "--columns", path),
        *("--monotone", "age=increasing", "--max-leaves", 2, "--no-alternatives"),
        *("--min-leaf-share", 0.2, "--order-column", "pulse"),
        input=as_csv([row | {"pulse": n} for n, row in enumerate(two_classes())]),
    ).stdout
    assert all(words in shown for words in ("Age at entry", " years"))
    options = service.client.get(f"/jobs/{shown.split()[1].rstrip(',')}").json()["options"]
    assert options["features"]["age"]["monotone"] == "increasing"
    chosen = options["min_leaf_share"], options["order_column"], options["alternatives"]
    assert chosen == (0.2, "pulse", False)
