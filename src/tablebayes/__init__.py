"""Naive Bayes for tables: a model that is two tables you can read, check by hand and run in a database."""

from typing import TYPE_CHECKING, Any

from tablebayes.api.evaluation import Evaluation
from tablebayes.api.library import fit, from_tables, load, merge
from tablebayes.api.model import Model
from tablebayes.api.scorecard import Scorecard
from tablebayes.base.errors import TableBayesError, TableBayesWarning
from tablebayes.io.open import read

if TYPE_CHECKING:
    from tablebayes.api.estimator import NaiveBayesClassifier

__all__ = [
    "Evaluation",
    "Model",
    "NaiveBayesClassifier",
    "Scorecard",
    "TableBayesError",
    "TableBayesWarning",
    "fit",
    "from_tables",
    "load",
    "merge",
    "read",
]


def __getattr__(name: str) -> Any:
    if name == "NaiveBayesClassifier":  # scikit-learn takes a second to import
        from tablebayes.api.estimator import NaiveBayesClassifier

        return NaiveBayesClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
