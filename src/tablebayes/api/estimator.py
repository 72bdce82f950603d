"""tablebayes as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from tablebayes.api.library import fit_model
from tablebayes.api.model import Model
from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.io.series import to_series
from tablebayes.io.source import numbered_names
from tablebayes.model.conventions import winners
from tablebayes.model.importance import column_importances, term_importances
from tablebayes.model.state import Method
from tablebayes.training.options import priors_for, with_class_weight


class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes for tables of numbers, text, dates and missing values, with no preprocessing.

    The parameters are those of `tablebayes.fit`, and the fitted `Model` is `model_`. An array's columns
    are named column_1, column_2, and so on. A sparse matrix is one feature, whose terms are its columns.

    `class_weight` multiplies the classes' probabilities by {class: weight}, or with "balanced" makes them equal.
    """

    __module__ = "tablebayes"  # the name that pickles hold

    def __init__(
        self,
        method: Method = "weighted",
        *,
        smoothing: float | None = None,
        bins: Any = "auto",
        pairs: Any = "auto",
        priors: Any = None,
        class_weight: Any = None,
        categorical: Any = None,
        exclude: Any = None,
        text: Any = None,
        entity: Any = None,
        time: str | None = None,
        positive: Any = None,
        monotone: Any = None,
        special: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.smoothing = smoothing
        self.bins = bins
        self.pairs = pairs
        self.priors = priors
        self.class_weight = class_weight
        self.categorical = categorical
        self.exclude = exclude
        self.text = text
        self.entity = entity
        self.time = time
        self.positive = positive
        self.monotone = monotone
        self.special = special
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit(X, y, sample_weight)

    @available_if(lambda self: self.method == "classic")  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch's counts. The first batch decides the cuts. `classes` is optional."""
        if not hasattr(self, "model_"):
            return self._fit(X, y, sample_weight, is_first_batch=True, classes=classes)
        labels = self._labels(y)
        counted = Model(replace(self.model_.state, priors=None))
        counted = counted.update(self._table(X), labels, sample_weight=sample_weight, n_jobs=self.n_jobs)
        return self._keep(counted, np.union1d(self.classes_, _labels_as(self.classes_, counted)))

    def predict(self, X: Any) -> NDArray[Any]:
        best = winners(self.predict_joint_log_proba(X))
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Floats:
        table = self._table(X)
        return self._for_every_class(self.model_.predict_proba(table, n_jobs=self.n_jobs), 0.0)

    def predict_log_proba(self, X: Any) -> Floats:
        scores = self.predict_joint_log_proba(X)
        return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """ln G, the logarithm of the discriminant."""
        table = self._table(X)
        return self._for_every_class(self.model_.discriminant(table, log=True, n_jobs=self.n_jobs), -np.inf)

    @property
    def class_prior_(self) -> Floats:
        """The probability of each of `classes_`, after `priors` and `class_weight`."""
        check_is_fitted(self)
        return np.array(self._for_every_class(self.model_.state.class_probability[None], 0.0)[0])

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of `model_.importance()`. They sum to 1, unless no column moves a score."""
        check_is_fitted(self)
        state = self.model_.state
        if not self._is_sparse:
            shares = column_importances(state)
            return np.array([shares.get(name, 0.0) for name in self._columns])
        amounts = {
            term: own for f in state.texts for term, own in zip(f.labels, term_importances(state, f), strict=True)
        }
        total = sum(amounts.values()) or 1.0
        return np.array([amounts.get(name, 0.0) / total for name in self._columns])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _fit(self, X: Any, y: Any, sample_weight: Any, is_first_batch: bool = False, classes: Any = None) -> Self:
        table, labels = self._table(X, reset=True), self._labels(y)
        names = table.columns if self._has_names else numbered_names(self.n_features_in_)
        self._columns = [str(name) for name in getattr(table, "column_names", names)]
        options = self.get_params(deep=False) | {"priors": None}
        del options["class_weight"]
        # A selector tries subsets of the columns, and one may hold nothing but a constant or a row number.
        model = fit_model(table, labels, sample_weight, options, is_first_batch, needs_column=False)
        if classes is None:
            return self._keep(model, _labels_as(y, model))
        if strangers := [label for label in model.classes if label not in list(classes)]:
            raise TableBayesError(f"y holds {quoted(strangers)}, which is not in classes; add it there")
        return self._keep(model, np.unique(classes))

    def _keep(self, model: Model, classes: NDArray[Any]) -> Self:
        """The priors are for all the classes, of which the batches so far may have had only some."""
        labels = model.classes if len(model.classes) == len(classes) else classes.tolist()
        state = model.state.with_priors(labels, priors_for(self.priors, labels))
        self.model_: Model = Model(with_class_weight(state, self.class_weight, labels), model.notes)
        self.classes_: NDArray[Any] = classes
        return self

    def _table(self, X: Any, reset: bool = False) -> Any:
        """Frames keep their names and types. Anything else is checked as scikit-learn checks it."""
        if reset:
            self._has_names, self._is_sparse = hasattr(X, "columns"), issparse(X)
        else:
            check_is_fitted(self)
        if hasattr(X, "columns") and self._has_names:
            return validate_data(self, X, skip_check_array=True) if reset else X
        if isinstance(X, list | tuple):
            X = np.array(X, dtype=object)  # NumPy would turn numbers beside text into text
        X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False, accept_sparse="csr")
        if issparse(X) == self._is_sparse:
            return X
        return X.toarray() if issparse(X) else csr_array(X.astype(np.float64))

    def _labels(self, y: Any) -> Any:
        if y is None:
            raise TableBayesError("NaiveBayesClassifier requires y to be passed, but the target y is None")
        labels = to_series(
            str(getattr(y, "name", None) or ""),
            y if getattr(y, "ndim", 0) == 1 else column_or_1d(y, warn=True),
        )
        if labels.dtype.is_float():
            check_classification_targets(labels.to_numpy())
        return labels

    def _for_every_class(self, scores: Floats, absent: float) -> Floats:
        """A class that was promised to `partial_fit` may have had no rows yet."""
        if len(self.classes_) == scores.shape[1]:
            return scores
        wide = np.full((len(scores), len(self.classes_)), absent)
        wide[:, np.isin(self.classes_, _labels_as(self.classes_, self.model_))] = scores
        return wide


def _labels_as(given: Any, model: Model) -> NDArray[Any]:
    """The model's classes, in the dtype of the labels that were given."""
    dtype = np.asarray(given[:1] if hasattr(given, "dtype") else given).dtype
    return np.array(model.classes, dtype.kind if dtype.kind in "US" else dtype)
