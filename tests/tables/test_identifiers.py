"""Columns that name a row rather than describe it are left out, or pointed out."""

import numpy as np
import pytest

from tests.tables.samples import (
    contents,
    kinds,
    read,
    table_of,
    warned,
    with_labels,
)


@pytest.mark.parametrize(
    ("name", "cells", "code"),
    [
        ("n", range(1, 41), "identifier"),
        ("n", [n for n in range(5000, 5050) if n % 10], "identifier"),
        ("CustomerID", [n * 37 % 1009 for n in range(40)], "identifier"),
        ("lfdn", np.sort(np.random.default_rng(0).choice(10**6, 300, replace=False)), "identifier"),
        ("email", [f"u{n}@example.org" for n in range(40)], "identifier"),
        ("patient", [n // 4 for n in range(80)], "identifier"),
        ("remark", [f"seen on ward {n} and sent home" for n in range(40)], "free_text"),
    ],
)
def test_identifiers_and_free_text_are_left_out_unless_named(name, cells, code):
    text = with_labels(cells, name=name)
    assert (code, name) in warned(read(text).warnings)
    assert read(text).describe()[0]["left_out"]
    named = read(text, kinds={name: kinds(read(text))[name]})
    assert name in contents(named, group_column=False)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", [n * 37 % 1009 for n in range(40)]),
        ("age", range(20, 70)),
        ("paid", [n * 37 % 1009 for n in range(40)]),
        ("paid", [1000 + n * 37 % 1009 for n in range(40)]),
        ("income", np.unique(np.random.default_rng(0).lognormal(11, 0.5, 300).astype(int))),
        ("uric_acid", [200 + n * 37 % 409 for n in range(40)]),
        ("dose", range(0, 80, 2)),
        ("class_rank", np.random.default_rng(0).permutation(40) + 1),
        ("branch_id", [n % 12 for n in range(600)]),
        ("education_num", [n % 16 for n in range(64)]),
        ("day", [f"2024-01-{n:02}" for n in range(1, 31)]),
    ],
)
def test_ordinary_columns_are_not_taken_for_identifiers(name, cells):
    assert not read(with_labels(cells, name=name)).warnings


def test_thousands_of_categories_are_pointed_out():
    table = read(with_labels([f"town {n % 2000}" for n in range(6000)]))
    assert "2,000" in warned(table.warnings)["many_categories", "x"]


SHUFFLED = np.random.default_rng(0).permutation(90)[:40]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", SHUFFLED),
        ("Unnamed: 0", SHUFFLED % 30),
        ("contact", SHUFFLED * 10**7 + 2_000_000_017),
        ("pid", SHUFFLED * 997 + 10_000),
        ("pid", SHUFFLED**3 + 2),
        ("hhid", np.sort(SHUFFLED) * 7),
        ("lfdn", np.random.default_rng(0).permutation(40) + 1),
        ("mobile_no", SHUFFLED + 555_000),
    ],
)
def test_row_indexes_and_telephone_numbers_are_left_out(name, cells):
    assert read(table_of(**{name: cells}, z=SHUFFLED % 3, y="ab" * 20)).describe()[0]["left_out"]
    assert not read(with_labels(SHUFFLED * 1000 + 1_700_000_000)).describe()[0]["left_out"]


def test_serial_codes_are_people_unless_named_as_codes_or_given_a_kind():
    def may_group(name, **overrides):
        cells = [f"C{n % 30:02}" for n in range(120)]
        return read(with_labels(cells, name=name), **overrides).columns[0].may_group

    assert may_group("who")
    assert not may_group("diagnosis")
    assert not may_group("who", kinds={"who": "categorical"})


@pytest.mark.parametrize("name", ["patient_name", "CustomerName", "full_name", "email"])
def test_a_name_that_repeats_is_a_person(name):
    cells = [f"{first} {last}" for first in "ABCDE" for last in "VWXYZ"] * 6
    assert read(with_labels(cells, name=name)).columns[0].may_group
    assert not read(with_labels(cells, name="drug_name")).columns[0].may_group
