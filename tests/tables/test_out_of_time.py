"""With an `order_column`, the test rows come after all the training rows."""

import numpy as np
import pandas as pd
import pytest

from mctree.errors import Invalid
from mctree.problems import settle_job, settled_problem
from mctree.tables.training.out_of_time import start_of_test_rows
from tests.support.outcomes import EXAMPLES, defaults
from tests.tables.samples import LIMITS, codes, job, read

LOANS = defaults(100).frame.rename(columns={"default": "y"})


def table_of(frame):
    return read(frame.to_csv(index=False))


def settled(frame, **options):
    options = {"order_column": "when", "test_fraction": 0.2} | options
    return settle_job(table_of(frame), job(**options), LIMITS)


@pytest.mark.parametrize("kind", EXAMPLES)
def test_the_latest_rows_are_held_out_wherever_they_stand_in_the_file(kind):
    example, days = EXAMPLES[kind](200), np.random.default_rng(0).permutation(200)
    dates = (pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    table = table_of(example.frame.assign(when=dates))
    options = job(**example.options, order_column="when", test_fraction=0.25)
    found = settle_job(table, options, LIMITS)
    assert found.split.test.tolist() == np.flatnonzero(days >= 150).tolist()
    assert found.split.train.tolist() == np.flatnonzero(days < 150).tolist()
    assert start_of_test_rows(table, found) == "2023-05-31"
    schema = settled_problem(table, found, LIMITS)[0].schema
    assert "when" in schema.other_columns


@pytest.mark.parametrize(
    ("sizes", "n_test", "warned"),
    [
        ([50, 27, 23], 23, False),
        ([70, 13, 17], 17, False),
        ([40, 60], 60, True),
        ([99, 1], 1, True),
    ],
)
def test_equal_values_stay_together_as_near_the_fraction_as_they_allow(sizes, n_test, warned):
    found = settled(LOANS.assign(when=np.repeat(2020 + np.arange(len(sizes)), sizes)))
    assert found.split.test.tolist() == list(range(100 - n_test, 100))
    assert ("uneven_test_rows" in codes(found.warnings)) == warned


def test_a_row_of_unknown_time_is_on_neither_side():
    loans = LOANS.assign(when=np.where(np.arange(100) % 10, np.arange(100) + 0.5, np.nan))
    found = settled(loans)
    assert len(found.split.test) == 18
    assert sorted([*found.split.train, *found.split.test]) == [n for n in range(100) if n % 10]
    assert "rows_without_order" in codes(found.warnings)
    everything = settled(loans, test_fraction=0)
    assert len(everything.split.train) == 100
    assert "no_test_rows" in codes(everything.warnings)


def test_the_late_rows_of_earlier_people_are_on_neither_side():
    loans = LOANS.assign(when=np.arange(100), who=[f"p{n % 90}" for n in range(100)])
    found = settled(loans, group_column="who")
    assert found.split.train.tolist() == list(range(80))
    assert found.split.test.tolist() == list(range(80, 90))
    assert "returning_groups" in codes(found.warnings)
    assert len(settled(loans, group_column=False).split.test) == 20


def test_a_test_period_without_events_is_pointed_out():
    found = settled(LOANS.assign(when=np.arange(100), y=[0, 1] * 40 + [0] * 20))
    assert any("test rows have no case of 1" in warning["message"] for warning in found.warnings)


def test_a_count_is_so_many_rows():
    loans = LOANS.assign(when=np.arange(100), n=[1] * 99 + [25])
    assert settled(loans, count_column="n").split.test.tolist() == [99] * 25


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"when": ["spring", "autumn"] * 50}, {}, "not read as dates or numbers"),
        ({"when": 2024}, {}, "fewer than two values"),
        ({"who": list("abcd") * 25}, {"group_column": "who"}, "set group_column to false"),
        ({"y": [0, 1] * 45 + [2] * 10}, {}, "80 rows before the test rows have no case of 2"),
        ({"y": [0] * 90 + [1] * 10}, {"outcome": "count"}, "80 rows before the test rows have"),
        (
            {"y": np.arange(100) + 1, "died": [0] * 90 + [1] * 10},
            {"event_column": "died", "event_value": 1},
            "before the test rows have no event",
        ),
        ({}, {"order_column": "y"}, "It is the target"),
        ({}, {"test_dataset_id": "other", "test_fraction": None}, "gives the test rows"),
    ],
)
def test_an_order_that_leaves_nothing_to_learn_or_test_is_refused(columns, options, cause):
    with pytest.raises(Invalid, match=f"^order_column: .*{cause}"):
        settled(LOANS.assign(**{"when": np.arange(100), **columns}), **options)
