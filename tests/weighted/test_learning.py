import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from support.tables import classic, customers, log_loss

import tablebayes as tb
from tablebayes.base.kinds import Kind
from tablebayes.io.batch import Batch
from tablebayes.model.inputs import Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.training.inputs import InputSpec
from tablebayes.training.prebinning import prebin
from tablebayes.training.sample import Sample
from tablebayes.training.weighted.columns import smoothed
from tablebayes.training.weighted.grouping import stacks
from tablebayes.training.weighted.held_out import HeldOutPoints
from tablebayes.training.weighted.intervals import even_intervals
from tablebayes.training.weighted.rows import Rows
from tablebayes.training.weighted.weights import Prior, fit_weights


def weights_of(model):
    return dict(model.feature_table().select("feature", "weight").rows())


def test_it_finds_the_interaction_and_sets_noise_aside():
    data, new = customers(5000), customers(5000, seed=1)
    model = tb.fit(data, "y")
    weights = weights_of(model)
    assert [name for name in weights if "×" in name] == ["age × member"]
    assert list(weights)[-2:] == ["noise", "town"]
    assert weights["noise"] == weights["town"] == 0
    assert log_loss(model, new) < 0.85 * log_loss(classic(data), new)


def test_it_finds_a_pair_whose_columns_say_nothing_alone():
    random = np.random.default_rng(0)
    data = {name: random.choice(["p", "q"], 1000) for name in "abcd"}
    y = data["b"] == data["d"]
    assert (tb.fit(data, y).predict(data) == y).all()


def test_pairs_can_be_named_or_turned_off():
    data = customers()
    assert not [name for name in weights_of(tb.fit(data, "y", pairs=0)) if "×" in name]
    named = weights_of(tb.fit(data, "y", pairs=[("member", "age"), ("noise", "town")]))
    assert [name for name in named if "×" in name] == ["member × age", "noise × town"]
    with pytest.raises(tb.TableBayesError, match="cannot be in a pair"):
        tb.fit(data, "y", pairs=[("age", "town")], exclude="town")


def test_points_follow_from_the_printed_probabilities():
    model = tb.fit(customers(classes=3), "y")
    classes, table = model.class_table(), model.feature_table().drop_nulls("probability")
    np.testing.assert_allclose(classes["points"], classes["probability"].log() + classes["adjustment"])
    p = pl.col("probability")
    first = p.sum().over("feature", "class", "low", "high", "values", "missing")
    second = p.sum().over("feature", "class", "low_2", "high_2", "values_2", "missing_2")
    inside = pl.when(pl.col("column_2").is_null()).then(p).otherwise(p / first / second)
    assert table["column_2"].is_not_null().any()
    np.testing.assert_allclose(table["points"], table.select(pl.col("weight") * inside.log())[:, 0], atol=1e-12)
    np.testing.assert_allclose(table.group_by("feature", "class").agg(p.sum())["probability"], 1)


def test_probabilities_follow_from_the_counts_as_described():
    x = [1] * 4 + [2] * 2 + [3] * 4
    feature = classic({"x": x, "y": list("AAAB" + "AB" + "ABBB")}, bins={"x": [1, 2]}).state.feature("x")
    # Class A: count + 2 × 1/2 + 4 × (its shares of the neighbours: 1/2; 3/4 + 1/4; 1/2).
    found = Smoothing(shares=2, neighbours=4).probabilities(feature.groups, feature.counts)
    np.testing.assert_allclose(found[:, 0], np.array([6, 6, 4]) / 16)


def test_given_smoothing_is_the_textbook_s(colours):
    assert tb.fit(colours, "y", smoothing=1).feature_table()["probability"].drop_nulls().to_list() == [
        1 / 5,
        4 / 5,
        3 / 4,
        1 / 4,
    ]
    assert np.isfinite(tb.fit(customers(300), "y", smoothing=0).discriminant(customers(50, seed=1), log=True)).all()


def test_similar_categories_share_a_group_and_rare_ones_are_pooled():
    random = np.random.default_rng(0)
    code = np.append(random.integers(0, 30, 30_000), np.arange(100, 140))
    y = random.random(len(code)) < np.array([0.1, 0.5, 0.9])[code % 3]
    groups = (
        tb.fit({"code": [f"c{n}" for n in code]}, y)
        .feature_table()
        .filter(pl.col("class"))["values"]
        .drop_nulls()
        .to_list()
    )
    *common, rare = [[int(value[1:]) for value in values] for values in groups]
    assert rare == []  # any other value
    assert len(common) <= 9
    assert all(len({n % 3 for n in group}) == 1 for group in common)


def test_numbers_stay_in_a_readable_number_of_groups():
    random = np.random.default_rng(0)
    smooth, jagged = random.normal(size=(2, 60_000))
    y = random.logistic(size=60_000) < smooth + 4 * np.sign(np.sin(60 * jagged))
    model = tb.fit({"smooth": smooth, "jagged": jagged}, y, pairs=0)
    assert len(model.state.feature("smooth").labels) <= 10
    assert 10 < len(model.state.feature("jagged").labels) <= 32


@pytest.mark.parametrize("classes", [2, 5])
def test_the_weights_are_the_optimum_that_scipy_finds(classes):
    random = np.random.default_rng(0)
    labels = random.integers(0, classes, 500).astype(np.int32)
    points = (
        random.normal(size=(4, classes, 500)) + np.array([1, 0.5, 0, -0.5])[:, None, None] * np.eye(classes)[labels].T
    )
    rows = Rows(np.arange(500), np.zeros(500, int), np.ones(500), labels, classes)
    features = [HeldOutPoints((), (each[1:] - each[0]).astype(np.float32)) for each in points]

    def objective(parameters):
        weights, adjustment = parameters[:4], parameters[4:]
        scores = np.tensordot(weights, points, 1) + (np.log(np.bincount(labels)) + adjustment)[:, None]
        loss = np.sum(logsumexp(scores, axis=0) - scores[labels, np.arange(500)])
        return (
            loss
            + (
                10 * np.sum((weights - weights.mean()) ** 2)
                + 0.1 * adjustment @ adjustment
                + 3 * (weights.mean() - 1) ** 2
            )
            / 2
        )

    best = minimize(objective, np.zeros(4 + classes), bounds=[(0, None)] * 4 + [(None, None)] * classes)
    found = fit_weights(rows, features, Prior(weights=10, adjustment=0.1, mean=3), np.zeros(4 + classes))
    assert objective(found.parameters) == pytest.approx(best.fun, abs=0.1)
    assert found.weights[3] == 0


def test_a_likely_leak_is_named():
    data = customers()
    tb.fit(data, "y")  # a warning here would fail the test
    with pytest.warns(tb.TableBayesWarning, match='"refund" alone nearly determines'):
        tb.fit(data.with_columns(refund=(pl.col("y") == "A") ^ (pl.int_range(pl.len()) % 100 == 0)), "y")


def test_a_table_that_is_its_own_sample_is_counted_as_a_pass_over_it_would():
    data = customers(600).with_columns(pl.col("spend").cast(pl.String))
    data[3, "spend"] = "4o"
    # Weights, even of 1, are counted in a pass of their own.
    plain, weighed = tb.fit(data, "y"), tb.fit(data, "y", sample_weight=np.ones(600))
    assert plain.feature_table().equals(weighed.feature_table())
    assert plain.notes == weighed.notes
    assert '"spend": 1 unreadable value counted as missing.' in plain.notes


def test_a_column_is_smoothed_alike_alone_and_in_a_stack():
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 900).astype(np.int32)
    X = random.normal(size=(900, 5)) + y[:, None] * np.linspace(0, 0.5, 5)
    X[random.random(X.shape) < 0.05] = np.nan
    sample = Sample(Batch.of(pl.DataFrame(X)), y, 3, 900, 1.0, None, np.ones(3))
    prebins = prebin(sample, [InputSpec(Input.of(name, Kind.NUMBER), False) for name in sample.batch.columns], False, 1)
    rows, groupings = Rows.of(sample, prebins), [even_intervals(own, 6) for own in prebins]
    assert stacks(groupings) == [[0, 1, 2, 3, 4]]
    for together in smoothed(groupings, rows):
        (alone,) = smoothed([together.grouping], rows)
        assert together.smoothing == alone.smoothing
        assert together.gain == pytest.approx(alone.gain, abs=1e-3)
