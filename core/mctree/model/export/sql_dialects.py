"""How each database spells names and values, and compares texts and moments exactly."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from mctree.errors import Invalid
from mctree.model.explain import wording
from mctree.model.export import values
from mctree.model.rows import Label
from mctree.model.schema import Feature

if TYPE_CHECKING:
    from sqlglot import Dialect as Grammar

_SAFE_DIGITS = 15


@dataclass(frozen=True)
class Dialect:
    """sqlglot quotes. The templates take a quoted column, or a moment's ISO text in UTC."""

    grammar: str  # sqlglot's name for the dialect
    note: str
    moment: str
    text_of: str  # a column of any type, as text that is compared exactly
    moment_of: str = "{}"  # a column of dates or timestamps, whatever the session's time zone
    name_grammar: str | None = None
    guard: str | None = None  # the first branch of the CASE

    def name(self, column: str) -> str:
        from sqlglot import exp  # on first use, since it is slow to import

        name = exp.to_identifier(_without_nul(column), quoted=True)
        return name.sql(dialect=self.name_grammar or self._grammar)

    def literal(self, value: Label) -> str:
        if isinstance(value, bool):
            return str(int(value)) if self.grammar == "tsql" else str(value).upper()
        return self.text(_without_nul(value)) if isinstance(value, str) else repr(value)

    def text(self, value: str) -> str:
        from sqlglot import exp

        text = exp.Literal.string(value).sql(dialect=self._grammar)
        return f"N{text}" if self.grammar == "tsql" else text

    def threshold(self, number: float) -> str:
        """Plain where every database reads that as this very float."""
        text = repr(number).removesuffix(".0")
        if not _reads_back(text, number):
            return self.double(number)
        # DuckDB reads a long decimal inexactly, unless it has an exponent.
        is_short = len(text.strip("-0.").replace(".", "")) <= _SAFE_DIGITS
        return text if is_short or "e" in text else f"{text}e0"

    def double(self, number: float) -> str:
        text = repr(number)
        if not _reads_back(text, number):
            text = f"{number:.18e}"
        return f"CAST({text if 'e' in text else text + 'e0'} AS {self._double_type})"

    def compare_date(self, feature: Feature, sign: str, seconds: float) -> str:
        column, moment = self.name(feature.name), _with_time(seconds)
        return f"{self.moment_of.format(column)} {sign} {self.moment.format(moment)}"

    @cached_property
    def _grammar(self) -> "Grammar":
        from sqlglot import Dialect

        return Dialect.get_or_raise(self.grammar)

    @cached_property
    def _double_type(self) -> str:
        from sqlglot import exp

        return exp.DataType.build("DOUBLE").sql(dialect=self._grammar)


class _Postgres(Dialect):
    """A % is escaped, since drivers take it for a parameter."""

    def name(self, column: str) -> str:
        return self._escaped(super().name(column))

    def text(self, value: str) -> str:
        return self._escaped(super().text(value))

    @staticmethod
    def _escaped(quoted: str) -> str:
        escaped = quoted.replace("\\", "\\\\").replace("%", "\\0025")
        return f"U&{escaped}" if "%" in quoted else quoted


class _Mysql(Dialect):
    def text(self, value: str) -> str:
        """As bytes, where the connection's character set, its mode or its driver would alter it."""
        if value.isascii() and not {"\\", "%"} & set(value) and value.isprintable():
            return super().text(value)
        return f"_utf8mb4 X'{value.encode(errors='surrogatepass').hex().upper()}'"


class _Spark(Dialect):
    """Spark replaces ${name} before it parses, even within quotes."""

    def name(self, column: str) -> str:
        if "${" in column:
            raise Invalid(
                f"Spark would take part of the name {column!r} for a variable. Rename it."
            )
        return super().name(column)

    def text(self, value: str) -> str:
        return super().text(value).replace("${", "\\u0024{")


class _Sqlite(Dialect):
    def compare_date(self, feature: Feature, sign: str, seconds: float) -> str:
        fraction = _with_time(seconds).partition(".")[2] or "0"
        return f"{super().compare_date(feature, sign, math.floor(seconds))} + 0.{fraction}"


class _Snowflake(Dialect):
    def compare_date(self, feature: Feature, sign: str, seconds: float) -> str:
        part = "EPOCH_MICROSECOND" if seconds % 1 else "EPOCH_SECOND"  # a DATE has only seconds
        moment = self.moment.format(_with_time(seconds))
        return f"DATE_PART({part}, {self.name(feature.name)}) {sign} DATE_PART({part}, {moment})"


class _Standard(Dialect):
    """Right for ISO text, as SQLite holds dates, and for PostgreSQL's types in any time zone."""

    def compare_date(self, feature: Feature, sign: str, seconds: float) -> str:
        column = self.name(feature.name)
        if feature.whole and not seconds % wording.SECONDS_A_DAY:
            # As text, midnight with a zone would sort after its own day.
            eve = f"{values.sortable_date(seconds - 1)}.999999Z"
            return f"{column} {'<=' if sign == '<' else '>'} '{eve}'"
        text, moment = self.text_of.format(column), values.sortable_date(seconds).replace("T", " ")
        time = f"SUBSTR({text}, 12)"
        return (
            f"CASE WHEN SUBSTR({text}, 1, 10) LIKE '____-__-__' AND (SUBSTR({text}, 11, 1) <> ' '"
            f" OR REPLACE(REPLACE({time}, '+', ''), '-', '') = {time})"
            f" THEN REPLACE(REPLACE({text}, 'Z', ''), 'T', ' ') {sign} '{moment}'"
            f" ELSE {column} {sign} {self.moment.format(_with_time(seconds))} END"
        )


STANDARD = _Standard(
    "postgres",
    "The quoting is standard SQL, as in PostgreSQL and SQLite. For any other database, export "
    "with its dialect.",
    moment="'{}+00:00'",
    text_of="CAST({} AS VARCHAR(255))",
    # A syntax error where the answers would be wrong. Only MySQL and MariaDB run such a comment.
    # Spark and BigQuery take double quotes for text, so for them the function has no name.
    guard="/*! export with dialect=mysql */\n"
    """  WHEN "length"('If this fails, export with the dialect of your database') = 0 THEN NULL""",
)

DIALECTS = {
    "postgres": _Postgres(
        "postgres",
        "A date is a date, a timestamp in UTC or a timestamptz.",
        moment_of="EXTRACT(EPOCH FROM {})",
        moment="EXTRACT(EPOCH FROM TIMESTAMP '{}')",
        text_of='CAST({} AS TEXT) COLLATE "C"',
    ),
    "sqlite": _Sqlite(
        "sqlite",
        "A date is ISO 8601 text, with a space or a T, and in UTC unless it has an offset.",
        # The fraction is added apart, because SQLite rounds it to milliseconds.
        moment_of="STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789'))"
        " + ('0' || SUBSTR({0}, 20))",
        moment="STRFTIME('%s', '{}')",
        text_of="CAST({} AS TEXT) COLLATE BINARY",
        name_grammar="mysql",  # in double quotes, a column that is absent passes for a text
    ),
    "mysql": _Mysql(
        "mysql",
        "A date is a DATE, or a DATETIME in UTC. For a TIMESTAMP, set time_zone to '+00:00'.",
        moment_of="CAST({} AS DATETIME(6))",
        moment="TIMESTAMP '{}'",
        text_of="CAST(CAST({} AS CHAR CHARACTER SET utf8mb4) AS BINARY)",
    ),
    "duckdb": Dialect(
        "duckdb",
        "A date is a DATE, a TIMESTAMP in UTC or a TIMESTAMPTZ.",
        moment_of="EPOCH_US({})",
        moment="EPOCH_US(TIMESTAMP '{}')",
        text_of="DECODE(ENCODE(CAST({} AS TEXT)))",
    ),
    "tsql": Dialect(
        "tsql",
        "A date is a date, a datetime2 in UTC or a datetimeoffset. Trailing spaces are ignored.",
        moment_of="CAST({} AS DATETIMEOFFSET)",
        moment="CAST('{} +00:00' AS DATETIMEOFFSET)",
        text_of="CAST({} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2",
    ),
    "bigquery": Dialect(
        "bigquery",
        "A date is a DATE, a DATETIME in UTC or a TIMESTAMP.",
        moment_of="CAST({} AS TIMESTAMP)",
        moment="TIMESTAMP '{}+00:00'",
        text_of="COLLATE(CAST({} AS STRING), '')",
    ),
    "snowflake": _Snowflake(
        "snowflake",
        "A date is a DATE or any TIMESTAMP; one without a zone is in UTC. Names keep their case.",
        moment="CAST('{}' AS TIMESTAMP_NTZ)",
        text_of="COLLATE(CAST({} AS VARCHAR), 'utf8')",
    ),
    "spark": _Spark(
        "spark",
        "A date is a TIMESTAMP. For a DATE or TIMESTAMP_NTZ, set the session's time zone to UTC.",
        moment_of="CAST({} AS TIMESTAMP)",
        moment="TIMESTAMP '{}+00:00'",
        text_of="CAST(CAST(CAST({} AS STRING) AS BINARY) AS STRING)",
    ),
}


def _with_time(seconds: float) -> str:
    day, _, time = values.sortable_date(seconds).partition("T")
    return f"{day} {time}{'00:00:00'[len(time) :]}"


def _reads_back(text: str, number: float) -> bool:
    """SQLite rounds a decimal twice, so one almost halfway between two floats can be misread."""
    error = abs(Fraction(text) - Fraction(number)) / Fraction(math.ulp(number))
    return (number == 0 or 1e-10 < abs(number) < 1e15) and error < 0.498


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise Invalid(f"SQL cannot hold the NUL character in {text!r}. Export to python instead.")
    return text
