"""A file to predict is read in training's encoding and zone, from the sheet with its columns."""

from dataclasses import replace

import pandas as pd
import pytest

from mctree.errors import Invalid
from mctree.tables import Binder, ReadOptions, file_pieces, read_frame
from tests.tables.samples import (
    LIMITS,
    as_file,
    codes,
    decoded,
    of_file,
    parquet,
    problem,
    read,
    schema_of,
    seconds,
    with_labels,
    workbook,
)

TEN_IN_TOKYO = seconds(2024, 3, 1, 1)


def trained_in(encoding, values):
    content = with_labels(values * 10).encode(encoding)
    return problem(read(content, encoding=encoding))[0].schema


def in_zones(*offsets):
    schema = schema_of(["2024-03-01T08:00+09:00", "2024-03-02T08:00+09:00"])
    [feature] = schema.features
    feature = replace(feature, reading={**feature.reading, "offsets": list(offsets)})
    return replace(schema, features=(feature,))


@pytest.mark.parametrize(("encoding", "value"), [("cp850", "A Coruña"), ("gbk", "男")])
def test_a_file_is_read_in_the_encoding_of_training_whole_or_in_pieces(encoding, value):
    schema = trained_in(encoding, [value, "other"])
    bound = of_file(schema, f"x\n{value}\n".encode(encoding))
    assert (decoded(schema, bound.rows)["x"], bound.warnings) == ([value], {})
    assert decoded(schema, of_file(schema, f"x\n{value}\n").rows)["x"] == [value]
    content = with_labels([value] * 3).encode(encoding)
    pieces = file_pieces(as_file(content), ReadOptions(), {}, 2)
    parts = [of_file(schema, piece.content, **piece.options) for piece in pieces]
    assert [decoded(schema, part.rows)["x"] for part in parts] == [[value] * 2, [value]]


def test_an_encoding_in_which_no_category_is_known_is_refused():
    schema, content = trained_in("cp1252", ["Logroño", "Lugo"]), "x\nLogroño\n".encode("cp850")
    with pytest.raises(Invalid, match=r"Logro¤o.*Set encoding"):
        of_file(schema, content)
    assert decoded(schema, of_file(schema, content, encoding="cp850").rows)["x"] == ["Logroño"]
    with_a_new_town = of_file(schema, "x\nLogroño\nCádiz\n".encode("cp1252"))
    assert decoded(schema, with_a_new_town.rows)["x"] == ["Logroño", "Cádiz"]


def test_a_time_without_a_zone_is_in_that_of_training():
    schema, times = in_zones(9), ["2024-03-01T01:00Z", "2024-03-01 10:00"]
    records = Binder(schema).records([{"x": time} for time in times], LIMITS)
    for bound in (records, of_file(schema, with_labels(times))):
        assert bound.rows.values[0].tolist() == [TEN_IN_TOKYO] * 2
        assert codes(bound.warnings[1]) == ["assumed_zone"]
    assert 0 not in records.warnings
    told = of_file(schema, "x\n2024-03-01 01:00\n", utc_offset=0)
    assert (told.rows.values[0, 0], told.warnings) == (TEN_IN_TOKYO, {})


def test_a_time_without_a_zone_is_refused_after_training_in_several():
    schema = in_zones(1, 2)
    with pytest.raises(Invalid, match="a time with its offset"):
        Binder(schema).records([{"x": "2024-03-01 10:00"}], LIMITS)
    with pytest.raises(Invalid, match="set utc_offset"):
        of_file(schema, "x\n2024-03-01 10:00\n")
    assert of_file(schema, "x\n2024-03-01 10:00\n", utc_offset=9).rows.values == TEN_IN_TOKYO


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/St_Johns"])
def test_a_typed_time_keeps_its_zone(zone):
    times = pd.to_datetime(["2024-03-01T01:00Z", None]).tz_convert(zone)
    schema = in_zones(9)
    for bound in (
        of_file(schema, parquet(x=times)),
        Binder(schema).frame(pd.DataFrame({"x": times})),
    ):
        assert (decoded(schema, bound.rows)["x"], bound.warnings) == ([TEN_IN_TOKYO, None], {})


def test_training_on_typed_times_learns_their_zone():
    times = pd.date_range("2024-03-01", periods=4, freq="h", tz="Asia/Tokyo")
    schema = problem(read_frame(pd.DataFrame({"x": times, "y": [0, 0, 1, 1]})))[0].schema
    assert of_file(schema, "x\n2024-03-01 10:00\n").rows.values == TEN_IN_TOKYO


def test_the_sheet_to_predict_is_the_one_with_the_columns():
    schema = schema_of([1, 2, 3, 4])
    book = workbook(Codebook=[["name", "means"], ["w", "weight"], ["z", "spare"]], New=[["x"], [7]])
    assert of_file(schema, book).rows.values.tolist() == [[7]]


def test_sheets_with_the_same_columns_are_not_chosen_between():
    book = workbook(May=[["x", "y"], [1, "a"], [2, "b"]], June=[["Visits"], ["x", "y"], [3, "a"]])
    for reader in (read, lambda content: of_file(schema_of([1, 2]), content)):
        with pytest.raises(Invalid, match=r"'May', 'June' have the same columns. Set sheet"):
            reader(book)
    assert read(book, sheet="May").n_rows == 2
