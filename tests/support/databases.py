"""Real SQL engines behind one face: load a frame as a table, run a script, fetch a query."""

import sqlite3
import tempfile
from contextlib import closing, contextmanager
from itertools import count

import polars as pl
from support.installed import installed
from support.mysql import mysql
from support.postgres import postgres
from support.spark import is_spark_3, spark

from tablebayes import Model
from tablebayes.export.sql import to_sql, to_sql_tables

ZONE = "America/New_York"  # sessions are not in UTC, since a result must not depend on that
NUMBERS = count()


def fresh_name():
    return f"t{next(NUMBERS)}"


class Database:
    quote, mark = '"', "?"
    types = (("Float64", "DOUBLE PRECISION"), ("Float32", "REAL"), ("Int64", "BIGINT"), ("String", "TEXT"))
    types += (("Boolean", "BOOLEAN"), ("Date", "DATE"), ("Datetime", "TIMESTAMP"))
    storage = ""

    def __init__(self, connection, dialect):
        self.connection, self.dialect = connection, dialect

    def quoted(self, name):
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def storable(self, rows):
        """The rows, less what this engine cannot hold."""
        return rows

    def load(self, rows, table=None):
        table = table or fresh_name()
        types = [f"{self.quoted(c.name)} {dict(self.types)[type(c.dtype).__name__]}" for c in rows]
        self.run(f"CREATE TABLE {table} ({', '.join(types)}) {self.storage}")
        self.insert(table, rows)
        return table

    def load_csv(self, path):
        """Load a file with the types that the engine gives it. One that guesses none keeps all as text."""
        return self.load(pl.read_csv(path, infer_schema=False))

    def insert(self, table, rows):
        marks = ", ".join([self.mark] * rows.width)
        self.connection.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", rows.rows())

    def run(self, script):
        self.connection.cursor().execute(script)

    def fetch(self, query):
        """The names of the columns, and the rows."""
        cursor = self.connection.cursor()
        cursor.execute(query)
        return [column[0] for column in cursor.description], list(cursor.fetchall())

    def score(self, model, rows, lookup=False):
        """Each row's prediction and probabilities."""
        name = fresh_name() if lookup else None
        query = to_sql(model, self.load(rows), self.dialect, lookup=name)
        if lookup:
            self.run(to_sql_tables(model, name, self.dialect))
        names, scored = self.fetch(query)
        assert names == [*rows.columns, "prediction", *(f"p_{label}" for label in model.classes)]
        return [(row[rows.width], row[rows.width + 1 :]) for row in sorted(scored, key=lambda row: row[0])]


class DuckDB(Database):
    def load_csv(self, path):
        self.run(f"CREATE TABLE {(table := fresh_name())} AS SELECT * FROM read_csv('{path}')")
        return table

    def insert(self, table, rows):
        self.connection.from_arrow(rows.to_arrow()).create_view("arrow_rows")
        self.run(f"INSERT INTO {table} SELECT * FROM arrow_rows")

    def run(self, script):
        self.connection.execute(script)


class SQLite(Database):
    def load_csv(self, path):
        """As the shell's .import, for which an empty cell is an empty text."""
        return self.load(pl.read_csv(path, infer_schema=False).fill_null(""))

    def insert(self, table, rows):
        super().insert(table, rows.cast({pl.Date: pl.String, pl.Datetime: pl.String}))

    def run(self, script):
        self.connection.executescript(script)


class PostgreSQL(Database):
    def __init__(self, connection, url):
        super().__init__(connection, "postgres")
        self.url = url

    def insert(self, table, rows):
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows.iter_rows():
                copy.write_row(row)
        self.run(f"ANALYZE {table}")  # as a server soon would, after which it plans differently


class MySQL(Database):
    quote, mark = "`", "%s"
    types = (*Database.types, ("Float32", "FLOAT"), ("Datetime", "DATETIME(6)"))
    storage = "ENGINE=MyISAM"  # InnoDB cannot hold a row of 1,000 columns

    def storable(self, rows):
        floats = [column for column in rows if column.dtype.is_float()]
        return rows.with_columns(column.fill_nan(None).clip(-1.7e308, 1.7e308) for column in floats)


class Spark(Database):
    quote = "`"

    def __init__(self, session, folder):
        super().__init__(session, "spark")
        self.folder = folder

    def load_csv(self, path):
        options = f"path '{path}', header true, inferSchema true, preferDate true, escape '\"'"
        self.run("SET spark.sql.timestampType = TIMESTAMP_NTZ")  # or it takes times to be in the session's zone
        self.run(f"CREATE TABLE {(table := fresh_name())} USING csv OPTIONS ({options})")
        self.run("RESET spark.sql.timestampType")
        return table

    def load(self, rows, table=None):
        table, path = table or fresh_name(), f"{self.folder}/{fresh_name()}.parquet"
        rows.write_parquet(path)
        self.run(f"CREATE TABLE {table} USING parquet LOCATION '{path}'")
        return table

    def run(self, script):
        self.connection.sql(script)

    def predict(self, model, rows):
        """As `score`, by the library's own way with a Spark frame."""
        scored = Model(model).predict(self.connection.table(self.load(rows))).collect()
        return [(row[rows.width], row[rows.width + 1 :]) for row in sorted(scored, key=lambda row: row[0])]

    def fetch(self, query):
        frame = self.connection.sql(query)
        return frame.columns, [tuple(row) for row in frame.collect()]


@contextmanager
def database(dialect):
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            yield SQLite(connection, dialect)
    elif dialect == "duckdb":
        with installed("duckdb").connect() as connection:
            connection.execute(f"SET GLOBAL TimeZone = '{ZONE}'")
            yield DuckDB(connection, dialect)
    elif dialect == "postgres":
        psycopg = installed("psycopg")
        with postgres() as url, psycopg.connect(url, autocommit=True, options=f"-c TimeZone={ZONE}") as connection:
            yield PostgreSQL(connection, url)
    elif dialect in ("mysql", "mariadb"):
        with mysql(dialect) as connection:
            yield MySQL(connection, dialect)
    else:
        settings = {"spark.sql.session.timeZone": ZONE}
        if is_spark_3():  # it resolves a query's steps one round at a time
            settings["spark.sql.analyzer.maxIterations"] = "200"
        with tempfile.TemporaryDirectory() as folder, spark(settings=settings) as session:
            yield Spark(session, folder)
