import math
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product

import duckdb
import numpy as np
import psycopg
import pymysql
import pytest
import sqlglot
from sqlglot import exp

from mctree.errors import Invalid
from mctree.model.export import DIALECTS, export
from mctree.model.outcomes.classes.access import with_classes
from mctree.model.outcomes.classes.outcome import Classes
from mctree.model.predictor import Predictor
from mctree.model.schema import Feature, Schema
from mctree.model.tree import SplitTest, Sums, Tree, TreeNode
from tests.exports.cases import (
    BOOLEANS,
    CASE_MATTERS,
    IN_UTC,
    MOMENTS,
    NEPAL,
    Case,
    aware,
    cases,
    category_case,
    held_as,
    random_case,
    stump,
)
from tests.exports.mariadb import mariadb
from tests.model.trees import LOAN_TREE, LOANS, code, with_features

PER_CENT = category_case(("5% \\ %s", "10%"))


@dataclass
class Database:
    cursor: object
    placeholder: str = "?"
    quote: str = '"'
    day: str = "DATE"
    timestamp: str = "TIMESTAMP"
    spell_day: object = str
    spell_timestamp: object = str
    text: str = "TEXT"

    def with_zones(self):
        types = dict.fromkeys(("day", "timestamp"), "TIMESTAMPTZ")
        return replace(self, **types, spell_day=aware, spell_timestamp=aware)

    def column(self, feature, records):
        name = self.quote + feature.name.replace(self.quote, self.quote * 2) + self.quote
        if feature.kind == "categorical":
            held = next(r[feature.name] for r in records if r[feature.name] is not None)
            kinds = {str: self.text, int: "INTEGER", bool: "BOOLEAN", float: "DOUBLE PRECISION"}
            return f"{name} {kinds[type(held)]}"
        if feature.kind == "date":
            return f"{name} {self.day if feature.whole else self.timestamp}"
        return f"{name} DOUBLE PRECISION"

    def cell(self, feature, value):
        if feature.kind != "date" or value is None:
            return value
        return (self.spell_day if feature.whole else self.spell_timestamp)(value)

    def select(self, case, expressions, with_parameter=False):
        features = case.schema.features
        columns = ", ".join(self.column(feature, case.records) for feature in features)
        row = f"({', '.join([self.placeholder] * (len(features) + 1))})"
        cells = [
            cell
            for place, record in enumerate(case.records)
            for cell in (place, *(self.cell(f, record[f.name]) for f in features))
        ]
        self.cursor.execute("DROP TABLE IF EXISTS records")
        self.cursor.execute(f"CREATE TEMPORARY TABLE records (place INTEGER, {columns})")
        rows = ", ".join([row] * len(case.records))
        self.cursor.execute(f"INSERT INTO records VALUES {rows}", cells)
        query = f"SELECT {', '.join(expressions)} FROM records"
        if with_parameter:
            self.cursor.execute(f"{query} WHERE place >= {self.placeholder} ORDER BY place", [0])
        else:
            self.cursor.execute(f"{query} ORDER BY place")
        return [list(column) for column in zip(*self.cursor.fetchall(), strict=True)]

    def check(self, case, dialect, **how):
        asked, served = case.sql_outputs()
        expressions = [
            export(case.tree, case.schema, "sql", dialect=dialect, **options).content
            for options in asked
        ]
        assert self.select(case, expressions, **how) == list(served)


@pytest.fixture
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield Database(connection.cursor())


@pytest.fixture(scope="module")
def mysql():
    with mariadb() as connection:
        yield Database(connection.cursor(), "%s", "`", timestamp="DATETIME(6)")


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_sql_agrees_in_sqlite(sqlite, dialect):
    for case in [*cases(12), *BOOLEANS]:
        sqlite.check(case, dialect)


def test_the_sqlite_dialect_ignores_a_columns_collation_and_type(sqlite):
    replace(sqlite, text="TEXT COLLATE NOCASE").check(CASE_MATTERS, "sqlite")
    sqlite.check(held_as(category_case(("1", "2")), 1.0, 2.0), "sqlite")


@pytest.mark.parametrize("dialect", [None, "sqlite"])
@pytest.mark.parametrize("spelling", IN_UTC)
def test_sqlite_reads_timestamps_however_they_are_spelled(sqlite, dialect, spelling):
    spelled = replace(sqlite, spell_day=IN_UTC[spelling], spell_timestamp=IN_UTC[spelling])
    for case in [random_case(23), *MOMENTS]:
        spelled.check(case, dialect)


def test_the_sqlite_dialect_reads_offsets(sqlite):
    in_nepal = replace(sqlite, spell_timestamp=lambda text: str(aware(text).astimezone(NEPAL)))
    for case in MOMENTS:
        in_nepal.check(case, "sqlite")


def test_the_sqlite_dialect_fails_on_a_column_that_is_absent(sqlite):
    expression = export(LOAN_TREE, LOANS, "sql", dialect="sqlite").content
    with pytest.raises(sqlite3.OperationalError, match="no such column: debt"):
        sqlite.cursor.execute(f"SELECT {expression} FROM (SELECT 1 AS age, 'a' AS job)")


@pytest.mark.slow
def test_sqlite_reads_every_threshold_as_the_float_that_is_served(sqlite):
    """A few decimals in ten thousand are misread there when written plainly."""
    rng = np.random.default_rng(0)
    for _ in range(12_000):
        threshold = float(f"{rng.integers(10**9)}e{rng.integers(-22, 3)}")
        tree, schema = stump(Feature("x", "numeric"), SplitTest(0, "<", False, threshold))
        query = f"SELECT {export(tree, schema, 'sql').content} FROM (SELECT ? AS x UNION SELECT ?)"
        either_side = (math.nextafter(threshold, 0), threshold)
        assert sqlite.cursor.execute(query, either_side).fetchall() == [(0,), (1,)], threshold


@pytest.mark.slow
@pytest.mark.parametrize("dialect", [None, "postgres"])
@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Kathmandu"])
def test_sql_agrees_in_postgresql(postgres_url, dialect, zone):
    with psycopg.connect(postgres_url, options=f"-c TimeZone={zone}") as connection:
        plain = Database(connection.cursor(), "%s")
        zoned = plain.with_zones()
        for case in [*cases(24), *MOMENTS]:
            plain.check(case, dialect)
            zoned.check(case, dialect)
        for case in BOOLEANS:
            plain.check(case, dialect)
        connection.execute("SET DateStyle = German")
        plain.check(random_case(23), dialect)


@pytest.mark.slow
def test_postgresql_takes_an_export_in_a_query_with_parameters(postgres_url):
    with psycopg.connect(postgres_url) as connection:
        for case, dialect in ((MOMENTS[0], None), (PER_CENT, "postgres")):
            Database(connection.cursor(), "%s").check(case, dialect, with_parameter=True)
        connection.execute("CREATE EXTENSION citext")
        Database(connection.cursor(), "%s", text="CITEXT").check(CASE_MATTERS, "postgres")


@pytest.mark.slow
def test_categories_spelled_as_text_are_found_in_a_column_of_integers(postgres_url):
    feature = Feature("code", "categorical", ("1", "2"), spellings={"": None})
    tree, schema = stump(feature, SplitTest(0, "in", True, categories=frozenset([0])))
    with psycopg.connect(postgres_url) as connection:
        expression = export(tree, schema, "sql").content
        query = f"SELECT {expression} FROM (VALUES (1), (2), (NULL)) AS t(code)"
        assert connection.execute(query).fetchall() == [(0,), (1,), (0,)]


@pytest.mark.slow
def test_sql_agrees_in_mariadb(mysql):
    for case in [*cases(24), *MOMENTS, *BOOLEANS, CASE_MATTERS]:
        mysql.check(case, "mysql")
    mysql.check(PER_CENT, "mysql", with_parameter=True)


@pytest.mark.slow
def test_mariadb_reads_texts_alike_on_any_connection_and_in_any_mode(mysql):
    connection = mysql.cursor.connection
    connection.set_character_set("latin1")
    mysql.cursor.execute("SET sql_mode = 'NO_BACKSLASH_ESCAPES'")
    try:
        for first in ("München", "a\\b"):
            mysql.check(category_case((first, "Köln"), "Munchen"), "mysql")
    finally:
        connection.set_character_set("utf8mb4")
        mysql.cursor.execute("SET sql_mode = DEFAULT")


@pytest.mark.slow
def test_mariadb_refuses_the_standard_form_in_any_mode(mysql):
    expression = export(CASE_MATTERS.tree, CASE_MATTERS.schema, "sql").content
    for mode in ("'ANSI_QUOTES'", "DEFAULT"):
        mysql.cursor.execute(f"SET sql_mode = {mode}")
        with pytest.raises(pymysql.ProgrammingError, match="with dialect=mysql"):
            mysql.select(CASE_MATTERS, [expression])


@pytest.mark.slow
@pytest.mark.parametrize("dialect", [None, "duckdb"])
def test_sql_agrees_in_duckdb(dialect):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("SET TimeZone = 'Asia/Kathmandu'")
        plain = Database(connection)
        for case in [*cases(24), *MOMENTS, *BOOLEANS]:
            plain.check(case, dialect)
        for case in [random_case(23), *MOMENTS]:
            plain.with_zones().check(case, dialect)
        replace(plain, text="TEXT COLLATE NOCASE").check(CASE_MATTERS, "duckdb")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses_back_to_the_same_names_and_texts(dialect):
    tree, schema, *_ = random_case(23)
    source = export(tree, schema, "sql", dialect=dialect).content
    parsed = sqlglot.parse_one(f"SELECT {source} FROM records", read=dialect)
    tested = {schema.features[node.test.feature].name for node in tree.nodes if node.test}
    texts = {literal.this for literal in parsed.find_all(exp.Literal, exp.National)}
    texts |= {bytes.fromhex(spelled.this).decode() for spelled in parsed.find_all(exp.HexString)}
    branches = parsed.find(exp.Case).args["ifs"]
    assert len(branches) == tree.n_leaves
    assert {column.name for column in parsed.find_all(exp.Column)} >= tested
    assert {"it's", "back\\slash\\", "two\nlines", " Plain "} <= texts


def test_a_probability_is_of_the_positive_class_unless_another_is_named(sqlite):
    def probability(schema, **options):
        expression = export(LOAN_TREE, schema, "sql", output="probability", **options).content
        query = f"SELECT {expression} FROM (SELECT 20 AS age, 0 AS debt, '' AS job)"
        return sqlite.cursor.execute(query).fetchone()[0]

    of_bad = pytest.approx(130 / 170, abs=0.01)
    assert probability(LOANS) == of_bad
    assert 1 - probability(with_classes(LOANS, positive_class=1)) == of_bad
    assert 1 - probability(with_classes(LOANS, labels=(False, True)), class_="true") == of_bad


@pytest.mark.parametrize(
    ("format", "options", "field", "words"),
    [
        ("sql", {"dialect": "postgresql"}, "dialect", "Did you mean 'postgres'"),
        ("sql", {"output": "risk"}, "output", "label, probability, leaf_id"),
        ("sql", {"output": "probability", "class_": "Bad"}, "class", "Did you mean 'bad'"),
        ("sql", {"class_": "bad"}, "class", "output probability"),
        ("python", {"dialect": "mysql"}, "dialect", "or use sql"),
        ("pyton", {}, "format", "Did you mean 'python'"),
    ],
)
def test_a_wrong_option_is_refused_by_name(format, options, field, words):
    with pytest.raises(Invalid, match=words) as refusal:
        export(LOAN_TREE, LOANS, format, **options)
    assert refusal.value.errors[0].field == field


def test_a_probability_among_many_classes_needs_its_class():
    tree, schema = Tree((TreeNode(0, Sums((3, 2, 1))),)), Schema("y", Classes(("a", "b", "c")), ())
    with pytest.raises(Invalid, match=r"no positive class.*a, b, c"):
        export(tree, schema, "sql", output="probability")


def test_sql_refuses_text_that_it_cannot_hold():
    with pytest.raises(Invalid, match="NUL"):
        export(LOAN_TREE, with_classes(LOANS, labels=("a\0", "b")), "sql")


@pytest.mark.parametrize("toward", [None, "bad"])
def test_reason_codes_are_those_of_the_predictions(sqlite, toward):
    schema = with_features(LOANS, job={"reason_code": "it's R07"}, debt={"reason_code": "R02"})
    records = [
        {"age": age, "job": job, "debt": debt, "town": "Ely"}
        for age, job, debt in product((20, 50, 70), ("clerk", "driver"), (0.1, 0.9, None))
    ]
    served = Predictor(LOAN_TREE, schema).predict(code(schema, records), reasons_for=toward)
    expressions = [
        export(LOAN_TREE, schema, "sql", output=f"reason_{rank}", class_=toward).content
        for rank in range(1, 5)
    ]
    found = sqlite.select(Case(LOAN_TREE, schema, records, served), expressions)
    assert "it's R07" in found[0]
    for codes, answer in zip(zip(*found, strict=True), served, strict=True):
        wanted = [reason["code"] for reason in answer["explanation"]["reasons"]]
        assert list(codes) == [*wanted, *[None] * 4][:4]
