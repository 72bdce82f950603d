import sqlite3
import traceback
from contextlib import closing
from datetime import date, datetime
from urllib.parse import urlsplit

import pytest
from support.engines import require
from support.postgres import postgres
from support.reading import cells, values

import tablebayes as tb
from tablebayes import TableBayesError
from tablebayes.base.kinds import Kind
from tablebayes.io.databases.urls import for_postgres
from tablebayes.io.open import read

PASSWORD = "s3/cr@t%zz?#"


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "my shop.db")) as connection:
        connection.executescript("""
            CREATE TABLE "or""der" (x, y); INSERT INTO "or""der" VALUES (1, 'a'), ('', 'b'), (2.5, 'a');
            CREATE TABLE other (z); INSERT INTO other VALUES (7);
        """)
    return f"sqlite:///{tmp_path}/my shop.db"


def test_sqlite(sqlite):
    assert values(sqlite, ["y"])[0] == values(sqlite, table='OR"DER')[0] == {"x": [1, None, 2.5], "y": list("aba")}
    assert cells(sqlite, query="SELECT z + 1 AS n FROM other;") == {"n": [8]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give --table"),
        ({"table": "otter"}, 'did you mean "other"'),
        ({"query": "SELECT z, z FROM other"}, "more than one column"),
        ({"query": "DELETE FROM other"}, "readonly"),
    ],
)
def test_sqlite_refusals(sqlite, options, message):
    with pytest.raises(TableBayesError, match=message):
        cells(sqlite, **options)


def test_a_stale_view_spoils_no_other_table(sqlite, tmp_path):
    with closing(sqlite3.connect(tmp_path / "my shop.db")) as connection:
        connection.executescript("CREATE VIEW stale AS SELECT z FROM other; DROP TABLE other;")
    assert cells(sqlite, ["y"])["y"] == list("aba")
    with pytest.raises(TableBayesError, match="no such table"):
        cells(sqlite, table="stale")


def test_an_absent_sqlite_file_is_not_made(tmp_path):
    with pytest.raises(TableBayesError, match="no SQLite file"):
        cells(f"sqlite:///{tmp_path}/absent.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["mysql://me:{}@db/x", "postgresql:/me:{}@db/x", "me:{}@db/x", "host=db password={}"])
def test_a_mistyped_url_keeps_its_password(cli, text):
    result = cli("fit", text.format(PASSWORD), "--target", "y")
    assert result.status == 1
    assert "s3" not in result.err + repr(read(text.format(PASSWORD)))
    assert "zz" not in result.err


@pytest.fixture(scope="module")
def server():
    try:
        import psycopg
    except ImportError:
        require(False, "psycopg")
    with postgres() as url:
        with psycopg.connect(url) as connection:
            connection.execute(f"""
                CREATE SCHEMA shop;
                CREATE TABLE shop."Order" (
                    code text, amount numeric, day date, moment timestamptz, flag boolean, big bigint, y text);
                INSERT INTO shop."Order" VALUES
                    ('007', 1.25, '2024-01-02', '2024-01-02 12:00+02', true, 9007199254740993, 'a'),
                    ('7', NULL, NULL, NULL, false, 1, 'b');
                CREATE TABLE long AS
                    SELECT n, CASE WHEN n > 90000 THEN n / 2.0 END AS late, n % 2 AS odd
                    FROM generate_series(1, 100000) n;
                ALTER ROLE tester PASSWORD '{PASSWORD}';
            """)
        yield url.replace(urlsplit(url).password, PASSWORD)


@pytest.mark.engine
def test_postgres_types(server):
    expected = {
        "code": ["007", "7"],
        "amount": [1.25, None],
        "day": [date(2024, 1, 2), None],
        "moment": [datetime(2024, 1, 2, 10), None],
        "flag": [True, False],
        "big": ["9007199254740993", "1"],
        "y": ["a", "b"],
    }
    assert values(server, ["y"])[0] == values(server, table="shop.order")[0] == expected
    late = values(server, table="public.long")[0]["late"]
    assert (len(late), late[0], late[-1]) == (100_000, None, 50_000)


@pytest.mark.engine
def test_postgres_from_the_command_line(server, cli, tmp_path):
    query = "SELECT n % 4 AS x, odd FROM long WHERE n <= 100 AND 'a%' LIKE 'a%';"
    fitted = cli("fit", server, "--query", query, "--target", "odd", "--method", "classic")
    scored = cli("predict", "model.json", server, "--query", query)
    assert "Read 100 rows" in fitted.err
    assert len(scored.out.splitlines()) == 101
    assert "s3" not in "".join([*fitted[1:], *scored[1:], (tmp_path / "model.json").read_text()])


@pytest.mark.engine
@pytest.mark.parametrize(
    ("old", "new", "query", "message"),
    [
        ("zz", "yy", "SELECT 1", "authentication failed"),
        ("/postgres", "/absent", "SELECT 1", "does not exist"),
        ("/postgres", "/postgres?nonsense", "SELECT 1", "nonsense"),
        ("", "", "SELECT nothing", "does not exist"),
        ("", "", "SELECT * FROM long FOR UPDATE", "read-only"),
    ],
)
def test_postgres_errors_keep_the_password(server, old, new, query, message):
    with pytest.raises(TableBayesError, match=message) as caught:
        cells(server.replace(old, new), query=query)
    assert "s3" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.engine
def test_postgres_values_are_those_that_sql_sees(server, cli):
    query = """
        SELECT 0.1::real AS r, 0.1::real::float8 AS widened, (10000000000000000000 + n)::numeric(20, 0) AS key,
            (ARRAY['infinity', '-infinity'])[n]::date AS day, 'infinity'::timestamptz AS moment,
            '{"a": 1}'::jsonb AS j, ARRAY[n] AS list, '10.0.0.1'::inet AS address, 'a'::bytea AS bytes, n AS y
        FROM generate_series(1, 2) n
    """
    found, _ = values(
        server, ["y"], query=query, kinds={"r": Kind.NUMBER, "widened": Kind.NUMBER, "key": Kind.TEXT, "day": Kind.DATE}
    )
    assert found["r"] == found["widened"] != [0.1, 0.1]
    assert found["key"] == ["10000000000000000001", "10000000000000000002"]
    assert found["day"] == [date.max, date.min]
    model = tb.fit(read(server, query=query), "y", method="classic")
    assert {name for name, why in model.left_out.items() if "objects" in why} == {"j", "list", "address", "bytes"}
    model.save("model.json")
    out = cli("predict", "model.json", server, "--query", query, "--keep", "key,list").out
    assert out.splitlines()[1].startswith("10000000000000000001,{1},1,")


@pytest.mark.engine
def test_postgres_with_old_settings(server):
    import psycopg

    with psycopg.connect(for_postgres(server), autocommit=True) as connection:
        connection.execute("CREATE DATABASE old ENCODING 'SQL_ASCII' TEMPLATE template0")
        connection.execute("ALTER DATABASE old SET DateStyle TO 'SQL, DMY'")
    url = server.removesuffix("postgres") + "old"
    query = "SELECT 'Zürich' AS town, timestamptz '2024-01-02 10:00+00' AS moment, date '03/01/2024' AS day"
    expected = {"town": ["Zürich"], "moment": [datetime(2024, 1, 2, 10)], "day": [date(2024, 1, 3)]}
    assert values(url, query=query)[0] == expected
    assert cells(url, query=r"SELECT E'Z\xfcrich' AS town", encoding="cp1252") == {"town": ["Zürich"]}
