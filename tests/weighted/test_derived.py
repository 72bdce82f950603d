"""Ratios, differences and segments: found where they are planted, and nowhere else."""

import json
from functools import cache

import numpy as np
import polars as pl
import pytest

import tablebayes as tb
from tablebayes.training.weighted.residuals import Residuals
from tablebayes.training.weighted.trees import DEPTH, Grower, Split


def customers(seed, rows=5_000, ratio=3.0, rule=4.0):
    """Churn is likelier where the amount is near the price, and in one corner of three other columns."""
    rng = np.random.default_rng(seed)
    amount, price = np.exp(rng.normal(7, 1, (2, rows))).round(2)
    calls, products = rng.integers(0, 100, rows), rng.integers(1, 6, rows)
    plan = rng.choice(["basic", "plus", "pro"], rows)
    corner = (calls <= 40) & (products <= 2) & (plan != "pro")
    chance = 1 / (1 + np.exp(2 - ratio * (np.abs(np.log(amount / price)) < 0.3) - rule * corner))
    columns = {"amount": amount, "price": price, "calls": calls, "products": products, "plan": plan}
    return pl.DataFrame({**columns, "churn": rng.random(rows) < chance}), chance


@cache
def fitted():
    return tb.fit(customers(0)[0], "churn")


def names(model):
    return [feature.name for feature in model.state.scored]


def segments_of(model):
    return [feature for feature in model.state.scored if feature.segments]


def log_loss(chance, actual):
    return -np.log(np.where(actual, chance, 1 - chance)).mean()


def test_a_planted_ratio_and_rule_are_found_and_score_near_the_truth():
    rows, chance = customers(1)
    assert "amount ÷ price" in names(fitted())
    assert not {"amount × price", "calls ÷ products"} & set(names(fitted()))
    assert {"calls", "products", "plan"} <= {i.name for i in segments_of(fitted())[0].segments.inputs}
    assert log_loss(fitted().predict_proba(rows)[:, 1], rows["churn"]) < 1.03 * log_loss(chance, rows["churn"])


def test_a_planted_difference_is_cut_where_a_reader_would_find_it():
    rng = np.random.default_rng(0)
    paid, due = rng.integers(-30, 30, (2, 2_000))
    with pytest.warns(tb.TableBayesWarning, match='"paid − due" alone nearly determines'):
        model = tb.fit({"paid": paid / 10, "due": due / 10}, paid - due > 2)
    assert 0.2 in model.state.feature("paid − due").groups[0].cuts
    assert 0.8 - 0.6 > 0.2
    assert model.predict({"paid": [0.8, 0.3, 0.9], "due": [0.6, 0.1, 0.6]}).tolist() == [False, False, True]


def test_a_divisor_of_0_is_past_every_cut_and_a_blank_is_no_evidence():
    rows = customers(0)[0].head(3).with_columns(amount=pl.Series([5.0, 0.0, 5.0]), price=pl.Series([0.0, 0.0, None]))
    lines = fitted().explain(rows).filter(pl.col("feature") == "amount ÷ price", pl.col("class"))
    labels = fitted().state.feature("amount ÷ price").labels
    assert lines["group"].to_list()[:2] == [labels[-1], labels[0]]
    assert lines["group"][2] not in labels


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_act_apart_get_nothing_derived(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 2, 1_500)
    model = tb.fit(np.exp(rng.normal(size=(1_500, 6)) + 0.5 * labels[:, None]), labels)
    assert all(len(side.input.columns) == 1 for feature in model.state.scored for side in feature.groups)


def test_segments_are_short_rules_that_part_the_rows_and_count_them():
    rows = customers(0)[0].with_columns((pl.col("amount") / pl.col("price")).alias("amount ÷ price"))

    def holds(condition):
        value = pl.col(condition.input.name)
        if condition.values is not None:
            return value.is_in(condition.values)
        low, high = condition.low, condition.high
        return value.is_between(-np.inf if low is None else low, np.inf if high is None else high, "right")

    assert 1 <= len(segments_of(fitted())) <= 6
    for feature in segments_of(fitted()):
        rules = feature.segments.rules
        assert len(rules) <= 16
        assert max(map(len, rules)) <= 4
        inside = [rows.filter(*map(holds, rule))["churn"] for rule in rules]
        assert feature.counts.tolist() == [[(~own).sum(), own.sum()] for own in inside]
        assert feature.counts.sum() == rows.height


def test_a_segment_s_points_follow_from_its_rows_of_the_table():
    feature = segments_of(fitted())[0]
    for _, own in fitted().feature_table().filter(pl.col("feature") == feature.name).group_by("class"):
        count, expected, probability, points = (
            own.drop_nulls("count")["count", "expected", "probability", "points"].to_numpy().T
        )
        rows = expected * count.sum()
        smoothed = rows * (count + 3) / (rows + 3)
        np.testing.assert_allclose(probability, smoothed / smoothed.sum())
        np.testing.assert_allclose(points, feature.weight * np.log(probability / expected))


def test_a_row_of_which_nothing_is_known_gets_the_class_shares():
    assert fitted().predict_row({})[True] == pytest.approx(customers(0)[0]["churn"].mean())


def test_pairs_0_and_monotone_turn_them_off_and_each_can_be_excluded():
    rows = customers(0)[0]
    assert set(names(tb.fit(rows, "churn", pairs=0))) <= set(rows.columns)
    steady = tb.fit(rows, "churn", monotone={"amount": "up", "calls": "down"})
    for feature in steady.state.scored:
        read = {column.name for side in feature.groups for column in side.input.columns}
        assert len(read) == 1 or not read & {"amount", "calls"}
    without = tb.fit(rows, "churn", exclude=["price ÷ amount", segments_of(fitted())[0].name])
    assert not segments_of(without)
    assert not {"amount ÷ price", "amount − price"} & set(names(without))


def test_an_update_adds_to_the_counts_and_the_same_rows_hardly_move_a_score():
    rows = customers(0)[0]
    model = fitted().update(rows)
    before, after = segments_of(fitted())[0], segments_of(model)[0]
    assert (after.counts == 2 * before.counts).all()
    assert (after.expected == before.expected).all()
    assert np.abs(model.predict_proba(rows) - fitted().predict_proba(rows)).mean() < 0.01


@pytest.mark.parametrize("name", ["model.json", "model.xlsx", "tables"])
def test_every_saved_form_scores_the_same(name, tmp_path):
    rows, path = customers(1, 300)[0], tmp_path / name
    if name == "tables":
        loaded = tb.from_tables(fitted().class_table(), fitted().feature_table())
    else:
        (fitted().save if name == "model.json" else fitted().to_excel)(path)
        loaded = tb.load(path)
    np.testing.assert_allclose(loaded.predict_proba(rows), fitted().predict_proba(rows), atol=1e-12)


def test_a_segment_whose_label_and_rule_disagree_is_refused():
    table = fitted().feature_table()
    first = table.filter(pl.col("expected").is_not_null()).row(0, named=True)
    rule = json.dumps(json.loads(first["input"])[1:])
    for column, value, cause in (
        ("group", "calls > 7", "give it that label"),
        ("input", rule, "label"),
        ("input", "[1]", "rule"),
    ):
        changed = table.with_columns(pl.col(column).replace(first[column], value))
        with pytest.raises(tb.TableBayesError, match=cause):
            tb.from_tables(fitted().class_table(), changed)


def test_the_model_does_not_depend_on_threads_or_the_order_of_the_rows():
    rows = customers(0)[0]
    other = tb.fit(rows.reverse(), "churn", n_jobs=1)
    assert names(other) == names(fitted())
    np.testing.assert_allclose(other.predict_proba(rows), fitted().predict_proba(rows), atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_s_paths_lead_each_row_to_its_leaf(seed):
    rng = np.random.default_rng(seed)
    slots = rng.integers(0, 40, (4, 600)).astype(np.uint8)
    residual = rng.normal(size=600) + 2 * ((slots[0] < 9) & (slots[1] % 2 == 0) & (slots[2] > 20))
    residuals = Residuals(np.c_[residual, np.ones(600)].astype(np.float32), 1.0)
    tree = Grower(slots, 40, np.array([False, True, False, False])).grow(residuals, Split(0, np.arange(40) < 9), 1.0)
    assert len(tree.paths) > 2
    for leaf, path in enumerate(tree.paths):
        assert len(path) <= DEPTH
        assert (np.all([left[slots[column]] for column, left in path], axis=0) == (tree.leaves == leaf)).all()
