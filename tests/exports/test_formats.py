"""The outline, the JSON, and what all formats share."""

import json

import pytest

from mctree.editing import own_tree
from mctree.model.explain.structure import tree_json
from mctree.model.export import FORMATS, catalogue, export
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.schema import Problem
from tests.exports.cases import cases, random_case
from tests.model.trees import LOAN_TREE, LOANS, code, with_features
from tests.tables.samples import job


def test_text_shows_every_branch():
    assert export(LOAN_TREE, LOANS, "text").content.startswith(
        """Decision tree for risk: 5 leaves, 800 training rows

all rows
├─ age at most 42 → bad (130 of 170 rows)
└─ age at least 43
   ├─ age at most 60
   │  ├─ debt below 0.45 or missing → good (332 of 350 rows)
   │  └─ debt at least 0.45
   │     ├─ job is "clerk" → bad (50 of 60 rows)
   │     └─ job is not "clerk" → good (80 of 120 rows)
   └─ age at least 61 → good (98 of 100 rows)
"""
    )


def test_the_json_export_loads_again_as_the_same_tree():
    for tree, schema, records, _ in cases(24)[:24]:
        classes = schema.outcome.labels
        rows = code(schema, records, [classes[i % len(classes)] for i in range(len(records))])
        counted = own_tree(tree, Problem(schema, rows), job())
        exported = json.loads(export(counted, schema, "json").content)
        again = own_tree(exported, Problem(schema, rows), job())
        assert [node.test for node in again.nodes] == [node.test for node in tree.nodes]
        assert tree_json(again, schema) == tree_json(counted, schema)


def test_the_json_export_lists_merged_spellings():
    schema = with_features(LOANS, job={"spellings": {"Clerk ": 1, "?": None}})
    column = json.loads(export(LOAN_TREE, schema, "json").content)["columns"][1]
    assert (column["spellings"], column["missing_values"]) == ({"Clerk ": "clerk"}, ["?"])


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "text"])
def test_each_export_states_the_cleaning_that_it_leaves(format):
    content = export(LOAN_TREE, LOANS, format).content
    assert b"left to the caller" in (content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("entry", catalogue(), ids=FORMATS)
def test_the_catalogue_says_what_each_format_gives_and_takes(entry):
    schema = with_classes(LOANS, positive_class=0)
    content, _, suffix = export(LOAN_TREE, schema, entry["format"])
    assert (isinstance(content, bytes), suffix) == (entry["binary"], entry["suffix"])
    loans, trees = (
        (LOAN_TREE, schema),
        dict.fromkeys(("value", "risk"), random_case(5, quantity="time")[:2]),
    )
    for option, choices in entry["options"].items():
        written = {export(*trees.get(c, loans), entry["format"], **{option: c}) for c in choices}
        assert len(written) == len(choices)
