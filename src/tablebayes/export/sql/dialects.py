"""The engines that the SQL is run on, each with what it does its own way."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import date
from typing import ClassVar

from sqlglot import exp

from tablebayes.base.errors import not_found
from tablebayes.base.kinds import Kind
from tablebayes.export.fields import SPACE
from tablebayes.export.sql.dialect import CONTROL, Dialect, InOneSubquery, WithoutArrays
from tablebayes.export.sql.text import (
    RUN,
    Lines,
    Step,
    around,
    block,
    filled,
    listed,
    runs,
    selected,
)
from tablebayes.model.inputs import Input

PADDING = f"^{SPACE}+|{SPACE}+$"
# In any letter case. <LOD may be a number, but <NA> and #DIV/0! are not.
NUMBER_LIKE = "^[^#]*[0-9]|^[-+ ]*(inf|infinity|true|false) *$|^ *[<>]=? ?[a-z]+ *$"
CLOCK = "^[0-9]+:[0-9]+(:[0-9.]+)?$"  # a time of day or a duration
ZONED = ":[0-9.]+ ?(Z|[-+][0-9])"  # a timestamp with its zone
SPACES = [code for code in range(0x3001) if chr(code).isspace()]
Readings = Mapping[Kind, str]


class DuckDB(Dialect):
    name, title = "duckdb", "DuckDB"
    readings: ClassVar[Readings] = {
        Kind.NUMBER: "NULLIF(CAST({0} AS DOUBLE), 'NaN')",
        Kind.DATE: "CAST(CAST({0} AS DATE) - DATE '1970-01-01' AS DOUBLE)",
        Kind.TIMESTAMP: "IF(TYPEOF({0}) = 'TIMESTAMP WITH TIME ZONE' OR TYPEOF({0}) = 'VARCHAR' AND "
        f"REGEXP_MATCHES(CAST({{0}} AS TEXT), '{ZONED}'), "
        "EPOCH_US(CAST({0} AS TIMESTAMPTZ)), EPOCH_US(CAST({0} AS TIMESTAMP))) / 1e6",
        Kind.BOOLEAN: "CAST(CAST({0} AS BOOLEAN) AS DOUBLE)",
        Kind.TEXT: 'CAST({0} AS TEXT) COLLATE "binary"',
    }
    without_nan = "NULLIF({}, 'NaN')"
    is_text = "TYPEOF({0}) = 'VARCHAR'"
    may_be_number = f"REGEXP_MATCHES({{0}}, '{NUMBER_LIKE}', 'i')"
    may_be_date = "REGEXP_MATCHES({0}, '[1-9]')"
    clock = "TYPEOF({0}) IN ('VARCHAR', 'TIME', 'INTERVAL') AND {1} LIKE '%:%'", "EPOCH(CAST({1} AS INTERVAL))"
    trim = f"REGEXP_REPLACE({{0}}, '{PADDING}', '', 'g')"
    array = ("CAST([", "] AS DOUBLE[])[{}]")
    matches, has_match = "REGEXP_EXTRACT_ALL({0}, {1})", "REGEXP_MATCHES({0}, {1})"


class PostgreSQL(InOneSubquery):
    name, title = "postgres", "PostgreSQL"
    most_columns = 1_600  # in a view
    without_nan = "NULLIF({}, 'NaN')"
    is_text = "PG_TYPEOF({0}) IN ('text', 'varchar', 'bpchar')"
    readings: ClassVar[Readings] = {
        Kind.NUMBER: "NULLIF(CAST({0} AS FLOAT8), 'NaN')",
        Kind.DATE: "DATE_PART('epoch', CAST({0} AS DATE)) / 86400",
        Kind.TIMESTAMP: f"CASE WHEN PG_TYPEOF({{0}}) = REGTYPE 'timestamptz' OR {is_text} AND "
        f"CAST({{0}} AS TEXT) ~ '{ZONED}' "
        "THEN DATE_PART('epoch', CAST({0} AS TIMESTAMPTZ)) ELSE DATE_PART('epoch', CAST({0} AS TIMESTAMP)) END",
        Kind.BOOLEAN: "CAST(CAST(CAST(CAST({0} AS TEXT) AS BOOLEAN) AS INT) AS FLOAT8)",
        Kind.TEXT: 'CAST({0} AS TEXT) COLLATE "C"',
    }
    may_be_number = f"{{0}} ~* '{NUMBER_LIKE}'"
    may_be_date = "{0} ~ '[1-9]'"
    clock = (
        "{1} LIKE '%:%'",
        "DATE_PART('epoch', CAST(CASE WHEN PG_TYPEOF({0}) = REGTYPE 'timetz' THEN SUBSTRING({1} FROM '^[0-9:.]+') "
        "ELSE {1} END AS INTERVAL))",
    )
    trim = "BTRIM({0}, E'" + "".join(f"\\u{code:04x}" for code in SPACES) + "')"
    by_number = re.compile(r"([\x01-\x1f\\])")  # what a backslash means depends on standard_conforming_strings
    array = ("(CAST(ARRAY[", "] AS FLOAT8[]))[{}]")
    matches, has_match = "ARRAY(SELECT m[1] FROM REGEXP_MATCHES({0}, {1}, 'g') AS m)", "{0} ~ {1}"
    usual_collation = ' COLLATE "default"'
    infinity = "CAST('{}Infinity' AS FLOAT8)"
    fence = "OFFSET 0"

    def identity(self, name: str) -> str:
        return name.encode()[:63].decode(errors="ignore")

    def subquery(self, tables: Lines, result: Step, source: str) -> Lines:
        """Left alone, the planner caches results by every mention of a column, and fails past 1,664 of them."""
        always = f"WHERE result.{next(iter(result.columns))} > RANDOM() - 1"
        comment = "-- Always true. It stops the planner from caching results, which fails on wide tables"
        return [*super().subquery(tables, result, f"{source} {self.fence}"), comment, always]


class SQLite(WithoutArrays, InOneSubquery):
    """It has no LATERAL. The steps run in a subquery, whose results come out through JSON_EACH."""

    name, title = "sqlite", "SQLite"
    most_columns = 2_000
    is_text = "TYPEOF({0}) = 'text'"
    # A cast never fails, and would read 1,500 as 1. A bad JSON path does, and the error quotes it.
    failure = "JSON_EXTRACT('0', 'cannot read the value ' || {0})"
    fraction = "IIF(SUBSTR({0}, 20, 1) = '.', CAST(SUBSTR({0}, 20) AS REAL), 0)"
    readings: ClassVar[Readings] = {
        Kind.NUMBER: f"IIF(CAST({{0}} AS REAL) <> {{0}} AND {is_text}, {failure}, CAST({{0}} AS REAL))",
        Kind.DATE: f"COALESCE(JULIANDAY(DATE({{0}})), {failure}) - 2440587.5",
        # JULIANDAY keeps only milliseconds, so the fraction of a second is read from the text.
        Kind.TIMESTAMP: f"(ROUND((COALESCE(JULIANDAY({{0}}), {failure}) - 2440587.5) * 86400 - {fraction}) * 1e6 "
        f"+ ROUND({fraction} * 1e6)) / 1e6",
        Kind.BOOLEAN: "{0} + 0",
        Kind.TEXT: "CAST({0} AS TEXT) COLLATE BINARY",
    }
    may_be_number = (
        "({0} GLOB '*[0-9]*' AND {0} NOT GLOB '#*' OR LOWER(TRIM({0}, '-+ ')) IN ('inf', 'infinity', 'true', 'false') "
        "OR TRIM({0}) GLOB '[<>]*[A-Za-z]')"
    )
    may_be_date = "{0} GLOB '*[1-9]*'"
    clock = (
        is_text + " AND {0} GLOB '*[0-9]:*'",
        "CAST({0} AS INT) * 3600 + ROUND((COALESCE(JULIANDAY('00' || SUBSTR({0}, INSTR({0}, ':'))), "
        f"{failure}) - JULIANDAY('00:00')) * 86400, 3)",
    )
    trim = f"TRIM({{0}}, CHAR({', '.join(map(str, SPACES))}))"
    strip_signs = "TRIM({0}, {signs})"
    has_plain_ends = "{0} GLOB '[!-~]*[!-~]'"
    insert = "INSERT OR ROLLBACK"
    infinity = "{}9e999"
    fence = "LIMIT -1 OFFSET 0"

    def value(self, input_: Input) -> str:
        """Columns are read outside a formula, as the parser has room for only so much nesting."""
        if not input_.transform:
            return super().value(input_)
        names = {column: f"v{number}" for number, column in enumerate(input_.columns, 1)}
        readings = ", ".join(f"{self._read(column)} AS {name}" for column, name in names.items())
        return f"(SELECT {self._computed(input_, names.__getitem__)} FROM (SELECT {readings} {self.fence}))"

    def bound(self, number: float) -> str:
        """SQLite reads a rare short decimal one bit off. More digits put it far from where rounding turns."""
        with closing(sqlite3.connect(":memory:")) as connection:
            (read,) = connection.execute(f"SELECT {self.double(number)}").fetchone()
        return self.double(number) if read == number else f"{number:.17e}"

    def _moment(self, value: date) -> str:
        return self.text(str(value))

    def greatest(self, numbers: Sequence[str]) -> Lines:
        if len(numbers) > RUN:
            numbers = [" ".join(self.greatest(run)) for run in runs(numbers)]
        return filled("MAX(", numbers, ")") if len(numbers) > 1 else [numbers[0]]

    def subquery(self, tables: Lines, result: Step, source: str) -> Lines:
        arrays = [block("JSON_ARRAY(", listed(run), ")") for run in runs(list(result.columns.values()))]
        query = [*tables, f"-- {result.comment}", *block("SELECT JSON_ARRAY(JSON_ARRAY(", listed(arrays), "))")]
        paths = [f"'$[{at // RUN}][{at % RUN}]' AS {name}" for at, name in enumerate(result.columns)]
        return [
            *block("CROSS JOIN JSON_EACH((", [*query, f"FROM {source}"], ")) AS packed"),
            *filled("CROSS JOIN (SELECT ", paths, ") AS result"),
        ]

    def output(self, column: str) -> str:
        return f"JSON_EXTRACT(packed.value, {column})"

    def view(self, name: str, query: Lines) -> Lines:
        return [f"DROP VIEW IF EXISTS {name};", f"CREATE VIEW {name} AS", *around("", query, ";")]


class MySQL(WithoutArrays):
    """MariaDB has no LATERAL, but its JSON_TABLE and MySQL's can read the tables before them."""

    name, title = "mysql", "MySQL"
    has_lookup = False
    most_columns = 4_096
    most_features = 19 * RUN  # a run takes three steps, and a join holds 61 tables
    is_text = "CHARSET({0}) <> 'binary'"
    # A cast never fails, and would read 1,500 as 1. An overflow does, and the error names the column.
    failure = "EXP(999 + LENGTH({0}))"
    is_unlike = is_text + " AND CONVERT({0} USING utf8mb4) NOT REGEXP "
    if_number = f"IF({is_unlike}'^ *[-+]?[0-9]*[.]?[0-9]*([eE][-+]?[0-9]+)? *$', {failure}, "
    if_date = f"IF({is_unlike}'^[0-9][0-9][0-9][0-9]-[-0-9]+([ T][0-9:.]+)?$', {failure}, "
    readings: ClassVar[Readings] = {
        Kind.NUMBER: if_number + "CAST({0} AS DOUBLE))",
        Kind.DATE: if_date + "DATEDIFF({0}, '1970-01-01'))",
        Kind.TIMESTAMP: if_date + "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}) / 1e6)",
        Kind.BOOLEAN: "SIGN(ABS({0}))",
        Kind.TEXT: "CONVERT({0} USING utf8mb4)",
    }
    may_be_number = f"LOWER({{0}}) REGEXP '{NUMBER_LIKE}'"
    may_be_date = "{0} REGEXP '[1-9]'"
    clock = f"{{1}} LIKE '%:%' AND {{1}} REGEXP '{CLOCK}'", "TIME_TO_SEC({0})"
    padding = PADDING.replace("pZ", "p{Z}")  # MySQL's regular expressions, which are ICU's, need the braces
    trim = f"REGEXP_REPLACE({{0}}, _utf8mb4 X'{padding.encode().hex()}', '')"
    strip_signs = "REGEXP_REPLACE({0}, CONCAT('^[', {signs}, ']+|[', {signs}, ']+$'), '')"
    infinity = "NULL"  # no column can hold one

    def identifier(self, name: str) -> str:
        if len(name) > 64 or name != name.rstrip(" \t\n\r") or max(name, default="") > "\uffff":
            self.refuse(name, "a name must have at most 64 characters, no space at its end and no emoji")
        return super().identifier(name)

    def identity(self, name: str) -> str:
        return name.lower()

    def _escaped(self, text: str) -> str:
        """In hexadecimal if its meaning would depend on the SQL mode or the client, or not survive in a view."""
        if "\\" in text or CONTROL.search(text) or max(text, default="") > "\uffff":
            return f"_utf8mb4 X'{text.encode().hex()}'"
        # In a view, MySQL loses the character set of text that does not state it.
        return "_utf8mb4" * (not text.isascii()) + self.sql(exp.Literal.string(text))

    def _moment(self, value: date) -> str:
        return f"{'DATE' if type(value) is date else 'TIMESTAMP'} '{value}'"

    def exact(self, text: str) -> str:
        return f"CAST({text} AS BINARY)"

    def _step(self, step: Step) -> Lines:
        types = {name: "LONGTEXT CHARACTER SET utf8mb4" if name in step.texts else "DOUBLE" for name in step.columns}
        columns = [f"{name} {type_} PATH '$[{at}]'" for at, (name, type_) in enumerate(types.items())]
        values = block("CROSS JOIN JSON_TABLE(JSON_ARRAY(", listed(list(step.columns.values())), "),")
        return [*values[:-1], *filled("), '$' COLUMNS (", columns, f")) AS {step.name}")]


class Spark(Dialect):
    name, title = "spark", "Spark"
    has_lookup = False
    without_nan = "NANVL({}, NULL)"
    is_text = "TYPEOF({0}) LIKE 'string%'"
    readings: ClassVar[Readings] = {
        Kind.NUMBER: "NANVL(CAST({0} AS DOUBLE), NULL)",
        Kind.DATE: "CAST(UNIX_DATE(CAST({0} AS DATE)) AS DOUBLE)",
        # A plain cast would take a timestamp without a zone to be in the session's.
        Kind.TIMESTAMP: "UNIX_MICROS(IF(TYPEOF({0}) = 'timestamp' OR "
        f"{is_text} AND CAST({{0}} AS STRING) RLIKE '{ZONED}', CAST({{0}} AS TIMESTAMP_LTZ), "
        "CAST(CAST(CAST({0} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP_LTZ))) / 1e6",
        Kind.BOOLEAN: "CAST(CAST({0} AS BOOLEAN) AS DOUBLE)",
        Kind.TEXT: "CAST({0} AS STRING)",
    }
    may_be_number = f"{{0}} RLIKE '(?i){NUMBER_LIKE}'"
    may_be_date = "{0} RLIKE '[1-9]'"
    # From a CSV file, Spark takes a time of day for a timestamp of today.
    clock = (
        f"TYPEOF({{0}}) LIKE 'time%' OR {is_text} AND {{1}} RLIKE '{CLOCK}'",
        "UNIX_MICROS(CAST('1970-01-01 ' || SUBSTRING_INDEX(SUBSTRING_INDEX({1}, ' ', -1) || ':0', ':', 3) || 'Z' "
        "AS TIMESTAMP_LTZ)) / 1e6",
    )
    trim = f"REGEXP_REPLACE({{0}}, r'{PADDING}', '')"
    array = ("ELEMENT_AT(CAST(ARRAY(", ") AS ARRAY<DOUBLE>), {})")

    def identifier(self, name: str) -> str:
        if "${" in name:
            self.refuse(name, "it would take the name for a variable")
        return super().identifier(name)

    def identity(self, name: str) -> str:
        return name.lower()

    def _escaped(self, text: str) -> str:
        """Spark puts a variable's value in place of ${name}, even within quotes."""
        return re.sub(r"\$\{", r"\\u0024{", self.sql(exp.Literal.string(text)))

    def _step(self, step: Step) -> Lines:
        return block("LATERAL VIEW INLINE(ARRAY(STRUCT(", listed(selected(step.columns)), f"))) {step.name}")


DIALECTS: dict[str, type[Dialect]] = {
    "duckdb": DuckDB,
    "sqlite": SQLite,
    "postgres": PostgreSQL,
    "postgresql": PostgreSQL,
    "mysql": MySQL,
    "mariadb": MySQL,
    "spark": Spark,
}


def dialect_named(name: str) -> Dialect:
    if str(name).lower() not in DIALECTS:
        raise not_found("SQL dialect", name, DIALECTS)
    return DIALECTS[name.lower()]()
