import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.feature_selection import RFE, RFECV, SelectFromModel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.tables import assert_same_tables, classic, customers

import tablebayes as tb


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([tb.NaiveBayesClassifier("classic"), tb.NaiveBayesClassifier()])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.fixture
def table():
    frame = customers(900).to_pandas()
    return frame.drop(columns="y"), frame["y"]


def test_it_is_the_library_s_model(table):
    X, y = table
    estimator = tb.NaiveBayesClassifier().fit(X, y)
    assert_same_tables(estimator.model_, tb.fit(X, y))
    assert estimator.predict(X[X.columns[::-1]]).tolist() == estimator.model_.predict(X).tolist()
    np.testing.assert_allclose(np.exp(estimator.predict_log_proba(X)), estimator.predict_proba(X))


def test_it_works_in_pipelines_searches_and_cross_validation(table):
    pipeline = make_pipeline(FunctionTransformer(), tb.NaiveBayesClassifier())
    grid = {"naivebayesclassifier__method": ["classic", "weighted"]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss").fit(*table)
    assert search.best_estimator_[-1].method == "weighted"
    assert cross_val_score(pipeline, *table, cv=3, scoring="roc_auc").min() > 0.8


def test_partial_fit_adds_up_even_from_one_class(table):
    X, y = table
    estimator = tb.NaiveBayesClassifier("classic").partial_fit(X[y == "B"], y[y == "B"], classes=["A", "B"])
    assert estimator.predict_proba(X[:1]).tolist() == [[0, 1]]
    estimator.partial_fit(X[y == "A"], y[y == "A"])
    assert_same_tables(estimator.model_, classic(X, y, bins=estimator.model_))
    assert not hasattr(tb.NaiveBayesClassifier(), "partial_fit")


def test_columns_that_are_numbered_are_still_matched_by_name(table):
    X, y = table
    X = X.set_axis(range(X.shape[1]), axis=1)
    estimator = tb.NaiveBayesClassifier().fit(X, y)
    np.testing.assert_array_equal(estimator.predict_proba(X[X.columns[::-1]]), estimator.predict_proba(X))


def test_priors_wait_for_classes_that_come_in_a_later_batch(table):
    X, y = table
    estimator = tb.NaiveBayesClassifier("classic", priors=[0.9, 0.1])
    estimator.partial_fit(X[y == "B"], y[y == "B"], classes=["A", "B"]).partial_fit(X[y == "A"], y[y == "A"])
    assert_same_tables(estimator.model_, classic(X, y, bins=estimator.model_, priors=[0.9, 0.1]))


@pytest.fixture
def numbers():
    """Column 1 tells the class alone, 3 and 4 only together, and 2 is constant."""
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 6))
    X[:, 2] = 7
    return X, 2 * X[:, 1] + 3 * np.sign(X[:, 3] * X[:, 4]) + random.logistic(size=600) > 0


def test_importances_are_by_input_column_with_derived_features_shared_out(table):
    X, y = table
    X = X.assign(id=range(len(X)), left=X["joined"] + pd.to_timedelta(np.where(y == "A", 3, 9), "D"))
    X.loc[::3, "left"] = None
    estimator = tb.NaiveBayesClassifier(pairs=[("age", "member")]).fit(X, y)
    shares = dict(estimator.model_.importance().select("feature", "importance").rows())
    by_column = dict(zip(X.columns, estimator.feature_importances_, strict=True))
    (gap,) = (share for name, share in shares.items() if "joined" in name and "left" in name)
    assert by_column["age"] == pytest.approx(shares["age"] + shares["age × member"] / 2)
    assert min(by_column["joined"], by_column["left"]) >= gap / 2 > 0
    assert (by_column["id"], sum(by_column.values())) == (0, pytest.approx(1))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_selectors_find_the_columns_that_matter(numbers, form):
    X, y = form(numbers[0]), numbers[1]
    estimator = tb.NaiveBayesClassifier()
    for selector in (SelectFromModel(estimator, threshold=0.1), RFE(estimator, n_features_to_select=3)):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [1, 3, 4]


def test_rfecv_and_a_frame_with_text(numbers, table):
    assert RFECV(tb.NaiveBayesClassifier(), cv=2).fit(*numbers).support_[[1, 3, 4]].all()
    kept = SelectFromModel(tb.NaiveBayesClassifier(), threshold=0.05).fit(*table).get_feature_names_out()
    assert {"age", "member", "spend"} <= set(kept) <= set(table[0].columns) - {"town", "noise"}


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_a_sparse_matrix_has_an_importance_for_each_column(method):
    random, y = np.random.default_rng(0), np.arange(400) % 2
    X = random.poisson(0.5, (400, 12))
    X[:, 0], X[:, 10] = 0, random.poisson(0.1 + 2 * y)
    shares = tb.NaiveBayesClassifier(method).fit(csr_array(X), y).feature_importances_
    assert (len(shares), shares.argmax(), shares[0], shares.sum()) == (12, 10, 0, pytest.approx(1))


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({}, 3 / 5),
        ({"priors": "smoothed"}, 4 / 7),
        ({"class_weight": "balanced"}, 1 / 2),
        ({"class_weight": {"B": 3}}, 3 / 9),
        ({"class_weight": {"A": 1, "B": 3, "C": 9}}, 3 / 9),
        ({"class_weight": {"B": 3}, "priors": "uniform"}, 1 / 4),
    ],
)
def test_class_prior_follows_priors_and_class_weight_in_one_batch_or_two(colours, options, first):
    X, y = colours.drop("y"), colours["y"]
    whole, parts = (tb.NaiveBayesClassifier("classic", **options) for _ in range(2))
    assert parts.partial_fit(X[:3], y[:3], classes=["A", "B"]).class_prior_.tolist() == [1, 0]
    for estimator in (whole.fit(X, y), parts.partial_fit(X[3:], y[3:])):
        assert estimator.class_prior_ == pytest.approx([first, 1 - first])
        assert estimator.predict_proba(X[:1])[0, 0] == pytest.approx(0.8 * first / (0.8 * first + (1 - first) / 4))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"class_weight": "balance"}, 'give "balanced"'),
        ({"class_weight": {"A": -1}}, "0 or more"),
        ({"class_weight": {"C": 2}}, 'no class "C"'),
        ({"class_weight": {"A": 0, "B": 0}}, "no class a probability"),
        ({"class_weight": "balanced", "priors": [0.9, 0.1]}, "not both"),
    ],
)
def test_class_weights_that_are_refused(colours, options, cause):
    with pytest.raises(tb.TableBayesError, match=cause):
        tb.NaiveBayesClassifier("classic", **options).fit(colours.drop("y"), colours["y"])


@pytest.mark.parametrize("method", ["classic", "weighted"])
@pytest.mark.parametrize("column", [np.ones(80), np.arange(80)], ids=["constant", "row number"])
def test_a_useless_column_that_a_selector_tries_alone_gives_the_class_shares(method, column):
    X, y = column[:, None], np.arange(80) % 4 == 0
    with pytest.warns(tb.TableBayesWarning, match="every column was left out"):
        estimator = tb.NaiveBayesClassifier(method).fit(X, y)
    np.testing.assert_allclose(estimator.predict_proba(X), [[0.75, 0.25]] * 80)
    assert estimator.feature_importances_.tolist() == [0]
