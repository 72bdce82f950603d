"""The default method does not lose to the textbook's formula, on tables that suit that formula."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from support.made_up import Shape, log_losses
from support.tables import customers

import tablebayes as tb
from tablebayes.training import sample

pytestmark = pytest.mark.filterwarnings("ignore::tablebayes.TableBayesWarning")

SHAPES = [
    Shape(30, 5, signal=3),
    Shape(200, 20, values=4, signal=2),
    Shape(600, 300, values=3, signal=5, blanks=0.4),
    Shape(400, 50, signal=8, imbalance=50, blanks=0.4),
    Shape(500, 18, classes=14, values=17, signal=8, blanks=0.4),
    Shape(430, 25, classes=35, values=40, signal=5),
    Shape(5_000, 3, classes=100, signal=5),
    Shape(5_000, 30, classes=12, values=180, signal=5, imbalance=4),
    Shape(20_000, 3, values=500, signal=5, useful=0.3),
]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_it_is_within_two_percent_of_the_classic_method(shape):
    default, classic, *_ = np.mean([log_losses(shape, seed) for seed in range(1 + 600 // (shape.rows + 50))], axis=0)
    assert default <= 1.02 * classic


@pytest.mark.parametrize("as_number", [False, True])
def test_many_classes_get_as_many_groups_as_tell_them_apart(as_number):
    random, y = np.random.default_rng(0), np.repeat(np.arange(100), 100)
    old, new = ({"x": y + random.uniform(0, 0.8, len(y)) if as_number else [f"c{c}" for c in y]} for _ in range(2))
    assert (tb.fit(old, y).predict(new) == y).mean() > 0.995


@pytest.mark.parametrize(("shift", "least"), [(0.15, 0.79), (0, 0.45)])
def test_hundreds_of_weak_columns_count_together(shift, least):
    random = np.random.default_rng(1)
    y = random.integers(0, 2, 3_300)
    X = random.normal(size=(3_300, 300)) + shift * y[:, None]
    stated = tb.fit(X[:300], y[:300]).predict_proba(X[300:])
    right = (stated.argmax(axis=1) == y[300:]).mean()
    assert right > least
    assert stated.max(axis=1).mean() == pytest.approx(right, abs=0.05)


def test_categories_are_learned_from_all_their_rows(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 4_000)
    default, classic, *_ = log_losses(Shape(100_000, 1, values=2_000, signal=1.5), 0)
    assert default < 1.005 * classic


@pytest.mark.parametrize("others", [1, 300])
def test_a_rare_value_that_the_sample_misses_still_decides(others, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 2_000)
    random = np.random.default_rng(0)
    is_blocked = np.arange(200_000) % 4_000 == 0
    y = is_blocked | (random.random(200_000) < 0.3)
    status = np.where(is_blocked, "BLOCKED", np.char.add("s", random.integers(0, others, len(y)).astype(str)))
    model = tb.fit({"status": status, "x": random.normal(y)}, y)
    assert model.predict_row({"status": "BLOCKED", "x": 0.5})[True] > 0.9


def test_whole_numbers_that_are_codes_become_categories_and_amounts_do_not():
    random = np.random.default_rng(0)
    which, amount = random.integers(0, 200, 16_000), random.integers(0, 300, 16_000)
    y = random.logistic(size=16_000) < random.normal(size=200)[which] + amount / 150 - 1
    data = pl.DataFrame({"product": random.choice(90_000, 200, replace=False)[which] + 10_000, "amount": amount})
    models = (tb.fit(data[:12_000], y[:12_000], categorical=named) for named in (None, "product"))
    unaided, told = (roc_auc_score(y[12_000:], model.predict_proba(data[12_000:])[:, 1]) for model in models)
    assert unaided == pytest.approx(told, abs=0.005)
    assert tb.fit(data, y).feature_table("amount")["values"].is_null().all()


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_common_value_unlike_its_neighbours_keeps_its_own_group(is_whole):
    random, rows = np.random.default_rng(0), 3_000 if is_whole else 40_000
    usual, size = random.integers(0, 300, rows) if is_whole else random.uniform(0, 300, rows), rows // 30
    x = np.concatenate([[-9999] * size, [-8888] * size, usual])
    y = np.concatenate([np.arange(size) < 0.7 * size, np.arange(size) < 0.02 * size, random.random(rows) < 0.2])
    stated = tb.fit({"x": x}, y).predict_proba({"x": [-9999, -8888, 1, 150]})[:, 1]
    assert stated == pytest.approx([0.7, 0.025, 0.2, 0.2], abs=0.025)


def test_a_row_of_which_nothing_is_known_gets_the_class_shares():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = tb.fit(X, y)
    assert model.class_table()["adjustment"].abs().max() > 0.05
    assert model.predict_row({})[1] == pytest.approx(y.mean(), abs=1e-9)
    assert model.update(X, y).predict_row({})[1] == pytest.approx(y.mean(), abs=1e-9)


def test_a_missing_group_of_two_rows_is_weak_evidence(request):
    model = tb.fit(request.config.rootpath / "examples/penguins.csv", "species")
    assert max(model.predict_row({"sex": "male"}).values()) < 0.65


def test_too_many_values_for_so_many_classes_are_refused():
    random = np.random.default_rng(0)
    data = customers(150_000).with_columns(code=pl.Series(random.integers(0, 100_000, 150_000)).cast(pl.String) + "c")
    with pytest.raises(tb.TableBayesError, match=r'"code" has more than 30,000 distinct values.*1,000 classes'):
        tb.fit(data.select("code"), random.integers(0, 1_000, 150_000))
