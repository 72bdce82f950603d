"""What SQL has beyond agreeing with the library: views, names, column types, and reloading lookup tables."""

import math
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from support.agreement import assert_agrees, engines
from support.databases import fresh_name
from support.random_models import feature_of, model_of, random_model, random_rows, with_fallbacks
from support.spark import is_spark_3

from tablebayes import TableBayesError, fit, read
from tablebayes.base.kinds import Kind
from tablebayes.export.sql import to_sql, to_sql_tables
from tablebayes.export.sql.dialects import SQLite
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen values")  # the random rows have many

WITH_LOOKUP = ("duckdb", "sqlite", "postgres")
DIALECTS = (*WITH_LOOKUP, "mysql", "mariadb", "spark")
FORMS = engines(*DIALECTS, *(f"{dialect}-lookup" for dialect in WITH_LOOKUP))
ROWS = pl.DataFrame({"id": [0, 1, 2], "colour": ["red", "green", None]})
P_OF_A = [24 / 29, 0.6, 0.6]


class Form:
    """An engine, and one of the two forms of query."""

    def __init__(self, engine, is_lookup):
        self.engine, self.is_lookup = engine, is_lookup

    def sql(self, model, table, **options):
        lookup = fresh_name() if self.is_lookup else None
        if lookup:
            self.engine.run(to_sql_tables(model, lookup, self.engine.dialect))
        return to_sql(model, table, self.engine.dialect, lookup=lookup, **options)


@pytest.fixture(params=FORMS)
def form(request, start):
    dialect, _, lookup = request.param.partition("-")
    return Form(start(dialect), bool(lookup))


@pytest.fixture(params=engines(*WITH_LOOKUP))
def engine(request, start):
    return start(request.param)


@pytest.fixture
def model(colours):
    return fit(colours, "y", method="classic").state


def scored(engine, view):
    names, rows = engine.fetch(f"SELECT * FROM {view} ORDER BY id")
    at = names.index("prediction")
    return [(row[at], row[at + 1 :]) for row in rows]


def test_a_view_gives_the_hand_calculated_figures_and_can_be_replaced(form, model):
    table, view = form.engine.load(ROWS), fresh_name()
    for _ in range(2):
        form.engine.run(form.sql(model, table, view=view))
    names, rows = form.engine.fetch(f"SELECT * FROM {view} ORDER BY id")
    assert names == ["id", "colour", "prediction", "p_A", "p_B"]
    assert [row[:3] for row in rows] == [(0, "red", "A"), (1, "green", "A"), (2, None, "A")]
    assert [row[3] for row in rows] == pytest.approx(P_OF_A, abs=1e-12)


def test_a_view_keeps_awkward_texts(form):
    """MariaDB and PostgreSQL store a view by writing its query out again."""
    model = random_model(
        0, ["O'Neil", "年龄", "back\\slash", "a b"], ["是", "a\\b"], kinds=[Kind.TEXT] * 3 + [Kind.DATE]
    )
    rows, view = random_rows(model, 0), fresh_name()
    form.engine.run(form.sql(model, form.engine.load(rows), view=view))
    assert_agrees(model, rows, scored(form.engine, view))


def test_equal_rows_and_no_rows(form, model):
    for rows in (pl.concat([ROWS] * 3), ROWS.clear()):
        _, found = form.engine.fetch(form.sql(model, form.engine.load(rows), keep="id"))
        assert sorted(row[0] for row in found) == sorted(rows["id"])


def test_a_table_with_its_own_prediction_stops_the_query_unless_it_is_left_out(form, model):
    table = form.engine.load(ROWS.with_columns(prediction=pl.lit("stale")))
    with pytest.raises(Exception, match=r"(?i)ambiguous"):
        form.engine.fetch(form.sql(model, table))
    names, rows = form.engine.fetch(form.sql(model, table, keep=["id"]))
    assert names == ["id", "prediction", "p_A", "p_B"]
    assert {row[1] for row in rows} == {"A"}


def test_other_columns_may_have_working_names(form, model):
    names = ["x1_colour", "x1_colour_loose", "g1_colour", "s1_a", "best", "total", "value", "points", "cell", "input"]
    names += ["side", "cells", "own", "high", "n", "slots", "class_points"]
    rows = ROWS.with_columns(pl.lit(7, pl.Int64).alias(name) for name in names)
    columns, found = form.engine.fetch(form.sql(model, form.engine.load(rows)))
    assert columns[:-3] == rows.columns
    assert [row[:-3] for row in sorted(found)] == rows.rows()
    assert [row[-2] for row in sorted(found)] == pytest.approx(P_OF_A)


@pytest.mark.parametrize("table", ["scores", "input", "order"])
def test_a_table_in_a_schema(form, model, table):
    engine = form.engine
    schema = {"sqlite": "main", "mysql": "scores", "mariadb": "scores"}.get(engine.dialect) or fresh_name()
    if schema not in ("main", "scores"):
        engine.run(f"CREATE SCHEMA {schema}")
    engine.load(ROWS, f"{schema}.{engine.quoted(table)}")
    _, rows = engine.fetch(form.sql(model, f"{schema}.{table}"))
    engine.run(f"DROP TABLE {schema}.{engine.quoted(table)}")
    assert [row[-2] for row in sorted(rows)] == pytest.approx(P_OF_A)


def test_a_column_that_ignores_case_still_tells_categories_apart(form):
    collation = {"duckdb": "NOCASE.NOACCENT", "sqlite": "NOCASE", "postgres": "blind"}
    collation |= {"mysql": "utf8mb4_0900_ai_ci", "mariadb": "utf8mb4_general_ci"}
    engine, table = form.engine, fresh_name()
    if engine.dialect == "spark" and is_spark_3():
        pytest.skip("collations came in Spark 4")
    if engine.dialect == "postgres":
        engine.run("CREATE COLLATION IF NOT EXISTS blind (PROVIDER=icu, LOCALE='und-u-ks-level1', DETERMINISTIC=false)")
    engine.run(f"CREATE TABLE {table} (id INT, c VARCHAR(9) COLLATE {collation.get(engine.dialect, 'UTF8_LCASE')})")
    engine.run(f"INSERT INTO {table} VALUES (0, 'a'), (1, 'A'), (2, 'á'), (3, 'a ')")
    model = model_of([feature_of(Categories.each_alone(Input.of("c", Kind.TEXT), ["A", "a"]), [[8, 0], [0, 8]])])
    _, rows = engine.fetch(form.sql(model, table))
    assert [row[-2] for row in sorted(rows)] == pytest.approx([0.1, 0.9, 0.5, 0.5])


def test_a_timestamp_with_a_zone_is_read_in_utc(form):
    engine, table, cut = form.engine, fresh_name(), datetime(2021, 6, 1, 12, tzinfo=UTC)
    types = {"sqlite": "TEXT", "spark": "TIMESTAMP_LTZ", "mysql": "TIMESTAMP(6)", "mariadb": "TIMESTAMP(6)"}
    engine.run(f"CREATE TABLE {table} (id INT, t {types.get(engine.dialect, 'TIMESTAMPTZ')})")
    moments = ["2021-06-01 14:00:00+02:00", "2021-06-01 14:00:00.000001+02:00"]
    if engine.dialect in ("mysql", "mariadb"):  # its TIMESTAMP comes in the session's zone
        engine.run("SET time_zone = '+00:00'")
        moments = [(cut + timedelta(microseconds=step)).replace(tzinfo=None) for step in (0, 1)]
    typed = "TIMESTAMP" if engine.dialect == "spark" else ""
    engine.run(f"INSERT INTO {table} VALUES (0, {typed} '{moments[0]}'), (1, {typed} '{moments[1]}')")
    model = model_of([feature_of(Intervals(Input.of("t", Kind.TIMESTAMP), (cut.timestamp(),)), [[8, 0], [0, 8]])])
    assert [row[1] for row in sorted(engine.fetch(form.sql(model, table, keep="id"))[1])] == ["A", "B"]


def test_a_boolean_may_be_kept_as_a_small_integer(form):
    engine, table = form.engine, fresh_name()
    engine.run(f"CREATE TABLE {table} (id INT, b SMALLINT)")
    engine.run(f"INSERT INTO {table} VALUES (0, 0), (1, 1)")
    model = model_of([feature_of(Categories.each_alone(Input.of("b", Kind.BOOLEAN), [False, True]), [[8, 0], [0, 8]])])
    assert [row[1] for row in sorted(engine.fetch(form.sql(model, table, keep="id"))[1])] == ["A", "B"]


@pytest.mark.engine
@pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")
def test_a_postgresql_table_is_scored_there_as_it_was_read(start):
    """A real is exact in both, and what has no one spelling is left out or spelt as PostgreSQL does."""
    engine, table = start("postgres"), fresh_name()
    engine.run(f"""
        CREATE TABLE {table} AS SELECT id, CAST(id % 7 / 10.0 AS real) AS size, jsonb_build_object('k', id % 2) AS doc,
        ARRAY[id % 3] AS list, CAST('10.0.0.' || id % 4 AS inet) AS host, CAST('a' || id % 2 AS bytea) AS raw,
        CASE WHEN id % 7 + id % 4 + id % 3 > 5 THEN 'A' ELSE 'B' END AS y FROM generate_series(1, 200) AS id""")
    rows = read(engine.url, query=f"SELECT * FROM {table} ORDER BY id")
    model = fit(rows, "y", method="classic", exclude="id")
    _, found = engine.fetch(model.to_sql(table, "postgres", keep=["id"]))
    np.testing.assert_allclose([row[2:] for row in sorted(found)], model.predict_proba(rows), rtol=0, atol=1e-9)


def test_sqlite_takes_empty_text_among_numbers_as_missing(start):
    """That is what its .import makes of an empty cell."""
    engine, table = start("sqlite"), fresh_name()
    engine.run(f"CREATE TABLE {table} (x); INSERT INTO {table} VALUES (''), ('NaN'), ('2.5'), (0)")
    model = model_of(
        [feature_of(Intervals(Input.of("x", Kind.NUMBER), (1.0,), missing=True), [[1, 0, 0], [0, 1, 0], [0, 0, 1]])],
        "ABC",
    )
    assert [row[1] for row in engine.fetch(to_sql(model, table, "sqlite"))[1]] == list("CCBA")


def test_sqlite_reads_every_cut_to_the_last_bit():
    rng, dialect = np.random.default_rng(0), SQLite()
    cuts = [float(f"{x:.6e}") for x in rng.normal(size=5_000) * 10.0 ** rng.integers(-40, 40, 5_000)]
    with closing(sqlite3.connect(":memory:")) as connection:
        assert [connection.execute(f"SELECT {dialect.bound(cut)}").fetchone()[0] for cut in cuts] == cuts


def test_the_lookup_tables_hold_the_two_tables(engine, model):
    name = fresh_name()
    engine.run(to_sql_tables(model, name, engine.dialect))
    _, classes = engine.fetch(f'SELECT "class", "count", probability, points FROM {name}_classes ORDER BY 1')
    assert classes == [("A", 3, 0.6, pytest.approx(math.log(0.6))), ("B", 2, 0.4, pytest.approx(math.log(0.4)))]
    red = f"""FROM {name}_features WHERE feature = 'colour' AND "class" = 'A' AND "group" = 'red'"""
    assert engine.fetch(f'SELECT "count", probability, share, weight {red}')[1] == [(3, 0.8, 0.6, 1)]
    with pytest.raises(Exception, match=r"(?i)unique|duplicate"):
        engine.run(
            f'INSERT INTO {name}_features (feature, "class", "group", cell) SELECT feature, "class", "group", 99 {red}'
        )


def test_reloading_the_tables_refreshes_a_view_to_new_cuts_categories_and_pairs(engine):
    columns = {"columns": 6, "kinds": [Kind.TEXT, Kind.BOOLEAN], "pairs": 3}
    models = [random_model(seed, **columns) for seed in (0, 1)]
    cut_at = [
        [feature_of(Intervals(Input.of("x", Kind.NUMBER), cuts), np.eye(3)[: len(cuts) + 1])]
        for cuts in ((0.0,), (1.0, 2.0))
    ]
    old, new = (model_of([*model.features, *more], "ABC") for model, more in zip(models, cut_at, strict=True))
    old = replace(old, features=tuple(replace(feature, weight=at % 2 / 2) for at, feature in enumerate(old.features)))
    new = with_fallbacks(new)
    rows, name, view = random_rows(new, 0), fresh_name(), fresh_name()
    engine.run(to_sql_tables(old, name, engine.dialect))
    engine.run(to_sql(old, engine.load(rows), engine.dialect, view=view, lookup=name))
    assert_agrees(old, rows, scored(engine, view))
    engine.run(to_sql_tables(new, name, engine.dialect))
    assert_agrees(new, rows, scored(engine, view))


def test_a_view_follows_points_that_are_edited_or_deleted_in_the_database(engine, model):
    name, view = fresh_name(), fresh_name()
    engine.run(to_sql_tables(model, name, engine.dialect))
    engine.run(to_sql(model, engine.load(ROWS), engine.dialect, view=view, lookup=name))
    engine.run(f"""UPDATE {name}_features SET points = {math.log(2)} WHERE "class" = 'A'""")
    engine.run(f"""DELETE FROM {name}_features WHERE "class" = 'B' OR "group" <> 'red'""")
    assert [probabilities[0] for _, probabilities in scored(engine, view)] == pytest.approx([1.2 / 1.6, 0.6, 0.6])
    engine.run(f"""DELETE FROM {name}_classes WHERE "class" = 'A'""")
    engine.run(f"""DELETE FROM {name}_features WHERE "class" = 'A'""")
    assert scored(engine, view) == [("B", (0, 1))] * 3


def test_features_of_one_column_may_each_know_other_spellings_and_many_cuts(engine):
    rng, text, number = np.random.default_rng(0), Input.of("c", Kind.TEXT), Input.of("x", Kind.NUMBER)
    alone = Categories(text, (("Red",), ("red",), ("na",), ("range",)), missing=True)
    in_pair = Categories(text, (("red",), ("blue",), ()))
    fine, coarse = Intervals(number, tuple(np.arange(40.0))), Intervals(number, (2.5, 20.0), missing=True)
    sides = ([alone], [fine], [in_pair, coarse])
    model = model_of([feature_of(groups, rng.integers(1, 50, (*map(len, groups), 2))) for groups in sides])
    texts = pl.DataFrame({"c": ["Red", "red", "RED", " Blue", "na", "NA", " NA ", "Na", "range", "new", "", None]})
    rows = texts.join(pl.DataFrame({"x": [*np.arange(-1, 42, 1.5), None]}), how="cross").with_row_index("id")
    rows = rows.cast({"id": pl.Int64})
    assert_agrees(model, rows, engine.score(model, rows, lookup=True))


@pytest.mark.engine
def test_duckdb_keeps_the_order_of_the_rows(start, model):
    engine, name = start("duckdb"), fresh_name()
    engine.run(f"CREATE TABLE {name} AS SELECT id, IF(id % 3, 'red', 'blue') AS colour FROM RANGE(300000) AS r (id)")
    engine.run(to_sql_tables(model, name))
    assert [row[0] for row in engine.fetch(to_sql(model, name, lookup=name))[1]] == list(range(300_000))


@pytest.mark.parametrize("change", [{"size": [1, 2, 3, 7, 9]}, {"y": list("AABBC")}], ids=["column", "class"])
def test_a_reload_that_the_query_could_not_follow_fails_and_changes_nothing(engine, colours, model, change):
    name, view = fresh_name(), fresh_name()
    engine.run(to_sql_tables(model, name, engine.dialect))
    engine.run(to_sql(model, engine.load(ROWS), engine.dialect, view=view, lookup=name))
    other = fit(pl.DataFrame(colours.to_dict() | change), "y", method="classic").state
    with pytest.raises(Exception, match=r"(?i)check constraint"):
        engine.run(to_sql_tables(other, name, engine.dialect))
    if engine.dialect != "sqlite":  # which has rolled back already
        engine.run("COMMIT")
    assert [probabilities[0] for _, probabilities in scored(engine, view)] == pytest.approx(P_OF_A)


def test_loading_spares_an_unrelated_table_of_the_same_name(engine, model):
    name = fresh_name()
    engine.load(ROWS, f"{name}_features")
    with pytest.raises(Exception, match=r"column|Binder Error"):
        engine.run(to_sql_tables(model, name, engine.dialect))
    with suppress(sqlite3.OperationalError):  # its driver has committed already
        engine.run("COMMIT")
    assert engine.fetch(f"SELECT * FROM {name}_features ORDER BY id")[1] == ROWS.rows()


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("my table", '"my table"'),
        ("a.B.c", '"a"."B"."c"'),
        ('"a.b"."c""d"', '"a.b"."c""d"'),
        ("`a.b`.c;", '"a.b"."c;"'),
    ],
)
def test_table_names_are_quoted(model, given, written):
    assert f"\nFROM {written} AS input\n" in to_sql(model, given, "postgres")


def named(*columns, classes="AB", values="ab"):
    return model_of(
        [feature_of(Categories.each_alone(Input.of(c, Kind.TEXT), values), np.eye(2)) for c in columns], classes
    )


@pytest.mark.parametrize(
    ("model", "dialect", "options", "cause"),
    [
        (named("c"), "postgress", {}, 'no SQL dialect "postgress"; did you mean "postgres"'),
        (named("c"), "spark", {"lookup": "m"}, "lookup tables are for DuckDB, SQLite and PostgreSQL"),
        (named("c"), "duckdb", {"table": "a..b"}, "not the name of a table"),
        (named("c"), "duckdb", {"table": ""}, "not the name of a table"),
        (named("c"), "sqlite", {"view": "T"}, "would take the place"),
        (named("Prediction"), "duckdb", {}, 'its own column "Prediction"; name the other columns to keep'),
        (named("c"), "duckdb", {"keep": ["p_A"]}, 'its own column "p_A"'),
        (named("c", "C"), "sqlite", {}, "cannot tell"),
        (named("c", classes=["yes", "YES"]), "duckdb", {}, "cannot tell"),
        (named("c", classes=["é" * 31 + "a", "é" * 31 + "b"]), "postgres", {}, "cannot tell"),
        (named("c", classes=["a" * 63, "b"]), "mysql", {}, "at most 64 characters"),
        (named("${x}"), "spark", {}, "variable"),
        (named("c", values=["a\0", "b"]), "postgres", {}, "NUL"),
        (named(*map(str, range(1_598))), "postgres", {}, "1,601 columns"),
        (named(*map(str, range(1_901))), "mysql", {}, "can hold 1,900 features"),
    ],
)
def test_refusals(model, dialect, options, cause):
    with pytest.raises(TableBayesError, match=cause):
        to_sql(model, dialect=dialect, **{"table": "t"} | options)


def test_a_model_too_large_for_one_query_is_sent_to_lookup_tables():
    codes = Categories.each_alone(Input.of("code", Kind.NUMBER), range(2_001))
    with pytest.raises(TableBayesError, match=r"2,001,000 points.*lookup tables"):
        to_sql(model_of([feature_of(codes, np.ones((2_001, 1_000)))], range(1_000)), "t")
