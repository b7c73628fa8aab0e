import shutil
from datetime import date

import pyarrow as pa
import pytest

from mctree.errors import Invalid
from mctree.model.export import export
from tests.exports.cases import BOOLEANS, CASE_MATTERS, MOMENTS, aware, category_case, random_case
from tests.model.trees import LOAN_TREE, LOANS, with_features
from tests.support.needs import need


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    need(shutil.which("java"), "Java is not installed")
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as session:
        yield session


def table(spark, case, text):
    """Sent through Arrow, so that Spark starts no Python of its own."""

    def column(feature):
        cells = [record[feature.name] for record in case.records]
        if feature.kind == "date":
            read = date.fromisoformat if feature.whole else aware
            return pa.array([cell and read(cell) for cell in cells])
        return pa.array(cells, pa.float64() if feature.kind == "numeric" else None)

    frame = spark.createDataFrame(pa.table({f.name: column(f) for f in case.schema.features}))
    return frame.selectExpr(f"CAST(x AS {text}) AS x") if text else frame


def select(spark, case, dialect="spark", text=None):
    table(spark, case, text).createOrReplaceTempView("records")
    asked, _ = case.sql_outputs()
    parts = [export(case.tree, case.schema, "sql", dialect=dialect, **o).content for o in asked]
    named = ", ".join(f"{part} AS c{place}" for place, part in enumerate(parts))
    rows = spark.sql(f"SELECT {named} FROM records").collect()
    return [list(column) for column in zip(*rows, strict=True)]


def served(case):
    _, answers = case.sql_outputs()
    return list(answers)


@pytest.mark.slow
def test_sql_agrees_in_spark(spark):
    variable = category_case(("${plan}", "\\${plan}"), "")
    for case in [
        *map(random_case, (8, 13, 23)),
        random_case(4, quantity="time"),
        *MOMENTS,
        *BOOLEANS,
        variable,
    ]:
        assert select(spark, case) == served(case)
    assert select(spark, CASE_MATTERS, text="STRING COLLATE UTF8_LCASE") == served(CASE_MATTERS)


@pytest.mark.slow
def test_spark_refuses_the_standard_form(spark):
    with pytest.raises(Exception, match=r"(?s)PARSE_SYNTAX_ERROR.*export with the dialect"):
        select(spark, CASE_MATTERS, dialect=None)


def test_a_name_that_spark_would_replace_is_refused():
    with pytest.raises(Invalid, match="variable"):
        export(LOAN_TREE, with_features(LOANS, age={"name": "age${x}"}), "sql", dialect="spark")
