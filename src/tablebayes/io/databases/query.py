"""Running one read-only query, and keeping its rows: a second run might give others."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from tablebayes.base.errors import TableBayesError, not_found, quoted
from tablebayes.base.extras import optional
from tablebayes.base.folding import find_name, fold
from tablebayes.io.databases.urls import for_postgres, scheme_of, scrubbed
from tablebayes.io.options import ReadOptions
from tablebayes.io.series import to_series
from tablebayes.io.spool import Spooled
from tablebayes.io.table import Block, Table, Watch, block_rows

# Each gives a row per column: its table's name for people, that name as SQL, and its own name.
SQLITE_COLUMNS = """
    SELECT t.name, '"' || replace(t.name, '"', '""') || '"', c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY t.name
"""
POSTGRES_COLUMNS = """
    SELECT CASE WHEN pg_table_is_visible(t.oid) THEN '' ELSE s.nspname || '.' END || t.relname,
        t.oid::regclass::text, c.attname
    FROM pg_class t JOIN pg_namespace s ON s.oid = t.relnamespace JOIN pg_attribute c ON c.attrelid = t.oid
    WHERE t.relkind IN ('r', 'v', 'm', 'p', 'f') AND c.attnum > 0 AND s.nspname !~ '^(pg_|information_schema$)'
    ORDER BY 1
"""


def sqlite_path(url: str) -> Path:
    """As SQLAlchemy has it: sqlite:///here.db, and sqlite:////data/there.db."""
    return Path(unquote(url.partition("://")[2].removeprefix("/")))


def open_database(url: str, options: ReadOptions, expected: Sequence[str], watch: Watch) -> Table:
    scheme = scheme_of(url)
    if scheme in ("postgres", "postgresql"):
        return _open_postgres(for_postgres(url), options, expected, watch)
    if scheme != "sqlite":
        raise TableBayesError(f"cannot read from {scheme}://; give a file, or a sqlite:// or postgresql:// URL")
    if not (path := sqlite_path(url)).is_file():
        raise TableBayesError("no SQLite file at that URL; write sqlite:///here.db, or sqlite:////from/the/root.db")
    return open_sqlite(path, f'"{path}"', options, expected, watch)


def open_sqlite(path: Path, label: str, options: ReadOptions, expected: Sequence[str], watch: Watch) -> Table:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            query, notes = _query(connection, SQLITE_COLUMNS, options, expected)
            # A column of SQLite holds whatever was put in it, which is often the text of a CSV file.
            table = Spooled(label, watch(_blocks(connection.execute(query)), "Fetching"), is_untyped=True)
    except sqlite3.Error as error:
        raise TableBayesError(f"cannot read {label}: {error}; check the file and the query") from error
    table.notes = notes
    return table


def _open_postgres(url: str, options: ReadOptions, expected: Sequence[str], watch: Watch) -> Table:
    psycopg = optional("psycopg", "postgres", "reading PostgreSQL")
    patience: dict[str, Any] = {} if "connect_timeout=" in url else {"connect_timeout": 15}
    try:
        with closing(psycopg.connect(url, **patience)) as connection:
            connection.read_only = True
            query, notes = _query(connection, POSTGRES_COLUMNS, options, expected)
            with connection.cursor("tablebayes") as cursor:  # with a name, the rows wait on the server
                table = Spooled("the database", watch(_blocks(cursor.execute(query.encode())), "Fetching"))
    except psycopg.Error as error:
        cause = scrubbed(str(error).strip(), url).partition("\n")[0]
    else:
        table.notes = notes
        return table
    # Raised out here, so that the driver's own error is not attached to it.
    raise TableBayesError(f"cannot read from PostgreSQL: {cause}; check the URL and the query")


def _query(connection: Any, catalogue: str, options: ReadOptions, expected: Sequence[str]) -> tuple[str, list[str]]:
    if options.query is not None:
        return options.query, []
    as_sql: dict[str, str] = {}
    columns: dict[str, set[str]] = {}
    for name, sql, column in connection.execute(catalogue).fetchall():
        as_sql[name] = sql
        columns.setdefault(name, set()).add(fold(column))
    if not as_sql:
        raise TableBayesError("the database has no tables; check that it is the right one")
    if options.table is not None:
        spellings = (options.table, options.table.removeprefix("public."), options.table.removeprefix("main."))
        found = [find_name(name, as_sql) for name in spellings]
        if not any(found):
            raise not_found("table", options.table, as_sql)
        return f"SELECT * FROM {as_sql[next(filter(None, found))]}", []
    fitting = [name for name in as_sql if columns[name] >= set(map(fold, expected))] or list(as_sql)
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
        yield Block(pl.DataFrame([to_series(name, values) for name, values in columns]))
