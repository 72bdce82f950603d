from fractions import Fraction as F
from math import prod

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import CategoricalNB
from support import oracle
from support.tables import assert_same_tables, classic, customers

import tablebayes as tb

RED, GREEN = {"colour": ["red"]}, {"colour": ["green"]}


def test_the_two_tables_of_a_small_example(colours):
    model = classic(colours)
    assert model.class_table().select("class", "count", "probability").rows() == [("A", 3, 0.6), ("B", 2, 0.4)]
    assert model.feature_table().select("feature", "class", "group", "count", "probability", "share").rows() == [
        ("colour", "A", "blue", 0, 1 / 5, 0.4),
        ("colour", "A", "red", 3, 4 / 5, 0.6),
        ("colour", "B", "blue", 2, 3 / 4, 0.4),
        ("colour", "B", "red", 0, 1 / 4, 0.6),
    ]
    wide = model.feature_table("colour", wide=True)
    assert wide.to_dict(as_series=False) == {
        "group": ["blue", "red"],
        "A": [1 / 5, 4 / 5],
        "B": [3 / 4, 1 / 4],
        "share": [0.4, 0.6],
    }
    assert model.predict_proba(RED)[0, 0] == pytest.approx(24 / 29, abs=1e-15)


@given(st.lists(st.tuples(*[st.sampled_from("pqr")] * 3, st.sampled_from("ABC")), min_size=2, max_size=30))
def test_smoothing_0_equals_a_calculation_in_fractions(rows):
    rows = [*rows, ("p", "p", "p", "A"), ("q", "q", "q", "B")]
    data = pl.DataFrame(rows, schema=["a", "b", "c", "y"], orient="row")
    model = classic(data, smoothing=0)
    found = zip(
        model.discriminant(data), model.discriminant(data, over_evidence=True), model.predict_proba(data), strict=True
    )
    for row, predicted, (g, bayes, probabilities) in zip(rows, model.predict(data), found, strict=True):
        by_class = [[other for other in rows if other[3] == label] for label in model.classes]
        exact = [
            F(len(own), len(rows)) * prod(F(sum(other[k] == row[k] for other in own), len(own)) for k in range(3))
            for own in by_class
        ]
        evidence = prod(F(sum(other[k] == row[k] for other in rows), len(rows)) for k in range(3))
        np.testing.assert_allclose(g, [float(value) for value in exact], rtol=1e-12)
        np.testing.assert_allclose(bayes, [float(value / evidence) for value in exact], rtol=1e-12)
        np.testing.assert_allclose(probabilities, [float(value / sum(exact)) for value in exact], rtol=1e-12)
        assert predicted == model.classes[exact.index(max(exact))]  # a tie goes to the first class


@pytest.mark.parametrize("smoothing", [1, 0.3])
def test_equals_scikit_learn_on_categories(smoothing):
    random = np.random.default_rng(1)
    X, y, weights = random.integers(0, 5, (400, 6)), random.integers(0, 3, 400), random.integers(1, 4, 400)
    model = classic(X.astype(str), y, smoothing=smoothing, sample_weight=weights)
    peer = CategoricalNB(alpha=smoothing).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(model.predict_proba(X.astype(str)), peer.predict_proba(X), rtol=1e-11)


@pytest.mark.parametrize("method", ["classic", "weighted"])
@pytest.mark.parametrize("classes", [2, 4])
def test_counts_and_scores_follow_from_the_printed_tables(method, classes):
    data, new = customers(600, classes=classes), customers(40, seed=1, classes=classes)
    model = tb.fit(data, "y", method=method)
    assert model.feature_table()["count"].to_list() == oracle.recount(model, data)
    np.testing.assert_allclose(model.discriminant(new, log=True), oracle.scores(model, new), rtol=1e-12)
    np.testing.assert_allclose(model.predict_proba(new), oracle.probabilities(model, new), rtol=1e-10)
    one_by_one = [list(model.predict_row(row).values()) for row in new.to_dicts()]
    np.testing.assert_allclose(one_by_one, model.predict_proba(new), rtol=1e-10)


@pytest.mark.parametrize("value", ["green", None, "", "  "])
def test_an_unseen_or_missing_value_is_no_evidence(colours, value):
    model = classic(colours)
    assert model.predict_proba({"colour": [value]})[0, 0] == pytest.approx(0.6)
    assert model.predict_row({"colour": value}) == pytest.approx({"A": 0.6, "B": 0.4})


def test_missing_at_fit_is_a_group_and_loses_no_row(colours):
    model = classic(colours.with_columns(x=pl.Series([1, float("nan"), 3, None, 5], dtype=pl.Float64)))
    assert model.class_table()["count"].to_list() == [3, 2]
    assert model.feature_table("x").filter("missing")["count"].to_list() == [1, 1]


def test_thousands_of_features_do_not_underflow(colours):
    model = classic({f"c{k}": colours["colour"] for k in range(3000)}, colours["y"])
    probabilities = model.predict_proba({f"c{k}": ["red" if k % 2 else "blue"] for k in range(3000)})[0]
    assert np.log(probabilities[0]) == pytest.approx(np.log(1.5) + 1500 * np.log((4 / 25) / (3 / 16)))
    assert probabilities.sum() == pytest.approx(1)


def test_when_every_class_is_impossible_the_other_features_decide():
    data = {"a": ["p", "q", "p"], "b": ["u", "v", "u"], "y": ["A", "B", "A"]}
    model, row = classic(data, smoothing=0), {"a": ["p"], "b": ["v"]}
    assert model.discriminant(row).tolist() == [[0, 0]]
    np.testing.assert_allclose(model.predict_proba(row), [[2 / 3, 1 / 3]])


def test_priors_replace_the_class_shares():
    data = {"x": list("pppqqq"), "y": list("ABCABC")}
    for priors in ([0.7, 0.2, 0.1], {"C": 0.1, "A": 0.7, "B": 0.2}):
        np.testing.assert_allclose(classic(data, priors=priors).predict_proba(data)[0], [0.7, 0.2, 0.1])
    assert classic(data, priors=[0.5, 0.5, 0]).predict_proba(data)[0].tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("priors", "cause"),
    [([1.2, -0.2], "negative"), ([0.5, 0.2], "sum to 0.7"), ([1], "one for each"), ({"A": 1}, 'leave out "B"')],
)
def test_bad_priors_are_refused(colours, priors, cause):
    with pytest.raises(tb.TableBayesError, match=cause):
        classic(colours, priors=priors)


def test_sample_weights_are_frequencies(colours):
    weighed = pl.DataFrame({"colour": ["red", "blue", "green"], "y": ["A", "B", "C"], "n": [3, 2, 0]})
    assert_same_tables(classic(weighed, sample_weight="n"), classic(colours))
    assert_same_tables(classic(weighed.drop("n"), sample_weight=[3, 2, 0]), classic(colours))


def test_the_scale_of_fractional_weights_does_not_matter(colours):
    for weight in (0.001, 1234.5):
        model = classic(colours, sample_weight=[weight] * 5)
        assert model.predict_proba(RED)[0, 0] == pytest.approx(24 / 29)


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf")])
def test_bad_weights_are_refused_by_row(colours, weight):
    with pytest.raises(tb.TableBayesError, match="weight of row 2"):
        classic(colours, sample_weight=[1, weight, 1, 1, 1])


def test_bayes_formula_is_for_classic_models(colours):
    with pytest.raises(tb.TableBayesError, match="classic"):
        tb.fit(colours, "y").discriminant(GREEN, over_evidence=True)
