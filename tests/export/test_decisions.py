"""Thresholds, costs, reasons and scorecards in SQL agree with the library."""

import numpy as np
import pytest
from support.agreement import engines
from support.applicants import applicants
from support.databases import fresh_name
from support.random_models import random_model, random_rows, with_fallbacks

import tablebayes as tb

pytestmark = pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")

COSTS = {("A", "B"): 4, ("B", "A"): 0.3, ("B", "B"): -0.5}


@pytest.fixture(params=engines("sqlite", "duckdb", "postgres", "mysql", "mariadb", "spark"))
def engine(request, start):
    return start(request.param)


def fetched(engine, query):
    """Return the columns by name, with the rows in the order of the first."""
    names, rows = engine.fetch(query)
    return dict(zip(names, map(list, zip(*sorted(rows, key=lambda row: row[0]), strict=True)), strict=True))


def assert_same(found, expected):
    for column in expected:
        same = pytest.approx(column.to_list(), abs=1.1e-4) if column.dtype.is_float() else column.to_list()
        assert found[column.name] == same, column.name


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        ("AB", {"threshold": 0.2}),
        ("ABC", {"threshold": {"B": 0.1}}),
        ("ABC", {"costs": COSTS}),
        ("AB", {"reasons_for": "A"}),
    ],
)
def test_decisions_and_reasons(engine, classes, options):
    model = tb.Model(with_fallbacks(random_model(3, 7, tuple(classes), pairs=3)))
    rows = engine.storable(random_rows(model.state, 3))
    table, expected = engine.load(rows), model.reasons(rows, 3, **options)
    assert "reasons_for" in options or expected["prediction"].to_list() != model.predict(rows).tolist()
    assert_same(fetched(engine, model.to_sql(table, engine.dialect, reasons=3, **options)), expected)
    if engine.dialect in ("sqlite", "duckdb", "postgres") and "reasons_for" not in options:
        engine.run(model.to_sql_tables(name := fresh_name(), engine.dialect))
        query = model.to_sql(table, engine.dialect, keep=rows.columns[:1], lookup=name, **options)
        assert_same(fetched(engine, query), expected.select("prediction"))


@pytest.mark.parametrize("reasons", [0, 5])
def test_the_scorecard(engine, reasons):
    rows = applicants(2_000)
    model = tb.fit(rows, "y", monotone="auto", special={"income": [-999], "debt": [0]})
    rows = rows[:300].with_columns(id=np.arange(300)).select("id", *rows.columns)
    card = model.scorecard(score=50)  # some scores are negative
    found = fetched(engine, card.to_sql(engine.load(rows), engine.dialect, keep=["id"], reasons=reasons))
    assert list(found)[:2] == ["id", "score"]
    assert found["score"] == card.score(rows).tolist()
    assert {type(score) for score in found["score"]} == {int}
    if reasons:
        assert_same(found, model.reasons(rows, reasons, reasons_for="bad")[:, 3:])
