"""Evaluation from a table: which of its rows count, and in what."""

import numpy as np
import pytest

from mctree.editing import own_tree
from mctree.errors import Invalid
from mctree.tables.evaluating import evaluate_table
from mctree.tables.training.labelled import all_cases
from tests.tables.samples import codes, job, problem, read, table_of

STUMP = {"test": {"feature": "x", "op": "<", "threshold": 50}, "yes": {}, "no": {}}
X = [n + 0.5 for n in (*range(99, 0, -2), *range(0, 100, 2))]
Y = ["low" if x < 50 else "high" for x in X]


def evaluated(columns, by=None, trained_with=(), **options):
    built, _ = problem(read(table_of(x=X, y=Y, **dict(trained_with))), **options)
    subject, table = (
        (own_tree(STUMP, built, job(**options)), built.schema),
        read(table_of(**columns)),
    )
    cases = all_cases(built.schema, table)
    return evaluate_table(
        subject, table, cases, cases, include_training_rows=False, by=by, rival=subject
    )


def test_a_label_that_training_lacked_counts_as_wrong():
    found = evaluated({"x": X, "y": ["other"] * 20 + Y[20:]})
    assert (found["metrics"]["n"], found["metrics"]["accuracy"]) == (100, 0.8)
    assert found["metrics"]["confusion"]["(unknown)"] == {"high": 20, "low": 0, "(unknown)": 0}
    assert np.isfinite(found["metrics"]["log_loss"])
    assert found["difference"]["accuracy"]["value"] == 0
    assert "unknown_classes" in codes(found["warnings"])


def test_a_row_without_an_outcome_counts_in_drift_alone():
    found = evaluated({"x": X, "y": ["" if x > 60 else y for x, y in zip(X, Y, strict=True)]})
    assert (found["n"], found["metrics"]["n"], found["psi"]) == (100, 60, 0)
    assert codes(found["warnings"]) == ["unlabelled_rows"]


def test_a_row_of_weight_0_is_no_case():
    weights = {"w": [1.5, 2.5] * 50}
    found = evaluated({"x": X, "y": Y, "w": [0, 2] * 50}, None, weights, weight_column="w")
    assert found["n"] == 50


def test_copies_of_the_rows_do_not_narrow_the_intervals():
    wrong = Y[:80] + Y[:20]
    once, often = (evaluated({"x": X * n, "y": wrong * n})["metrics"] for n in (1, 9))
    assert often["intervals"]["recall"] == pytest.approx(once["intervals"]["recall"], abs=0.02)


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("email", [f"person{n}@example.org" for n in range(100)], {}),
        ("patient_id", [f"P{n % 10}" for n in range(100)], {"group_column": False}),
        ("who", ["Ann", "Bo", "Cy", "Di"] * 25, {"group_column": "who"}),
    ],
)
def test_by_refuses_a_column_of_people(name, values, options):
    with pytest.raises(Invalid, match=f"'{name}' tells people") as refusal:
        evaluated({"x": X, "y": Y, name: values}, name, {name: values}, **options)
    assert refusal.value.errors[0].field == "by"
