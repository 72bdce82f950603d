"""Every export, on its real engine, against the library: the same models and the same rows for all."""

from datetime import date, datetime
from functools import cache

import numpy as np
import polars as pl
import pytest
from support.agreement import assert_agrees, engines
from support.random_models import (
    AWKWARD_NAMES,
    every_transform,
    feature_of,
    model_of,
    only_others,
    random_model,
    random_rows,
    with_fallbacks,
    with_named_missing,
    with_segments,
)

from tablebayes import Model, fit
from tablebayes.base.kinds import Kind
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen values")  # the random rows have many

ENGINES = engines(
    *("duckdb", "sqlite", "postgres", "mysql", "mariadb", "spark"),
    *("duckdb-lookup", "sqlite-lookup", "postgres-lookup"),
    *("onnx", "jpmml", "pypmml"),
)
AWKWARD_CLASSES = (
    "O'Neil",
    'say "hi"',
    "back\\slash",
    "two\r\nlines",
    "是",
    "</script>&]]>",
    "select",
    "50%",
    " padded",
)


def letters(column, count, missing=False):
    return Categories.each_alone(Input.of(column, Kind.TEXT), "abcdefgh"[:count], missing)


def ties():
    """The classes get the same three terms in different orders, so that only rounding tells them apart."""
    counts = np.array([[1, 7, 13], [13, 1, 7], [7, 13, 1]])
    features = [feature_of(letters(f"c{at}", 3), np.roll(counts, at, axis=1)) for at in range(3)]
    return model_of(features, "ABC")


def near_ties():
    """B leads A by less than a tie in group a, and by more in group b."""
    counts = [[1, 1 + 5e-10], [1, 1 + 5e-9], [1, 1 - 55e-10]]
    return model_of([feature_of(letters("c", 3), counts, smoothing=0)])


def zero_against_strong_evidence():
    """All else favours A by some 2,000 points, and one count of 0 must still rule it out."""
    strong = [feature_of(letters(f"c{at}", 2), [[1e6, 1], [1, 1e6]], weight=50) for at in range(3)]
    return model_of([*strong, feature_of(letters("veto", 2), [[0, 5], [5, 5]], smoothing=0)])


def ruled_out():
    """A has a prior of 0, and each of four features rules out B in one group."""
    features = [feature_of(letters(f"c{at}", 2), [[5, 0], [5, 5]], smoothing=0) for at in range(4)]
    return model_of(features, priors=[0, 1.0])


def large_sets():
    rng = np.random.default_rng(0)
    texts = Categories(
        Input.of("town", Kind.TEXT), tuple(tuple(f"t{n}" for n in range(at, 6_000, 3)) for at in range(3))
    )
    codes = Categories(Input.of("zip", Kind.NUMBER), tuple(tuple(range(at, 6_000, 4)) for at in range(3)), missing=True)
    sides = ([texts], [codes], [texts, codes])
    return model_of([feature_of(groups, rng.integers(1, 50, (*map(len, groups), 2))) for groups in sides])


def long_codes():
    codes = Categories.each_alone(Input.of("code", Kind.NUMBER), [7, 2**60, 2**60 + 1], missing=True)
    return model_of([feature_of(codes, [[9, 1], [2, 8], [7, 3], [1, 4]])])


MODELS = {
    "classic": lambda: random_model(1, 21),
    "weighted": lambda: random_model(2, 21, pairs=12),
    "smoothing 0": lambda: random_model(3, smoothing=0),
    "smoothing 0 with pairs": lambda: random_model(4, pairs=6, smoothing=0),
    "awkward names": lambda: random_model(5, AWKWARD_NAMES, AWKWARD_CLASSES, pairs=6),
    "1,000 features": lambda: random_model(6, 1_000, "AB", kinds=[Kind.NUMBER] * 19 + [Kind.TEXT]),
    "26 classes, 40 pairs": lambda: random_model(7, 16, range(26), pairs=48),
    "300 classes": lambda: random_model(8, 2, range(-5, 295)),
    "one class": lambda: random_model(9, 2, ["only"]),
    "boolean classes": lambda: random_model(10, 3, (False, True)),
    "float classes": lambda: random_model(11, 3, (0.1, 2.0, 10.0)),
    "long integer classes": lambda: random_model(12, 3, (2**60, 2**60 + 1)),
    "date classes": lambda: random_model(13, 3, (date(2020, 1, 1), date(2021, 1, 1))),
    "timestamp classes": lambda: random_model(14, 3, (datetime(2020, 1, 1), datetime(2020, 1, 1, 0, 0, 0, 5))),
    "no features": lambda: model_of([], "ABC", priors=[0.2, 0.5, 0.3]),
    "only weights of 0": lambda: model_of([feature_of(letters("c", 2), [[9, 1], [1, 9]], weight=0)]),
    "a prior of 0": lambda: model_of(random_model(15, 5, smoothing=0).features, "ABC", priors=[0, 0.4, 0.6]),
    "a prior of 0 beside many zeros": ruled_out,
    "ties": ties,
    "near ties": near_ties,
    "a zero against strong evidence": zero_against_strong_evidence,
    "large sets": large_sets,
    "long codes": long_codes,
    "every transform": every_transform,
    "segments": with_segments,
    "other segments": lambda: with_segments(1),
    "named missing": with_named_missing,
    "fallbacks": lambda: with_fallbacks(random_model(16, 21, pairs=12)),
    "fallbacks of derived inputs": lambda: with_fallbacks(every_transform()),
    "fallbacks with named missing": lambda: with_fallbacks(with_named_missing(), 1),
    "only any other value": only_others,
}


@cache
def case(name):
    model = MODELS[name]()
    return model, random_rows(model, seed=0, height=40 if len(model.features) > 100 else 150)


@pytest.fixture(params=ENGINES)
def check(request, start):
    name, _, lookup = request.param.partition("-")
    engine = start(name)

    def check(model, rows):
        rows = engine.storable(rows)
        assert_agrees(model, rows, engine.score(model, rows, lookup=True) if lookup else engine.score(model, rows))

    return check


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_the_library(check, name):
    check(*case(name))


@pytest.mark.engine
@pytest.mark.parametrize("name", MODELS)
def test_a_spark_frame_agrees_with_a_local_one(start, name):
    assert_agrees(*case(name), start("spark").predict(*case(name)))


@pytest.mark.parametrize("name", MODELS)
def test_one_row_agrees_with_a_batch(name):
    state, rows = case(name)
    model = Model(state)
    by_row = [list(model.predict_row(row).values()) for row in rows.head(60).to_dicts()]
    np.testing.assert_allclose(by_row, model.predict_proba(rows.head(60)), rtol=0, atol=1e-9)


def test_a_class_with_a_prior_of_0_never_wins():
    state, rows = case("a prior of 0 beside many zeros")
    assert not Model(state).predict_proba(rows)[:, 0].any()


def test_a_column_of_weight_0_may_be_left_out(check, request):
    counts = [[9, 1], [2, 8]]
    size = Intervals(Input.of("size", Kind.NUMBER), (0.0,))
    idle = [feature_of(side, counts, weight=0) for side in (letters("idle", 2), size)]
    model = model_of([*idle, feature_of(letters("c", 2), counts)])
    rows = random_rows(model, 0, 20)
    check(model, rows)
    if "lookup" not in request.node.name:  # which reads it for the sake of the next model
        check(model, rows.drop("idle", "size"))


def test_float32_and_integer_columns(check):
    """The float32 0.1 is above the cut 0.1, and the float32 16777220 is above the cut 16777219."""
    cuts = (0.1, 0.7, 2.5, 16_777_219.0)
    counts = [[9, 1], [2, 8], [7, 3], [1, 4], [6, 5]]
    model = model_of(
        [feature_of(Intervals(Input.of(column, Kind.NUMBER), cuts), counts) for column in ("single", "whole")]
    )
    single = pl.Series([0.1, 0.7, 2.5, 16_777_220, None], dtype=pl.Float32)
    check(model, pl.DataFrame({"id": range(5), "single": single, "whole": [0, 2, 3, 16_777_219, 16_777_220]}))


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_a_fitted_model(check, method, request):
    penguins = pl.read_csv(request.config.rootpath / "examples/penguins.csv", null_values="NA")
    rows = penguins.drop("species").insert_column(0, pl.Series("id", range(penguins.height)))
    check(fit(penguins, "species", method=method).state, rows[::4])


def test_the_cases_can_show_an_error():
    """Probabilities of 0 and 1 would agree whatever the export did."""
    for name in ("classic", "weighted", "smoothing 0", "awkward names", "1,000 features", "26 classes, 40 pairs"):
        model, rows = case(name)
        assert np.mean(Model(model).predict_proba(rows).max(axis=1) < 0.999) > 0.25, name
    model, rows = case("ties")
    assert np.any(np.ptp(Model(model).predict_proba(rows.drop_nulls()), axis=1) < 1e-12)
    model, rows = case("smoothing 0")
    assert np.any(Model(model).discriminant(rows).max(axis=1) == 0)
