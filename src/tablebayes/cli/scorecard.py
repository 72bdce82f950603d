"""`tablebayes scorecard`."""

from pathlib import Path
from typing import Annotated

import typer

from tablebayes.api import library
from tablebayes.base.errors import TableBayesError
from tablebayes.cli.console import say, show
from tablebayes.cli.export import DEFAULT_DIALECT, DEFAULT_TABLE, Engine, Kept, Table, View, write_query
from tablebayes.cli.options import ModelPath, ReasonCount, column_names, refuse_overwriting
from tablebayes.scoring.plan import ScoringPlan
from tablebayes.scoring.scorecard import Card, Scale
from tablebayes.terminal.scorecard import scorecard_view


def scorecard(
    model: ModelPath,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The table as .xlsx or .csv, or a .sql query that scores.")
    ] = None,
    score: Annotated[float, typer.Option(metavar="POINTS", help="The score at those odds.")] = Scale.score,
    odds: Annotated[float, typer.Option(help="So many to 1 against the positive class.")] = Scale.odds,
    pdo: Annotated[float, typer.Option(metavar="POINTS", help="The points that double the odds.")] = Scale.pdo,
    table: Table = None,
    dialect: Engine = None,
    keep: Kept = None,
    view: View = None,
    reasons: ReasonCount = 0,
) -> None:
    """Print or write a model of two classes as whole points that add up to a score."""
    is_sql = output is not None and output.suffix.lower() == ".sql"
    for_sql = {"--table": table, "--dialect": dialect, "--keep": keep, "--view": view, "--reasons": reasons or None}
    if not is_sql and (given := [option for option, value in for_sql.items() if value is not None]):
        raise TableBayesError(f"{given[0]} is for SQL; leave it out, or give an output that ends with .sql")
    loaded = library.load(model)
    if output is None:
        show(scorecard_view(Card(ScoringPlan(loaded.state), Scale(score, odds, pdo))))
        return
    refuse_overwriting(model, output)
    card = loaded.scorecard(score, odds, pdo)
    if is_sql:
        table, dialect = DEFAULT_TABLE if table is None else table, dialect or DEFAULT_DIALECT
        kept = column_names(keep, loaded.state.known_columns) if keep else None
        write_query(card.to_sql(table, dialect, keep=kept, view=view, reasons=reasons), output, table, dialect)
    else:
        card.save(output)
        say(f'Wrote the scorecard to "{output}".')
