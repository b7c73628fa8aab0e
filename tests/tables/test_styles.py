"""A cell keeps its meaning, whatever decimal mark or date order its neighbours have."""

import numpy as np
import pytest

from mctree.errors import Invalid
from tests.tables.samples import (
    INCOMES,
    MONTH_FIRST,
    codes,
    column,
    contents,
    labelled_rows,
    of_file,
    problem,
    read,
    schema_of,
    seconds,
    table_of,
    warned,
    with_labels,
)


def test_an_odd_cell_in_a_file_to_predict_is_read_only_where_it_leaves_no_doubt():
    schema = schema_of(INCOMES)
    bound = of_file(schema, with_labels(["75", "68,10"]))
    assert bound.rows.values[0].tolist() == [75, 68.1]
    assert codes(bound.warnings[1]) == ["other_style"]
    with pytest.raises(Invalid, match=r"'68,10'.*'75,200' is unclear.*decimal"):
        of_file(schema, with_labels(["75,200", "68,10"]))
    with pytest.raises(Invalid, match=r"'68,10' \(line 32\)"):
        of_file(schema, with_labels([*INCOMES, "68,10"]))


def test_one_cell_of_another_column_changes_no_row():
    training = table_of(x=INCOMES, z=range(0, 60, 2), y="ab" * 15)
    bound = of_file(problem(read(training))[0].schema, table_of(x=["75,200", "5"], z=["4", "1,2"]))
    assert bound.rows.values.tolist() == [[75200, 5], [4, 1.2]]


def test_one_date_in_another_order_is_asked_about():
    schema, text = schema_of(MONTH_FIRST), with_labels(["02/03/2024", "13/03/2024"])
    with pytest.raises(Invalid, match=r"'13/03/2024'.*date_order"):
        of_file(schema, text)
    bound = of_file(schema, text, date_order="dmy")
    assert bound.rows.values[0].tolist() == [seconds(2024, 3, 2), seconds(2024, 3, 13)]


def test_a_file_in_another_style_says_so_even_when_told_or_tested_on():
    schema, european = schema_of(INCOMES), with_labels(["1,5", "2,25", "3,125"], ";")
    assert of_file(schema, european).rows.values[0].tolist() == [1.5, 2.25, 3.125]
    assert codes(of_file(schema, european).warnings[2]) == ["other_style"]
    assert codes(of_file(schema, european, decimal=",").notices) == ["other_style"]
    assert codes(labelled_rows(schema, read(european))[1]) == ["other_style"]
    assert not of_file(schema, with_labels(INCOMES)).warnings


NUMBERS = [
    "75,200",
    "1.250",
    "68,10",
    "1,2",
    "3.5",
    "4.75",
    "0,125",
    "1.234,5",
    "1,234.5",
    "900",
    "",
]
DATES = ["02/03/2024", "04/05/2024", "13/03/2024", "14/03/2024", "03/15/2024", "2024-01-02", ""]
TRAINED = {
    "numeric": [INCOMES, ["1,5", "2,25"], ["1.5", "2.25"], ["1", "2"], ["1.5"] * 30 + ["68,10"]],
    "date": [MONTH_FIRST, ["13/01/2024", "14/01/2024"], ["2024-01-02", "2024-01-03"]],
}


@pytest.mark.parametrize("seed", range(12))
def test_a_row_never_depends_on_the_other_rows_without_a_warning(seed):
    rng, n_compared = np.random.default_rng(seed), 0
    kind = ["numeric", "numeric", "date"][seed % 3]
    pool, trained = NUMBERS if kind == "numeric" else DATES, TRAINED[kind]
    cells = trained[rng.integers(len(trained))]
    training = table_of(rng.choice([",", ";"]), x=cells, z=cells, y=("ab" * 20)[: len(cells)])
    schema = problem(read(training, decimal="." if cells is INCOMES else None))[0].schema

    def read_as(delimiter, rows):
        try:
            return of_file(
                schema, table_of(delimiter, x=rows[:, 0], z=rows[:, 1], y="a" * len(rows))
            )
        except Invalid:
            return None

    for delimiter in rng.choice([",", ";", "\t"], 6):
        rows = rng.choice(pool, (rng.integers(2, 7), 2))
        whole = read_as(delimiter, rows)
        for row in range(len(rows) if whole else 0):
            alone = read_as(delimiter, rows[row : row + 1])
            n_compared += 1
            if "other_style" not in codes(whole.warnings.get(row, [])):
                np.testing.assert_array_equal(alone.rows.values[:, 0], whole.rows.values[:, row])
    assert n_compared


def test_in_training_one_cell_does_not_turn_thousands_into_decimals():
    assert column([*INCOMES, "68,10"]) == [*(n * 1000 + 300 for n in range(20, 80, 2)), None]
    for sign in ("$", ""):
        amounts = [sign + cell for cell in INCOMES]
        text = table_of(picks=["1,2", *"123" * 9, "1", "2"], x=amounts, y="ab" * 15)
        with pytest.raises(Invalid, match=r"'picks'.*numbers or lists"):
            read(text)
        assert contents(read(text, kinds={"picks": "categorical"}))["x"][0] == 20300


def test_one_date_among_many_does_not_settle_their_order():
    with pytest.raises(Invalid, match="date_order to dmy or mdy"):
        column(["01/02/2024"] * 30 + ["13/02/2024"])


@pytest.mark.parametrize(
    ("cells", "other"),
    [
        (["1", "1,3", "2", "2,4"], "5"),
        (["3,1", "1", "2", "1"], "5.5"),
        (["1,2", "1", "2"] * 9 + ["1,2,3"], "5"),
    ],
)
def test_lists_are_not_decimals(cells, other):
    table = read(table_of(x=cells, z=[other] * len(cells), y="ab" * (len(cells) // 2)))
    assert contents(table)["x"] == cells
    assert ("read_as_codes", "x") in warned(table.warnings)
    assert column(["1", "1,3", "2,4"], ";") == [1, 1.3, 2.4]
    with pytest.raises(Invalid, match="numbers or lists"):
        column(["1", "1,3"], "\t")
