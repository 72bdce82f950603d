"""`tablebayes report`."""

from pathlib import Path
from typing import Annotated

import typer

from tablebayes.api import library
from tablebayes.api.opening import expected_columns
from tablebayes.base.errors import TableBayesError
from tablebayes.cli.console import say
from tablebayes.cli.options import ModelPath, Target, Weight, refuse_overwriting
from tablebayes.cli.reading import Reading, reads_data


@reads_data
def report(
    reading: Reading,
    model: ModelPath,
    data: Annotated[list[str] | None, typer.Argument(metavar="DATA", help="Rows to show scores and drift on.")] = None,
    more_data: Annotated[list[str] | None, typer.Option("--data", metavar="DATA", help="The same as DATA.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write the page.")] = Path("report.html"),
    target: Target = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN | [DATE:]PERIOD", help="Also score each value, or each month or other period."),
    ] = None,
    sample_weight: Weight = None,
) -> None:
    """Write a model as one HTML page, with charts and a what-if form.

    With data, it also shows how good the model is. The model's own training rows are cross-validated.
    """
    refuse_overwriting(model, output)
    places = [*(data or ()), *(more_data or ())]
    for option, column in {"--target": target, "--by": by, "--sample-weight": sample_weight}.items():
        if column and not places:
            raise TableBayesError(f"{option} names a column of the data; give DATA")
    loaded = library.load(model)
    source = reading.open(places, expected_columns(loaded.state, target), [output]) if places else None
    loaded.report(output, source, target, by=by, sample_weight=sample_weight)
    reading.bar.clear()
    say(f'Wrote the report to "{output}". Open it in a browser.')
