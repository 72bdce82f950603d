"""Each step of the default method, on a seeded table where the model is clearly worse without it."""

import numpy as np
import polars as pl
import pytest
from support.tables import log_loss

import tablebayes as tb

pytestmark = pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")


def excess(make, rows, draws=1):
    """The log-loss on new rows beyond the best possible. `make` gives columns and their true log-odds."""
    found = []
    for seed in range(draws):
        random = np.random.default_rng(seed)
        columns, odds = make(random, rows + 5_000)
        y = random.logistic(size=len(odds)) < odds
        data = pl.DataFrame(columns | {"y": y})
        found.append(
            log_loss(tb.fit(data[:rows], "y"), data[rows:]) - np.logaddexp(0, np.where(y, -odds, odds))[rows:].mean()
        )
    return np.mean(found)


def test_several_pairs_are_found_over_several_rounds():
    def make(random, rows):
        x = random.choice([-1, 1], (12, rows))
        sizes = np.array([3, 1.5, 1, 0.6, 0.5, 0.5])
        return {f"x{k}": column for k, column in enumerate(x)}, sizes @ (x[::2] * x[1::2])

    assert excess(make, 12_000) < 0.006


def test_a_pair_of_numbers_gets_as_many_groups_as_it_needs():
    def make(random, rows):
        a, b = random.uniform(-1, 1, (2, rows))
        return {"a": a, "b": b}, 8 * a * b

    assert excess(make, 20_000) < 0.07


def test_smoothing_is_strong_where_values_differ_little_and_weak_where_they_differ_much():
    def make(random, rows):
        codes = random.integers(0, 8, (9, rows))
        # Rare values, which only the right smoothing treats well.
        codes[:, random.random(rows) < 0.7] = 0
        effects = np.vstack([random.normal(0, 0.15, (8, 8)), random.choice([-5, 5], (1, 8))])
        effects[:, 0] = 0
        return {f"c{k}": own.astype(str) for k, own in enumerate(codes)}, np.take_along_axis(effects, codes, 1).sum(0)

    random = np.random.default_rng(0)
    columns, odds = make(random, 1_500)
    model = tb.fit(columns, random.logistic(size=1_500) < odds)
    shares = {feature.name: feature.smoothing.shares for feature in model.state.features if not feature.is_pair}
    assert shares.pop("c8") <= 1
    assert np.median(list(shares.values())) >= 8


def test_steady_trends_are_learned_from_few_rows():
    def make(random, rows):
        x = random.normal(size=(6, rows))
        return {f"x{k}": column for k, column in enumerate(x)}, 0.7 * x.sum(axis=0)

    assert excess(make, 250, draws=6) < 0.048


def test_an_interval_borrows_from_its_neighbours():
    def make(random, rows):
        x = random.uniform(-1, 1, (4, rows))
        return {f"x{k}": column for k, column in enumerate(x)}, np.cos(np.pi * x).sum(axis=0)

    assert excess(make, 300, draws=6) < 0.05


def test_a_cut_falls_where_the_class_changes():
    def make(random, rows):
        x = random.random(rows)
        return {"x": x}, np.where(x > 0.437, 5.0, -5.0)

    assert excess(make, 3_000) < 0.012


def test_even_cuts_follow_a_gentle_slope():
    def make(random, rows):
        x = random.normal(size=rows)
        return {"x": x}, 1.2 * x

    assert excess(make, 600, draws=4) < 0.012


def test_overlapping_columns_share_their_weight_and_the_classes_are_adjusted():
    random = np.random.default_rng(0)
    y = random.random(8_000) < 0.2
    hidden = random.normal(0, np.where(y, 2.5, 0.7))
    data = {f"x{k}": hidden + random.normal(0, 0.3, len(y)) for k in range(8)}
    model = tb.fit(data, y, pairs=0)
    stated = model.predict_proba(data)[:, 1]
    assert sum(feature.weight for feature in model.state.features) < 2
    assert stated.mean() == pytest.approx(y.mean(), abs=0.003)
    assert y[stated > 0.8].mean() == pytest.approx(stated[stated > 0.8].mean(), abs=0.02)


def test_a_column_that_another_stands_in_for_is_dropped():
    random = np.random.default_rng(0)
    kind = random.integers(0, 6, 20_000)
    y = random.logistic(size=len(kind)) < np.array([-2, -2, -2, 2, 2, 2])[kind]
    model = tb.fit({"kind": kind.astype(str), "half": kind // 3}, y, categorical="kind")
    assert len(model.state.scored) == 1


def test_a_value_is_placed_without_its_own_rows():
    """Two rows to a value: sorted by their own classes, the values would seem to decide every row."""
    random = np.random.default_rng(0)
    code = random.integers(0, 2_000, 8_000)
    y = random.logistic(size=8_000) < random.normal(0, 1, 2_000)[code]
    data = pl.DataFrame({"code": [f"c{n}" for n in code], "y": y})
    assert log_loss(tb.fit(data[:4_000], "y"), data[4_000:]) < np.log(2) - 0.015


def test_a_class_of_few_rows_is_not_ruled_out_where_they_did_not_fall():
    x = np.tile(list("abcd"), 100)
    y = np.where(np.isin(x, ["a", "b"]), "p", "q")
    y[[0, 4]] = "r"
    table = tb.fit({"x": x}, y).feature_table("x", wide=True)
    assert table["r"].min() > 0.05


def test_the_weights_are_drawn_together_only_as_far_as_they_are_alike():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 400)
    alike = tb.fit(random.normal(0.7 * y[:, None], size=(400, 30)), y, pairs=0)
    weights = [feature.weight for feature in alike.state.scored]
    assert np.std(weights) < 0.1 * np.mean(weights)
