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
from tablebayes.export.fields import PADDING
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

BLANK = f"^{PADDING}$"
SPACES = [code for code in range(0x3001) if chr(code).isspace()]
Readings = Mapping[Kind, str]


class DuckDB(Dialect):
    name, title = "duckdb", "DuckDB"
    numbers_rows = True  # it would join such a subquery on every column, in several times the memory
    readings: ClassVar[Readings] = {
        Kind.NUMBER: "NULLIF(CAST({0} AS DOUBLE), 'NaN')",
        Kind.DATE: "CAST(CAST({0} AS DATE) - DATE '1970-01-01' AS DOUBLE)",
        Kind.TIMESTAMP: "EPOCH_US({0}) / 1e6",
        Kind.BOOLEAN: "CAST(CAST({0} AS BOOLEAN) AS DOUBLE)",
        Kind.TEXT: 'CAST({0} AS TEXT) COLLATE "binary"',
    }
    is_blank = f"REGEXP_MATCHES(@, '{BLANK}')"
    array = ("CAST([", "] AS DOUBLE[])[{}]")


class PostgreSQL(InOneSubquery):
    name, title = "postgres", "PostgreSQL"
    most_columns = 1_600  # in a view
    readings: ClassVar[Readings] = {
        Kind.NUMBER: "NULLIF(CAST({0} AS FLOAT8), 'NaN')",
        Kind.DATE: "DATE_PART('epoch', CAST({0} AS DATE)) / 86400",
        Kind.TIMESTAMP: "DATE_PART('epoch', {0})",
        Kind.BOOLEAN: "CAST(CAST(CAST(CAST({0} AS TEXT) AS BOOLEAN) AS INT) AS FLOAT8)",
        Kind.TEXT: 'CAST({0} AS TEXT) COLLATE "C"',
    }
    is_blank = r"@ ~ '^[\t-\r\u001c-\u0020\u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]*$'"
    array = ("(CAST(ARRAY[", "] AS FLOAT8[]))[{}]")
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
    readings: ClassVar[Readings] = {
        Kind.NUMBER: "CASE WHEN TYPEOF({0}) <> 'text' OR {0} GLOB '*[0-9]*' THEN CAST({0} AS REAL) END",
        Kind.DATE: "JULIANDAY(DATE({0})) - 2440587.5",
        # JULIANDAY keeps only milliseconds, so the fraction of a second is read from the text.
        Kind.TIMESTAMP: "(ROUND((JULIANDAY({0}) - 2440587.5) * 86400 - #) * 1e6 + ROUND(# * 1e6)) / 1e6".replace(
            "#", "IIF(SUBSTR({0}, 20, 1) = '.', CAST(SUBSTR({0}, 20) AS REAL), 0)"
        ),
        Kind.BOOLEAN: "CASE LOWER({0}) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE NULLIF({0}, '') + 0 END",
        Kind.TEXT: "CAST({0} AS TEXT) COLLATE BINARY",
    }
    is_blank = f"TRIM(@, CHAR({', '.join(map(str, SPACES))})) = ''"
    insert = "INSERT OR ROLLBACK"
    infinity = "{}9e999"
    fence = "LIMIT -1 OFFSET 0"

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
    readings: ClassVar[Readings] = {
        Kind.NUMBER: "CAST({0} AS DOUBLE)",
        Kind.DATE: "DATEDIFF({0}, '1970-01-01')",
        Kind.TIMESTAMP: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}) / 1e6",
        Kind.BOOLEAN: "SIGN(ABS({0}))",
        Kind.TEXT: "CONVERT({0} USING utf8mb4)",
    }
    is_blank = "@ REGEXP '^[[:space:]]*$'"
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
    readings: ClassVar[Readings] = {
        Kind.NUMBER: "NANVL(CAST({0} AS DOUBLE), NULL)",
        Kind.DATE: "CAST(UNIX_DATE(CAST({0} AS DATE)) AS DOUBLE)",
        # A plain cast would take a timestamp without a zone to be in the session's.
        Kind.TIMESTAMP: "UNIX_MICROS(IF(TYPEOF({0}) = 'timestamp', CAST({0} AS TIMESTAMP_LTZ), "
        "CAST(CAST(CAST({0} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP_LTZ))) / 1e6",
        Kind.BOOLEAN: "CAST(CAST({0} AS BOOLEAN) AS DOUBLE)",
        Kind.TEXT: "CAST({0} AS STRING)",
    }
    is_blank = f"@ RLIKE r'{BLANK}'"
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
