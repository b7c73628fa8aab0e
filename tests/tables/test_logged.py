"""What a log keeps of a request is read again as it was then, and makes a table that is too."""

import io

import numpy as np
import pytest

from mctree.limits import Limits
from mctree.options import JobOptions
from mctree.problems import build_problem, settle_job
from mctree.tables import Binder, ReadOptions, read_file
from mctree.tables.binding.keeping import RecordKeeper, RecordReader
from mctree.tables.logged.dataset import Logged, table_of_log, without_learned
from mctree.tables.logged.roles import Roles
from mctree.tables.training.labelled import select_rows

LIMITS = Limits()
JOB = {"target": "bad", "ignore": ["sex"], "weight_column": "weight"}
HEADER = "amount;opened;share;zip"
# Each is a file, its options, and its amounts.
FILES = {
    "as trained": (f"{HEADER}\n1.250,5;03/04/2025;45%;01\n-999;13/04/2025;450%;02\n", {}, 1250.5),
    "other styles": (
        f"{HEADER}\n1,250;03/04/2025;45;01\nunk;04/13/2025;7;unk\n".replace(";", "\t"),
        {"decimal": ".", "date_order": "mdy", "missing_values": ["unk"]},
        1250,
    ),
    "other names": (f"{HEADER.upper()}\n2,5;2025-04-03;0,5;01\n;;;02\n", {}, 2.5),
}


@pytest.fixture(scope="module")
def schema():
    """Of a continental file, with a row number, a column that is ignored, and weights."""
    rng = np.random.default_rng(0)
    lines = [
        f"{rng.integers(1, 900)},5;{rng.integers(13, 28)}/03/2024;{rng.integers(1, 99)}%;"
        f"0{n % 3 + 1};R{n:04};{'fm'[n % 2]};{rng.integers(1, 4)};{'yes' if n % 5 else 'no'}"
        for n in range(120)
    ]
    text = "\n".join([f"{HEADER};row_id;sex;weight;bad", *lines])
    table = read_file(io.BytesIO(text.encode()), ReadOptions(missing_values=["-999"]), LIMITS)
    return build_problem(table, JobOptions(**JOB), LIMITS)[0].schema


def log_table(schema, binder, *bounds, outcome=lambda row: None):
    reader, kept = RecordReader(binder), [k for b in bounds for k in RecordKeeper(binder).kept(b)]
    decisions = (
        Logged(
            f"dec_{row}", 1e9 + row, one.case_id, reader.read(one.record, one.exact), outcome(row)
        )
        for row, one in enumerate(kept)
    )
    return table_of_log(Roles(schema, JOB, binder.case_column), [], decisions, LIMITS)


def bound_file(binder, name):
    text, options, _ = FILES[name]
    return binder.file(io.BytesIO(text.encode()), ReadOptions(**options), LIMITS)


@pytest.mark.parametrize("name", FILES)
def test_a_kept_row_of_a_file_is_read_as_the_file_was(schema, name):
    binder = Binder(schema)
    bound = bound_file(binder, name)
    kept = list(RecordKeeper(binder).kept(bound))
    records = [RecordReader(binder).read(one.record, one.exact) for one in kept]
    assert [record["amount"] for record in records] == [FILES[name][2], None]
    np.testing.assert_array_equal(binder.records(records, LIMITS).rows.values, bound.rows.values)
    assert all(isinstance(cell, str) for cell in kept[0].record.values())  # as it was sent


def test_a_log_of_files_and_records_in_any_style_is_scored_as_it_was_answered(schema):
    binder = Binder(schema)
    records = [{"amount": 7, "opened": "05/06/2025", "share": 45, "zip": "03"}, {"amount": "7,25"}]
    bounds = [binder.records(records, LIMITS), *(bound_file(binder, name) for name in FILES)]
    table = log_table(schema, binder, *bounds)
    answered = np.hstack([bound.rows.values for bound in bounds])
    np.testing.assert_array_equal(select_rows(schema, table).rows.values, answered)


def cases(n_cases, times=1):
    return [
        {"case": n % n_cases, "amount": n, "zip": "01", "row_id": n % 2, "sex": "f", "bad": "yes"}
        for n in range(n_cases * times)
    ]


def test_retraining_offers_only_the_features_and_reads_clients_as_before(schema):
    binder = Binder(schema, case_column="case")
    records = [r | {"opened": f"{n % 9 + 1}/2/2025"} for n, r in enumerate(cases(20, times=3))]
    table = log_table(
        schema,
        binder,
        binder.records(records, LIMITS, strict=True),
        outcome=lambda row: None if row % 20 == 0 else {"bad": ("no", "yes")[row % 2]},
    )
    assert table.columns[table.names.index("bad")].n_missing == 3  # not what the requests said
    retrained = build_problem(table, JobOptions(**JOB), LIMITS)[0].schema
    readings = {feature.name: feature.reading for feature in schema.features}
    assert {f.name: f.reading for f in retrained.features} == {
        name: readings[name] for name in ("amount", "opened", "zip")
    }
    split = settle_job(table, JobOptions(**JOB), LIMITS).split
    assert len(split.test)
    assert not set(split.train % 20) & set(split.test % 20)


def test_a_grown_log_is_scored_without_the_decisions_and_cases_that_were_learned(schema):
    binder = Binder(schema, case_column="case")
    first = [{"amount": 1}, *cases(3)]
    small, grown = (
        log_table(schema, binder, binder.records(records, LIMITS))
        for records in (first, [*first, *cases(4), {"amount": 1}])
    )
    assert without_learned(small, np.array([0, 1]), grown, np.arange(9)).tolist() == [
        *(2, 3, 5, 6, 7, 8)
    ]


def test_no_value_of_an_unchecked_column_keeps_a_log_from_being_a_table(schema):
    binder = Binder(schema)
    odd = [[1], {"a": 2}, "x" * 40_000, 2**70, "03/04/2025", "1,250", True]
    records = [{"amount": 1, "sex": value, "row_id": value, "weight": value} for value in odd]
    table = log_table(schema, binder, binder.records(records, LIMITS))
    assert table.columns[table.names.index("sex")].n_distinct == len(odd)
    assert len(select_rows(schema, table).rows) == len(odd)
