import ast
import math
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import psycopg
import pytest

from mctree.errors import Invalid
from mctree.model.export import FORMATS, export
from mctree.model.export.captions import question, verdict
from mctree.model.predictor import Predictor
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Tree, TreeNode
from tests.model.trees import (
    LOAN_TREE,
    LOANS,
    code,
    random_case,
    random_records,
    random_schema,
    random_tree,
)
from tests.support.needs import need

SVG = "{http://www.w3.org/2000/svg}"


def deepest_case():
    rng = np.random.default_rng(0)
    schema = random_schema(rng)
    tree = random_tree(rng, schema, 256, chain=True)
    return tree, schema, random_records(rng, tree, schema, 100)


@pytest.fixture(scope="module")
def cases():
    return [
        (tree, schema, records, served_labels(tree, schema, records))
        for tree, schema, records in [*map(random_case, range(72)), deepest_case()]
    ]


def served_labels(tree, schema, records):
    return [p["label"] for p in Predictor(tree, schema).predict(code(schema, records))]


def column_type(feature):
    if feature.kind == "categorical":
        return {str: "TEXT", int: "INTEGER", bool: "BOOLEAN"}[type(feature.categories[0])]
    if feature.kind == "date":
        return "DATE" if feature.whole else "TIMESTAMP"
    return "DOUBLE PRECISION"


def sql_labels(connection, placeholder, tree, schema, records):
    columns = ", ".join(
        '"{}" {}'.format(f.name.replace('"', '""'), column_type(f)) for f in schema.features
    )
    cursor = connection.cursor()
    cursor.execute(f"CREATE TEMPORARY TABLE records (place INTEGER, {columns})")
    cursor.executemany(
        f"INSERT INTO records VALUES ({', '.join([placeholder] * (len(schema.features) + 1))})",
        [(place, *record.values()) for place, record in enumerate(records)],
    )
    cursor.execute(f"SELECT {export(tree, schema, 'sql').content} FROM records ORDER BY place")
    labels = [label for (label,) in cursor.fetchall()]
    cursor.execute("DROP TABLE records")
    return labels


def python_predict(tree, schema):
    source, module = export(tree, schema, "python").content, {}
    statements = ast.walk(ast.parse(source))
    assert not any(isinstance(node, ast.Import | ast.ImportFrom) for node in statements)
    exec(source, module)
    return module["predict"]


def test_sql_agrees_in_sqlite(cases):
    with closing(sqlite3.connect(":memory:")) as connection:
        for tree, schema, records, labels in cases:
            assert sql_labels(connection, "?", tree, schema, records) == labels


@pytest.mark.slow
def test_sql_agrees_in_postgresql(cases, postgres_url):
    with psycopg.connect(postgres_url) as connection:
        for tree, schema, records, labels in cases:
            assert sql_labels(connection, "%s", tree, schema, records) == labels


@pytest.mark.slow
def test_sqlite_reads_every_threshold_as_the_float_that_is_served():
    """A few decimals in ten thousand are misread there when written plainly."""
    rng = np.random.default_rng(0)
    schema = Schema("y", (0, 1), (Feature("x", "numeric"),))
    leaves = (TreeNode(0, (1, 0)), TreeNode(1, (0, 1)))
    with closing(sqlite3.connect(":memory:")) as connection:
        for _ in range(12_000):
            threshold = float(f"{rng.integers(10**9)}e{rng.integers(-22, 3)}")
            root = TreeNode(0, (1, 1), test=SplitTest(0, "<", False, threshold), yes=1, no=2)
            expression = export(Tree((root, *leaves)), schema, "sql").content
            query = f"SELECT {expression} FROM (SELECT ? AS x UNION ALL SELECT ?)"
            either_side = (math.nextafter(threshold, 0), threshold)
            assert connection.execute(query, either_side).fetchall() == [(0,), (1,)], threshold


def test_sql_refuses_text_that_it_cannot_hold():
    with pytest.raises(Invalid, match="NUL"):
        export(LOAN_TREE, replace(LOANS, classes=("a\0", "b")), "sql")


def test_the_python_module_agrees(cases):
    for tree, schema, records, labels in cases:
        predict = python_predict(tree, schema)
        assert [repr(predict(record)) for record in records] == [repr(label) for label in labels]


def test_the_python_module_takes_date_objects_nan_and_absent_keys(cases):
    def native(feature, value):
        if value is not None and feature.kind == "date":
            return (date if feature.whole else datetime).fromisoformat(value)
        return math.nan if value is None else value

    tree, schema, records, labels = cases[23]
    predict = python_predict(tree, schema)
    for record, label in zip(records, labels, strict=True):
        assert predict({f.name: native(f, record[f.name]) for f in schema.features}) == label
        assert predict({name: v for name, v in record.items() if v is not None}) == label


def test_svg_keeps_text_as_text_and_boxes_apart(cases):
    for tree, schema, _, _ in cases:
        picture = ElementTree.fromstring(export(tree, schema, "svg").content)
        tags = {element.tag.removeprefix(SVG) for element in picture.iter()}
        assert tags <= {"svg", "title", "desc", "rect", "text", "path", "g"}
        boxes = [
            [float(rect.get(name)) for name in ("x", "y", "width", "height")]
            for rect in picture.findall(f"{SVG}g/{SVG}rect")
        ]
        assert len(boxes) == len(tree.nodes)
        for x, y, width, height in boxes:
            assert 0 < x < x + width < float(picture.get("width"))
            assert 0 < y < y + height < float(picture.get("height"))
        for (x1, y1, w1, h1), (x2, y2, w2, h2) in combinations(boxes, 2):
            assert x1 + w1 <= x2 or x2 + w2 <= x1 or y1 + h1 <= y2 or y2 + h2 <= y1


def test_graphviz_draws_the_same_words_from_dot(cases):
    need(shutil.which("dot"), "Graphviz is not installed")

    def words(svg):
        nodes = [g for g in ElementTree.fromstring(svg).iter(f"{SVG}g") if g.get("class") == "node"]
        lines = {int(g.findtext(f"{SVG}title")): g.findall(f"{SVG}text") for g in nodes}
        return [squeezed(line.text for line in lines[i]) for i in sorted(lines)]

    def squeezed(lines):
        return "".join("".join(lines).split())

    for tree, schema, _, _ in cases[:24:2]:
        source = export(tree, schema, "dot").content.encode()
        drawn = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
        assert words(drawn.stdout) == [
            squeezed(question(node.test, schema) if node.test else verdict(node, schema))
            for node in tree.nodes
        ]


def test_text_shows_every_branch():
    assert export(LOAN_TREE, LOANS, "text").content.startswith(
        """Decision tree for risk: 5 leaves, 800 training rows

all rows
├─ age < 42.5 → bad (130 of 170 rows)
└─ age >= 42.5 or missing
   ├─ age < 60.5
   │  ├─ debt < 0.45 or missing → good (332 of 350 rows)
   │  └─ debt >= 0.45
   │     ├─ job = "clerk" → bad (50 of 60 rows)
   │     └─ job != "clerk" or missing → good (80 of 120 rows)
   └─ age >= 60.5 or missing → good (98 of 100 rows)
"""
    )


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "text"])
def test_each_export_states_the_cleaning_that_it_leaves(format):
    assert "left to the caller" in export(LOAN_TREE, LOANS, format).content


def test_an_unknown_format_suggests_the_nearest():
    with pytest.raises(Invalid, match="Did you mean 'python'"):
        export(LOAN_TREE, LOANS, "pyton")
