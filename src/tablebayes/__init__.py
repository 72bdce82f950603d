"""Naive Bayes for tables: a model that is two tables you can read, check by hand and run in a database."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tablebayes.base.errors import TableBayesError, TableBayesWarning

if TYPE_CHECKING:
    from tablebayes.api.estimator import NaiveBayesClassifier
    from tablebayes.api.evaluation import Evaluation
    from tablebayes.api.library import fit, from_tables, load, merge
    from tablebayes.api.model import Model
    from tablebayes.api.scorecard import Scorecard
    from tablebayes.io.open import read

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

# Each loads when first used: scikit-learn takes a second, and the command line sets up its process before the rest.
_MODULES = {
    "Evaluation": "api.evaluation",
    "Model": "api.model",
    "NaiveBayesClassifier": "api.estimator",
    "Scorecard": "api.scorecard",
    "read": "io.open",
    **dict.fromkeys(["fit", "from_tables", "load", "merge"], "api.library"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"{__name__}.{_MODULES[name]}"), name))


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
