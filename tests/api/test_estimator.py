import numpy as np
import pytest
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
