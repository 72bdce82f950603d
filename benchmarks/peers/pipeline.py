"""scikit-learn's way to naive Bayes on a table. Run as a script, it fits and saves a model from a CSV file."""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder, OrdinalEncoder


def from_zero(codes):
    return codes + 1  # unseen and missing values are coded -1, and CategoricalNB takes no negative codes


def minus_log_loss(model, X, y):
    """Unlike scikit-learn's own scorer, this takes a fold that lacks a rare class."""
    own = np.sum(model.predict_proba(X) * (y[:, None] == model.classes_), axis=1)
    return np.log(own.clip(1e-15)).mean()


def pipeline_for(X, impute=None, logistic=False):
    """Each step only where the data needs it."""
    warnings.filterwarnings("ignore", "Bins whose width|Feature .* is constant")
    bins = KBinsDiscretizer(10, encode="ordinal", quantile_method="averaged_inverted_cdf")
    if isinstance(X, np.ndarray):
        return make_pipeline(bins, CategoricalNB())
    numbers = X.select_dtypes("number").columns.tolist()
    if impute or X[numbers].isna().any(axis=None):
        bins = make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), bins)
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1)
    others = [name for name in X.columns if name not in numbers]
    columns = make_column_transformer((bins, numbers), (make_pipeline(codes, FunctionTransformer(from_zero)), others))
    if logistic:  # on the same bins, with its penalty chosen by cross-validation
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import GridSearchCV, KFold

        folds, grid = KFold(3, shuffle=True, random_state=0), {"C": [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100]}
        search = GridSearchCV(LogisticRegression(max_iter=500), grid, scoring=minus_log_loss, cv=folds)
        return make_pipeline(columns, OneHotEncoder(handle_unknown="ignore"), search)
    return make_pipeline(columns, CategoricalNB(min_categories=[10] * len(numbers) + [2] * len(others)))


if __name__ == "__main__":
    data, target, output = sys.argv[1:]
    X = pd.read_csv(data)
    y = X.pop(target)
    Path(output).write_bytes(pickle.dumps(pipeline_for(X).fit(X, y)))
