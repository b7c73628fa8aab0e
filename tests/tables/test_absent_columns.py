import json

import pandas as pd
import pytest

from mctree.errors import Invalid
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.routing import route
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode
from mctree.tables import Binder, ReadOptions
from tests.tables.samples import LIMITS, as_file, codes, workbook

SCHEMA = Schema(
    "y", Classes(("a", "b")), tuple(Feature(n, "numeric") for n in ("age", "income", "debt"))
)
LEAF = TreeNode(0, Sums((1, 1)))
# Only those under 40 are asked their income.
TREE = Tree(
    (
        TreeNode(0, Sums((3, 3)), test=SplitTest(0, "<", False, 40), yes=1, no=4),
        TreeNode(0, Sums((2, 2)), test=SplitTest(1, "<", True, 100), yes=2, no=3),
        *[LEAF] * 3,
    )
)
BINDER = Binder(SCHEMA, TREE)
WHOLE = {"age": 30, "income": 500}


def in_a_request(records, **options):
    return BINDER.records(records, LIMITS, **options)


def in_a_file(records, **options):
    return BINDER.file(as_file(json.dumps(records)), ReadOptions(), LIMITS, **options)


WAYS = pytest.mark.parametrize("bind", [in_a_request, in_a_file, BINDER.frame])


def leaves(bound):
    return route(TREE, bound.rows.values).tolist()


@pytest.mark.parametrize(
    "content",
    ["age,incme\n50,500\n", workbook(Data=[["age", "incme"], [50, 500]])],
    ids=["csv", "xlsx"],
)
def test_a_file_that_lacks_a_tested_column_is_refused(content):
    with pytest.raises(Invalid, match=r"no column 'income'.*'incme'.*allow_absent_col") as refusal:
        BINDER.file(as_file(content), ReadOptions(), LIMITS)
    assert refusal.value.errors[0].field == "allow_absent_columns"
    bound = BINDER.file(as_file(content), ReadOptions(), LIMITS, allow_absent_columns=True)
    assert (leaves(bound), codes(bound.notices)) == ([4], ["absent_columns"])


def test_a_frame_needs_the_tested_columns_alone():
    assert leaves(BINDER.frame(pd.DataFrame([WHOLE]))) == [3]
    with pytest.raises(Invalid, match="no column 'income'"):
        BINDER.frame(pd.DataFrame({"age": [30], "debt": [1]}))


@WAYS
@pytest.mark.parametrize("name", ["incme", "Income ($)", "applicant_annual_income"])
def test_a_record_that_misspells_a_column_on_its_path_is_refused(bind, name):
    records = [WHOLE, {"age": 30, name: 500}]
    with pytest.raises(Invalid, match="Record 2 has no 'income'") as refusal:
        bind(records)
    assert refusal.value.errors[0].field == f"records.1.{name}"
    assert leaves(bind(records, allow_absent_columns=True)) == [3, 2]


@WAYS
def test_gaps_that_are_meant_and_misspellings_off_the_path_are_answered(bind):
    records = [
        {"age": 50, "incme": 500},
        {"age": 30, "reference": "A7"},
        {"age": 30, "income": None, "income_proof": "none"},
        {**WHOLE, "income_proof": "payslip"},
    ]
    assert leaves(bind(records)) == [4, 2, 2, 3]
