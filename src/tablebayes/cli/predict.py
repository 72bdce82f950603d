"""`tablebayes predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import polars as pl
import typer

from tablebayes.api import library
from tablebayes.api.opening import expected_to_score, open_to_score
from tablebayes.api.skipped import with_empty_rows
from tablebayes.base.errors import TableBayesError, counted
from tablebayes.cli.console import say, say_all
from tablebayes.cli.options import (
    Costs,
    Jobs,
    ModelPath,
    ReasonCount,
    ReasonsFor,
    Threshold,
    column_names,
    costs_in,
    number,
    refuse_overwriting,
    threshold_in,
)
from tablebayes.cli.reading import Data, Reading, reads_data
from tablebayes.io.write import write_table
from tablebayes.scoring.batch import Scorer
from tablebayes.scoring.decide import decision
from tablebayes.scoring.predict import Predictor
from tablebayes.scoring.reasons import reason_class
from tablebayes.scoring.scorecard import Card, Scale
from tablebayes.scoring.unused import UnusedValues


@reads_data
def predict(
    reading: Reading,
    model: ModelPath,
    data: Data,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, .parquet or .xlsx file. The default is stdout."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMNS", help="Columns to copy to the output, such as an id."),
    ] = None,
    discriminant: Annotated[bool, typer.Option("--discriminant", help="Also write G, and ln G.")] = False,
    score: Annotated[bool, typer.Option("--score", help="Also write the scorecard's score.")] = False,
    scale: Annotated[
        str | None, typer.Option(metavar="SCORE,ODDS,PDO", help="The same, on another scale than 600,50,20.")
    ] = None,
    reasons: ReasonCount = 0,
    reasons_for: ReasonsFor = None,
    threshold: Threshold = None,
    cost: Costs = None,
    jobs: Jobs = None,
) -> None:
    """Write each row's predicted class and class probabilities."""
    if output:
        refuse_overwriting(model, output)
    loaded = library.load(model)
    source = open_to_score(loaded.state, reading.open(data, expected_to_score(loaded.state), [output]))
    decide = decision(loaded.classes, threshold_in(threshold), costs_in(cost, loaded.classes))
    kept = [source.find(name) for name in column_names(keep, source.names)]
    scorer = Scorer(loaded.state)
    card = Card(scorer.plan, _scale(scale)) if score or scale is not None else None
    predictor = Predictor(
        scorer, decide, kept, discriminant, reasons, reason_class(loaded.state, reasons, reasons_for), card
    )
    rows, unused = 0, UnusedValues()

    def frames() -> Iterator[pl.DataFrame]:
        nonlocal rows, unused
        for frame, found in source.map(predictor, predictor.columns, jobs):
            yield with_empty_rows(frame, rows, source)
            rows, unused = rows + frame.height, unused + found

    write_table(frames(), output)
    say_all([*source.notes, *unused.notes])
    if output:
        say(f'Wrote {counted(rows - len(source.bad_rows), "prediction")} to "{output}".')


def _scale(text: str | None) -> Scale:
    if text is not None and text.count(",") != 2:
        raise TableBayesError(
            f'the scale is "{text}"; give the score, odds and points to double, as in --scale 600,50,20'
        )
    return Scale() if text is None else Scale(*(number(part, "--scale", "600,50,20") for part in text.split(",")))
