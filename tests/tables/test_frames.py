"""Tables given as pandas, Polars and Arrow frames, or as bare matrices."""

import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest

from mctree.tables import Binder, read_frame
from tests.tables.samples import (
    contents,
    decoded,
    kinds,
    problem,
    read,
    statistical,
)

PERIODS = ["D", "W", "W-WED", "M", "Q", "Q-MAR", "Y", "Y-JUN", "h"]
PANDAS = pd.DataFrame(
    {
        **{unit: pd.period_range("2020-05-17", periods=3, freq=unit) for unit in PERIODS},
        "band": pd.interval_range(0, 3),
        "branch": pd.Categorical([30, 10, 30]),
        "pain": pd.Categorical(["mild", "severe", None], ["mild", "bad", "severe"], ordered=True),
        "y": ["a", "b", "a"],
    }
)


@pytest.mark.parametrize("reader", [read_frame, lambda frame: read(frame.to_parquet())])
def test_periods_intervals_and_categories_of_pandas(reader):
    table = reader(PANDAS)
    found = contents(table)
    for unit in PERIODS:
        assert found[unit] == [period.start_time.timestamp() for period in PANDAS[unit]]
    assert (found["band"], found["branch"]) == (["(0, 1]", "(1, 2]", "(2, 3]"], [30, 10, 30])
    assert kinds(table)["branch"] == "categorical"
    assert list(table.columns[-2].levels) == ["mild", "bad", "severe"]


def test_files_are_read_where_pandas_is_not_installed(tmp_path):
    (tmp_path / "pandas.py").write_text("raise ModuleNotFoundError")
    PANDAS[["M", "band"]].to_parquet(tmp_path / "parquet")
    (tmp_path / "spss").write_bytes(statistical("sav", {"age": [31], "ward": ["east"]}))
    program = (
        "from mctree import limits, tables\n"
        "for name in 'parquet', 'spss':\n"
        " t = tables.read_file(open(name, 'rb'), tables.ReadOptions(), limits.Limits())\n"
        " print([column.examples[0] for column in t.columns[:2]])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=tmp_path)
    assert printed.splitlines() == ["['2020-05-01', '(0, 1]']", "[31, 'east']"]


def test_bands_and_objects_of_a_pandas_frame():
    keys = [uuid.UUID(int=n) for n in (1, 2, 1)]
    frame = pd.DataFrame({"band": pd.cut([9, 1, 9], [0, 3, 6, 10]), "key": keys, "y": [0, 1, 0]})
    table = read_frame(frame)
    assert contents(table) == {
        "band": ["(6, 10]", "(0, 3]", "(6, 10]"],
        "key": list(map(str, keys)),
        "y": [0, 1, 0],
    }
    assert table.columns[0].levels == ("(0, 3]", "(3, 6]", "(6, 10]")
    with pytest.raises(TypeError, match=r"Column 'key'.*not set"):
        read_frame(frame.assign(key=[{1}, {2}, {3}]))


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.DataFrame.to_arrow])
def test_frames_of_polars_and_arrow(convert):
    frame = pl.DataFrame(
        {
            "seen": pl.Series([10**18, None, 2 * 10**18], dtype=pl.Datetime("ns")),
            "code": [2**60, None, 2**60 + 1],
            "pain": pl.Series(["low", "high", None], dtype=pl.Enum(["low", "high"])),
        }
    )
    table = read_frame(convert(frame), [0, 1, 1], target="y")
    expected = {
        "seen": [1e9, None, 2e9],
        "code": [2**60, None, 2**60 + 1],
        "pain": ["low", "high", None],
    }
    assert contents(table) == {**expected, "y": [0, 1, 1]}
    assert table.columns[2].levels == ("low", "high")
    schema = problem(table)[0].schema
    assert decoded(schema, Binder(schema).frame(convert(frame)).rows) == expected


def test_the_labels_of_a_frame_are_kept_as_they_are():
    y = ["A", "a", " a", "?", "1", "1.0"]
    assert contents(read_frame([[n] for n in range(6)], np.array(y), target="y"))["y"] == y


def test_a_bare_matrix_keeps_every_column():
    X = np.arange(60).reshape(-1, 1)
    assert contents(read_frame(X, X[:, 0] > 30, target="y"))["x0"] == list(range(60))


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([1, 2], "2D"),
        ([[np.inf], [1.0]], "infinity"),
        ([[1]], "inconsistent"),
        ([[], []], "0 feature"),
    ],
)
def test_an_unfit_matrix_is_refused(X, cause):
    with pytest.raises(ValueError, match=cause):
        read_frame(X, [0, 1])
