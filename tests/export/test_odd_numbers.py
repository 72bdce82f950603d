"""Words, bounds and times among numbers keep their meaning in the library, and in each export that takes text."""

import numpy as np
import polars as pl
import pytest
from support.agreement import engines
from support.databases import fresh_name
from support.odd_numbers import TO_SCORE, lab_results

import tablebayes as tb

pytestmark = pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")

DATABASES = engines(
    *("duckdb", "sqlite", "postgres", "mysql", "mariadb", "spark"),
    *("duckdb-lookup", "sqlite-lookup", "postgres-lookup"),
)


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    path = tmp_path_factory.mktemp("lab") / "lab.csv"
    lab_results().write_csv(path)
    return path


@pytest.fixture(scope="module")
def model(training):
    return tb.fit(training, "y", method="classic")


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_words_of_opposite_classes_score_apart(training, method, tmp_path):
    model = tb.fit(training, "y", method=method)
    ill = {cell: model.predict_row({"dose": cell})["ill"] for cell in ("trace", " TRACE", "refused", None)}
    assert ill["trace"] == ill[" TRACE"] > ill[None] + 0.2 > ill["refused"] + 0.3
    assert model.evaluate(training).log_loss < 0.6
    model.save(tmp_path / "model.json")
    model.save(tmp_path / "model.xlsx")
    tables = tb.from_tables(model.class_table(), model.feature_table())
    for again in (tb.load(tmp_path / "model.json"), tb.load(tmp_path / "model.xlsx"), tables):
        np.testing.assert_allclose(again.predict_proba(TO_SCORE), model.predict_proba(TO_SCORE), atol=1e-9)


def test_words_and_times_are_labelled_as_they_are_written(model):
    assert set(model.feature_table("dose: word")["group"]) == {"(a number)", "refused", "trace", "Отказ", "(missing)"}
    assert model.feature_table("dose")["high"].max() < 100
    assert model.feature_table("at")["group"].str.contains("^[^0-9]+[0-9]{2}:[0-9]{2}$").all()


def test_parts_with_words_add_up(model):
    rows = lab_results()
    first, second = (tb.fit(part, "y", method="classic", bins=model) for part in (rows[:100], rows[100:]))
    for whole in (tb.merge([first, second]), first.update(rows[100:])):
        np.testing.assert_allclose(whole.predict_proba(TO_SCORE), model.predict_proba(TO_SCORE), atol=1e-12)


@pytest.mark.parametrize("odd", [["refused"] * 30, ["jo@example.com", "call 555"] * 15, ["trace", "refused"] * 4])
def test_a_lone_word_an_address_and_a_rare_word_are_only_missing(odd):
    cells = [*(f"{n}.5" for n in range(300)), *odd]
    model = tb.fit({"x": cells, "y": np.arange(len(cells)) % 200 > 100}, "y", method="classic")
    assert set(model.feature_table()["feature"]) == {"x"}


def test_single_rows(model):
    found = [list(model.predict_row(row).values()) for row in TO_SCORE.to_dicts()]
    np.testing.assert_allclose(found, model.predict_proba(TO_SCORE), atol=1e-12)


@pytest.mark.parametrize("name", DATABASES)
@pytest.mark.parametrize("is_typed", [False, True], ids=["text", "typed"])
def test_sql(model, start, name, is_typed, tmp_path):
    dialect, _, is_lookup = name.partition("-")
    engine, lookup = start(dialect), fresh_name() if is_lookup else None
    rows = pl.DataFrame({"dose": [1.5, 80], "level": [0.4, 4], "at": ["07:30", "19:05"]}) if is_typed else TO_SCORE
    rows = rows.filter(pl.col("level").ne_missing("<LOD")) if name in ("mysql", "mariadb") and not is_typed else rows
    rows.with_row_index("id").write_csv(path := tmp_path / "rows.csv")
    if lookup:
        engine.run(model.to_sql_tables(lookup, dialect))
    _, found = engine.fetch(model.to_sql(engine.load_csv(path), dialect, keep=["id"], lookup=lookup))
    found = [row[2:] for row in sorted(found, key=lambda row: int(row[0]))]
    np.testing.assert_allclose(np.array(found, float), model.predict_proba(path), rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", DATABASES[:5])
@pytest.mark.parametrize(("column", "cell"), [("dose", "<2"), ("dose", "<LOD"), ("dose", "07:30"), ("at", "1:00 pm")])
def test_sql_stops_at_a_notation_that_it_does_not_read(model, start, name, column, cell):
    engine = start(name)
    query = model.to_sql(engine.load(TO_SCORE[:1].with_columns(pl.lit(cell).alias(column))), name)
    with pytest.raises(Exception, match=r"(?i)cannot read|out of range|conver|invalid input|cast_invalid"):
        engine.fetch(query)


@pytest.mark.engine
@pytest.mark.parametrize("type_", ["time", "timetz", "interval"])
def test_a_postgresql_column_of_times(start, type_):
    engine, table = start("postgres"), fresh_name()
    engine.run(f"""
        CREATE TABLE {table} AS SELECT id, CAST(CAST(id * INTERVAL '7 minutes' AS time) AS {type_}) AS at,
        id % 100 > 50 AND id % 7 > 0 AS y FROM generate_series(1, 200) AS id""")
    rows = tb.read(engine.url, query=f"SELECT * FROM {table} ORDER BY id")
    model = tb.fit(rows, "y", method="classic", exclude="id")
    _, found = engine.fetch(model.to_sql(table, "postgres", keep=["id"]))
    np.testing.assert_allclose([row[2:] for row in sorted(found)], model.predict_proba(rows), rtol=0, atol=1e-9)


@pytest.mark.parametrize("write", ["to_pmml", "to_onnx"])
def test_formats_that_take_a_double_refuse_the_words(model, training, tmp_path, write):
    with pytest.raises(tb.TableBayesError, match='cannot compute the feature "dose: word"'):
        getattr(model, write)(tmp_path / "model")
    getattr(tb.fit(training, "y", method="classic", exclude="dose: word"), write)(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size
