"""A text in what a model shows, explains and exports."""

from functools import cache

import numpy as np
import openpyxl
import polars as pl
import pytest
from support.databases import database
from support.texts import AWKWARD, reviews, with_awkward

import tablebayes as tb

ROWS = with_awkward(reviews(150, classes="ABC"))
NEW = pl.concat([reviews(30, seed=1), pl.DataFrame({"review": AWKWARD, "stars": 1.0, "y": "A"})])
NEW = NEW.select(pl.int_range(pl.len()).alias("id"), "review", "stars", title=pl.col("review").str.head(12))
METHODS = ["classic", "weighted"]


@cache
def fitted(method):
    return tb.fit(ROWS, "y", method=method)


def test_show_explain_and_reasons_name_the_terms(cli):
    reviews().write_csv("rows.csv")
    cli("fit", "rows.csv", "-t", "y")
    lines = cli("show", "model.json").out.split("the most telling")[1].split("\nB ")
    assert ("lovely" in lines[0], "lovely" in lines[1], "awful" in lines[1]) == (True, False, True)
    assert "weight" in cli("show", "model.json", "-f", "review").out
    pl.DataFrame({"review": ["$ " + " ".join(reviews(9)["review"]), "so $"], "stars": 0.75}).write_csv("new.csv")
    assert "more terms" in cli("explain", "model.json", "new.csv").out
    cli("predict", "model.json", "new.csv", "--reasons", 2, "-o", "out.csv")
    assert pl.read_csv("out.csv")["reason_1"][1] == "review: $"


@pytest.mark.parametrize("method", METHODS)
def test_reasons_are_the_largest_effects_of_the_explanation(method, cli):
    fitted(method).save("model.json")
    NEW.write_parquet("new.parquet")
    cli("predict", "model.json", "new.parquet", "--reasons", 3, "-o", "out.parquet")
    explained = fitted(method).explain(NEW).drop_nulls("feature")
    for row, found in enumerate(pl.read_parquet("out.parquet").iter_rows(named=True)):
        effects = explained.filter(pl.col("effect") > 0, row=row, **{"class": found["prediction"]})["effect"]
        given = [found[f"effect_{rank}"] for rank in (1, 2, 3) if found[f"reason_{rank}"]]
        assert given == pytest.approx(effects.sort(descending=True)[:3].to_list(), abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_the_csv_tables_and_the_workbook_carry_a_text(method, cli, tmp_path):
    model = fitted(method)
    model.save("model.json")
    for name in ("tables.csv", "model.xlsx"):
        assert cli("export", "model.json", "-o", name).status == 0
    for again in (tb.load(tmp_path), tb.load("model.xlsx")):
        assert again.method == method
        np.testing.assert_allclose(again.predict_proba(NEW), model.predict_proba(NEW), atol=1e-12)


def test_a_term_s_weight_can_be_edited(tmp_path):
    model = fitted("weighted")
    table = model.feature_table().with_columns(points=pl.when(group="(no evidence)").then("points"))
    edited = table.with_columns(weight=pl.when(group="great").then(0).otherwise("weight"))
    model.to_excel(path := tmp_path / "model.xlsx")
    book = openpyxl.load_workbook(path)
    assert 'cannot score the text "review"' in book["Score"]["A2"].value
    for row in book["Features"].iter_rows():
        if row[2].value == "great":
            row[6].value = 0
    book.save(path)
    expected = model.feature_table().with_columns(points=pl.when(group="great").then(0).otherwise("points"))
    for again in (tb.from_tables(model.class_table(), edited), tb.load(path)):
        np.testing.assert_allclose(again.feature_table()["points"], expected["points"], rtol=1e-12)
    with pytest.raises(tb.TableBayesError, match='no text has the term "Great"'):
        tb.from_tables(model.class_table(), table.with_columns(pl.col("group").replace("great", "Great")))


@pytest.mark.parametrize(
    "export",
    [
        lambda model, path: model.to_pmml(path),
        lambda model, path: model.to_onnx(path),
        lambda model, path: model.to_sql("t"),
        lambda model, path: model.to_sql("t", "spark"),
        lambda model, path: model.to_sql("t", "sqlite", lookup="m"),
        lambda model, path: model.to_sql_tables("m", "sqlite"),
    ],
)
def test_a_target_that_cannot_split_a_text_refuses_it_by_name(export, tmp_path):
    with pytest.raises(tb.TableBayesError, match=r'cannot score the text "review".*text=False'):
        export(fitted("weighted"), tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.engine
@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_lookup_sql_scores_a_text(dialect):
    two = ROWS.with_columns(title=pl.col("review").str.head(12))
    models = [*map(fitted, METHODS), tb.fit(reviews().drop("stars"), "y")]
    models.append(tb.fit(two, "y", method="classic", text=["title", "review"]))
    with database(dialect) as engine:
        for model in models:
            predictions, chances = zip(*engine.score(model.state, NEW, lookup=True), strict=True)
            np.testing.assert_allclose(chances, model.predict_proba(NEW), rtol=0, atol=1e-9)
            assert list(predictions) == list(model.predict(NEW))
