"""The functions that make a Model."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tablebayes.api.model import Model, is_workbook
from tablebayes.api.opening import open_to_fit
from tablebayes.base.atomic import PathLike
from tablebayes.base.errors import TableBayesError, warn
from tablebayes.model import file
from tablebayes.model.importance import likely_leaks
from tablebayes.model.state import Method
from tablebayes.model.summary import leak_warning
from tablebayes.training import fit as fitting
from tablebayes.training import merge as merging
from tablebayes.training.options import Monotone, Names, Options, Pairs, Priors, Special, names_in


def fit(
    data: Any,
    target: Any,
    *,
    method: Method = "weighted",
    smoothing: float | None = None,
    bins: "str | int | Mapping[str, Any] | Model" = "auto",
    pairs: Pairs = "auto",
    priors: Priors | None = None,
    sample_weight: Any = None,
    categorical: Names | None = None,
    exclude: Names | None = None,
    text: Names | bool | None = None,
    entity: str | bool | None = None,
    time: str | None = None,
    positive: Any = None,
    monotone: Monotone | None = None,
    special: Special | None = None,
    n_jobs: int | None = None,
) -> Model:
    """Learn to predict `target` from the other columns of `data`.

    Args:
        data: A path, a database URL, or a pandas, Polars, Arrow, NumPy or Spark table, or sparse counts of terms.
        target: A column's name, or a label per row.
        method: "weighted" learns weights, smoothing and pairs. "classic" is the textbook formula.
        smoothing: Rows added to every cell. It is learned if weighted, and 1 if classic.
        bins: "auto", a number of equal-frequency groups, cuts such as {"age": [30, 50]}, groups of categories
            such as {"region": [["N", "NE"], ["S"]]}, or a Model whose types, cuts and hand-made groups to reuse.
        pairs: "auto", 0, or pairs of columns such as [("age", "sex")].
        priors: Class probabilities to use in place of the counted ones: {class: p}, or in sorted class order.
            A p may be a fraction, such as "7/17". "uniform" makes them equal, and "smoothed" adds `smoothing`,
            by default 1, to each class's count.
        sample_weight: A column's name, or a weight per row. It counts as so many rows.
        categorical: Columns of numbers or dates to take as categories.
        exclude: Columns to leave out, or derived features such as "sent: weekday".
        text: Columns to read as words, or False for none. They are found if not given.
        entity: The column, such as a customer's number, whose rows are held out together. It is found if not given.
            False takes every row for an observation of its own, and a whole weight for so many.
        time: The column that says when each row happened. Validation runs forward in it, and its level is not used.
        positive: Of two classes, the one that is reported on. The default is the rarer.
        monotone: The way that its probability must go as a column rises, as in {"income": "down", "amount": "up"}.
            "auto" learns the way for every column of numbers.
        special: Codes that each keep a group of their own, outside any trend, as in {"income": [-999]}.
        n_jobs: How many threads to use. The default is one per core.
    """
    options = {"method": method, "smoothing": smoothing, "bins": bins, "pairs": pairs, "priors": priors}
    options |= {"categorical": categorical, "exclude": exclude, "text": text}
    options |= {"entity": entity, "time": time, "n_jobs": n_jobs}
    options |= {"positive": positive, "monotone": monotone, "special": special}
    model = fit_model(data, target, sample_weight, options)
    for column in likely_leaks(model.state):
        warn(leak_warning(column))
    return model


def fit_model(
    data: Any,
    target: Any,
    sample_weight: Any,
    options: Mapping[str, Any],
    is_first_batch: bool = False,
    needs_column: bool = True,
) -> Model:
    """Fit without the warning about leaks, as the estimator does."""
    like = options["bins"].state if isinstance(options["bins"], Model) else None
    checked = Options(**{**options, "bins": like or options["bins"]})
    unread = [name for name in names_in(checked.exclude) if name != checked.time]
    as_given = [*names_in(checked.categorical), *checked.named_texts]
    labelled = open_to_fit(data, target, sample_weight, like, unread, as_given)
    return Model(*fitting.fit(labelled, checked, is_first_batch, needs_column))


def load(path: PathLike) -> Model:
    """Read a model that `Model.save` or `Model.to_excel` wrote, or a folder of exported CSV tables."""
    if (place := Path(path).expanduser()).is_dir():
        from tablebayes.editing.csv import read_csv_tables

        return Model(read_csv_tables(place))
    if is_workbook(path):
        from tablebayes.excel import read_workbook

        return Model(read_workbook(path))
    if place.suffix.lower() == ".csv":
        raise TableBayesError(
            f'"{path}" is not a model file; give a file that `fit` wrote, or the folder of two exported CSV tables'
        )
    return Model(file.load(path))


def from_tables(class_table: Any, feature_table: Any) -> Model:
    """Build a model from its two tables, as frames or files: a model's own, edited, or typed from a textbook."""
    from tablebayes.editing.tables import model_from_tables

    return Model(model_from_tables(class_table, feature_table))


def merge(models: Iterable[Model]) -> Model:
    """The model that one fit on all their rows would give. They must be classic, with the same cuts."""
    models = list(models) if isinstance(models, Iterable) else [models]
    if not all(isinstance(model, Model) for model in models):
        raise TableBayesError("merge takes a list of models; open model files with load first")
    return Model(merging.merge([model.state for model in models]))
