"""`tablebayes explain`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import polars as pl
import typer

from tablebayes.api import library
from tablebayes.api.opening import expected_to_score, open_to_score
from tablebayes.api.skipped import without_bad_rows
from tablebayes.base.errors import TableBayesError, counted
from tablebayes.cli.console import say, say_all, show
from tablebayes.cli.options import AsJson, Costs, ModelPath, Threshold, costs_in, refuse_overwriting, threshold_in
from tablebayes.cli.reading import Data, Reading, reads_data
from tablebayes.io.source import Source
from tablebayes.io.write import write_table
from tablebayes.scoring.batch import Scorer
from tablebayes.scoring.decide import decision
from tablebayes.scoring.explain import Explainer
from tablebayes.terminal.explanation import explanation_view

EFFECT = "Points add up to the score. An effect is a class's points less their mean over the classes."


@reads_data
def explain(
    reading: Reading,
    model: ModelPath,
    data: Data,
    row: Annotated[
        list[int] | None,
        typer.Option(metavar="N", min=1, help="Which row, counting from 1. Repeat it. The default is the first."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a table instead, by default of every row.")
    ] = None,
    threshold: Threshold = None,
    cost: Costs = None,
    as_json: AsJson = False,
) -> None:
    """Show how each feature's value moved a row's answer."""
    if output:
        refuse_overwriting(model, output)
    loaded = library.load(model)
    source = open_to_score(loaded.state, reading.open(data, expected_to_score(loaded.state), [output or Path()]))
    decide = decision(loaded.classes, threshold_in(threshold), costs_in(cost, loaded.classes))
    explainer = Explainer(Scorer(loaded.state), decide)
    if output and not row:
        frames = explainer.scorer.map(explainer, source)
    else:
        frames = _of_rows(explainer, source, sorted(set(row or [1])))
    frames = (without_bad_rows(frame, source).with_columns(pl.col("row") + 1) for frame in frames)
    if output:
        write_table(frames, output)
        say(f'Wrote the explanations to "{output}".')
    elif as_json:
        print(json.dumps([line for frame in frames for line in frame.to_dicts()], default=str, indent=1))
    else:
        for frame in list(frames):
            show(explanation_view(loaded.state, frame, decide))
            show("")
        show(EFFECT)
    say_all(source.notes)


def _of_rows(explainer: Explainer, source: Source, numbers: Sequence[int]) -> Iterator[pl.DataFrame]:
    """Reading stops at the last row that is asked for."""
    wanted, rows = list(numbers), 0
    for batch in explainer.scorer.map(lambda batch: batch, source, n_jobs=1):
        rows += batch.height
        while wanted and wanted[0] <= rows:
            if wanted[0] - 1 in source.bad_rows:
                raise TableBayesError(f"row {wanted[0]:,} is a bad row, so it has no prediction; correct it")
            yield explainer(batch.slice(wanted.pop(0) - 1 - batch.start, 1))
        if not wanted:
            return
    raise TableBayesError(f"there is no row {wanted[0]:,}; the data has {counted(rows, 'row')}")
