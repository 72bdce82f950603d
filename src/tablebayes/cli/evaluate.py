"""`tablebayes evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from tablebayes.api import library
from tablebayes.api.model import is_workbook
from tablebayes.api.opening import expected_columns
from tablebayes.base.errors import TableBayesError
from tablebayes.cli.console import show, show_json
from tablebayes.cli.options import AsJson, Costs, Folds, Jobs, Target, Threshold, Weight, costs_in, threshold_in
from tablebayes.cli.reading import Reading, reads_data
from tablebayes.model.file import FORMAT
from tablebayes.model.state import Method
from tablebayes.terminal.evaluation import evaluation_view


@reads_data
def evaluate(
    reading: Reading,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="[MODEL] DATA", help="A model and rows to try it on, or just a table and --target."),
    ],
    target: Target = None,
    cv: Folds = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN | [DATE:]PERIOD", help="Also score each value, or each day, week, month, quarter or year."
        ),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Without a model: the class to report on, if not the rarer.")
    ] = None,
    method: Annotated[Method | None, typer.Option(help="Without a model: the method to cross-validate.")] = None,
    threshold: Threshold = None,
    cost: Costs = None,
    sample_weight: Weight = None,
    as_json: AsJson = False,
    jobs: Jobs = None,
) -> None:
    """Say how good a model is, and whether the data has drifted.

    Other rows are scored as they are, and the model's own training rows by cross-validation. Rows without
    the target are checked for drift only.
    """
    if len(inputs) > 1 and (target is None or _is_model(inputs[0])):
        if method:
            raise TableBayesError("a model has its own method; leave out --method, or the model")
        if positive is not None:
            raise TableBayesError("a model has its own positive class; give --positive to fit")
        model = library.load(inputs[0])
        source = reading.open(inputs[1:], expected_columns(model.state, target))
    elif target is None:
        raise TableBayesError("there is nothing to evaluate; give MODEL DATA, or DATA --target COLUMN")
    else:
        source = reading.open(inputs, [target])
        model = library.fit(
            source, target, method=method or "weighted", positive=positive, sample_weight=sample_weight, n_jobs=jobs
        )
    evaluation = model.evaluate(
        source,
        target,
        cv=cv,
        by=by,
        threshold=threshold_in(threshold),
        costs=costs_in(cost, model.classes),
        sample_weight=sample_weight,
        n_jobs=jobs,
    )
    reading.bar.clear()
    if as_json:
        show_json(evaluation)
    else:
        show(evaluation_view(evaluation))


def _is_model(place: str) -> bool:
    """Say whether this is a model, and not the first of several data files."""
    path = Path(place).expanduser()
    if path.suffix.lower() == ".json":
        return True
    if path.is_dir():
        from tablebayes.editing.csv import find_csv_tables

        return bool(find_csv_tables(path))
    if not path.is_file():
        return False
    if is_workbook(path):
        from tablebayes.excel import holds_model

        return holds_model(path)
    with path.open("rb") as stream:
        return f'"format": "{FORMAT}"'.encode() in stream.read(100)
