"""`tablebayes update` and `tablebayes merge`."""

from pathlib import Path
from typing import Annotated

import typer

from tablebayes.api import library
from tablebayes.api.model import Model, is_workbook
from tablebayes.api.opening import expected_columns
from tablebayes.base.errors import TableBayesError, counted
from tablebayes.cli.console import say, say_all
from tablebayes.cli.options import Jobs, ModelPath, Target, Weight
from tablebayes.cli.reading import Data, Reading, reads_data


@reads_data
def update(
    reading: Reading,
    model: ModelPath,
    data: Data,
    target: Target = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Where to save the result. The default replaces MODEL."),
    ] = None,
    sample_weight: Weight = None,
    jobs: Jobs = None,
) -> None:
    """Add the counts of new rows to a model."""
    if output is None and is_workbook(model):
        raise TableBayesError(f'replacing "{model}" would lose any notes and sheets added to it; give --output')
    before = library.load(model)
    source = reading.open(data, expected_columns(before.state, target), [output or model])
    after = before.update(source, target, sample_weight=sample_weight, n_jobs=jobs)
    after.save(output or model)
    say_all(after.notes)
    added = counted(_rows(after) - _rows(before), "row")
    say(f'Added {added}, for {_rows(after):,.0f} in all. Saved to "{output or model}".')


def merge(
    models: Annotated[list[Path], typer.Argument(metavar="MODEL", help="Classic models with the same cuts.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to save the result.")],
) -> None:
    """Add models together, as if fitted on all their rows at once."""
    merged = library.merge(map(library.load, models))
    merged.save(output)
    say(f'Merged {counted(len(models), "model")}, of {counted(_rows(merged), "row")} in all. Saved to "{output}".')


def _rows(model: Model) -> float:
    return float(model.class_table()["count"].sum())
