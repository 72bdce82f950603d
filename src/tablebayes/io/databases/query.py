"""Running one read-only query, and keeping its rows: a second run might give others."""

import codecs
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

from tablebayes.base.errors import TableBayesError, not_found, quoted
from tablebayes.base.extras import optional
from tablebayes.base.folding import find_name
from tablebayes.io.databases.urls import for_postgres, scheme_of, scrubbed
from tablebayes.io.options import ReadOptions
from tablebayes.io.series import to_series
from tablebayes.io.spool import Spooled
from tablebayes.io.table import Block, Expected, Table, Watch, block_rows

SQLITE_TABLES = """
    SELECT name, '"' || replace(name, '"', '""') || '"' FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY name
"""
POSTGRES_COLUMNS = """
    SELECT CASE WHEN pg_table_is_visible(t.oid) THEN '' ELSE s.nspname || '.' END || t.relname,
        t.oid::regclass::text, c.attname
    FROM pg_class t JOIN pg_namespace s ON s.oid = t.relnamespace JOIN pg_attribute c ON c.attrelid = t.oid
    WHERE t.relkind IN ('r', 'v', 'm', 'p', 'f') AND c.attnum > 0 AND s.nspname !~ '^(pg_|information_schema$)'
    ORDER BY 1
"""

Catalogue = list[tuple[str, str, str]]  # a row per column: its table's name for people and as SQL, and its own name


def sqlite_path(url: str) -> Path:
    """Return a URL's path, as SQLAlchemy reads it: sqlite:///here.db, and sqlite:////data/there.db."""
    return Path(unquote(url.partition("://")[2].removeprefix("/")))


def open_database(url: str, options: ReadOptions, expected: Expected, watch: Watch) -> Table:
    scheme = scheme_of(url)
    if scheme in ("postgres", "postgresql"):
        return _open_postgres(for_postgres(url), options, expected, watch)
    if scheme != "sqlite":
        raise TableBayesError(f"cannot read from {scheme}://; give a file, or a sqlite:// or postgresql:// URL")
    if not (path := sqlite_path(url)).is_file():
        raise TableBayesError("no SQLite file at that URL; write sqlite:///here.db, or sqlite:////from/the/root.db")
    return open_sqlite(path, f'"{path}"', options, expected, watch)


def open_sqlite(path: Path, label: str, options: ReadOptions, expected: Expected, watch: Watch) -> Table:
    uri = f"file:{quote(bytes(path), safe='')}?mode=ro"  # SQLite refuses the host in the usual URI of a Windows share
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            query, notes = _query(partial(_sqlite_columns, connection), options, expected)
            # A column of SQLite holds whatever was put in it, which is often the text of a CSV file.
            table = Spooled(label, watch(_blocks(connection.execute(query)), "Fetching"), is_untyped=True)
    except sqlite3.Error as error:
        raise TableBayesError(f"cannot read {label}: {error}; check the file and the query") from error
    table.guesses = notes
    return table


def _sqlite_columns(connection: sqlite3.Connection) -> Catalogue:
    catalogue = []
    for name, sql in connection.execute(SQLITE_TABLES).fetchall():
        try:
            columns = connection.execute("SELECT name FROM pragma_table_info(?)", [name]).fetchall()
        except sqlite3.OperationalError:  # a view of something that is gone, which matters only if it is chosen
            columns = [("",)]
        catalogue += [(name, sql, column) for (column,) in columns]
    return catalogue


def _open_postgres(url: str, options: ReadOptions, expected: Expected, watch: Watch) -> Table:
    psycopg = optional("psycopg", "postgres", "reading PostgreSQL")
    patience: dict[str, Any] = {} if "connect_timeout=" in url else {"connect_timeout": 15}
    from tablebayes.io.databases.postgres import prepare

    # A database in SQL_ASCII does not know its encoding, and sends its text as it is.
    encoding = re.sub("^cp", "win", codecs.lookup(options.encoding or "utf-8").name)
    try:
        with closing(psycopg.connect(url, **patience, client_encoding=encoding)) as connection:
            connection.read_only = True
            prepare(connection)
            query, notes = _query(lambda: connection.execute(POSTGRES_COLUMNS).fetchall(), options, expected)
            with connection.cursor("tablebayes") as cursor:  # with a name, the rows wait on the server
                table = Spooled("the database", watch(_blocks(cursor.execute(query.encode())), "Fetching"))
    except psycopg.Error as error:
        cause = scrubbed(str(error).strip(), url).partition("\n")[0]
    else:
        table.guesses = notes
        return table
    # Raised out here, so that the driver's own error is not attached to it.
    raise TableBayesError(f"cannot read from PostgreSQL: {cause}; check the URL and the query")


def _query(catalogue: Callable[[], Catalogue], options: ReadOptions, expected: Expected) -> tuple[str, list[str]]:
    if options.query is not None:
        return options.query, []
    as_sql: dict[str, str] = {}
    columns: dict[str, set[str]] = {}
    for name, sql, column in catalogue():
        as_sql[name] = sql
        columns.setdefault(name, set()).add(column)
    if not as_sql:
        raise TableBayesError("the database has no tables; check that it is the right one")
    if options.table is not None:
        spellings = (options.table, options.table.removeprefix("public."), options.table.removeprefix("main."))
        found = [find_name(name, as_sql) for name in spellings]
        if not any(found):
            raise not_found("table", options.table, as_sql)
        return f"SELECT * FROM {as_sql[next(filter(None, found))]}", []
    fitting = [name for name in as_sql if expected.are_all_in(columns[name])] or list(as_sql)
    if len(fitting) > 1:
        raise TableBayesError(f"the database has the tables {quoted(fitting)}; give --table or --query")
    return f"SELECT * FROM {as_sql[fitting[0]]}", [f'Read the table "{fitting[0]}"; --table overrides this.']


def _blocks(cursor: Any) -> Iterator[Block]:
    names = [column[0] for column in cursor.description or ()]
    if not names:
        raise TableBayesError("the query gives no columns; give a SELECT")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise TableBayesError(f"more than one column of the query is named {quoted(repeated)}; rename them with AS")
    yield Block(pl.DataFrame(schema=dict.fromkeys(names, pl.Null)))
    while rows := cursor.fetchmany(block_rows(4 * len(names))):  # Python's objects are large
        columns = zip(names, zip(*rows, strict=True), strict=True)
        yield Block(pl.DataFrame([_series(name, values) for name, values in columns]))


def _series(name: str, values: Sequence[Any]) -> pl.Series:
    """Build a column. Bytes stay bytes: they can be copied to the output, but nothing is learned from them."""
    is_binary = set(map(type, values)) - {type(None)} == {bytes}
    return pl.Series(name, values, pl.Binary) if is_binary else to_series(name, values)
