"""`tablebayes export`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from tablebayes.api import library
from tablebayes.api.model import Model
from tablebayes.base.atomic import replacing
from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.cli.console import say
from tablebayes.cli.options import (
    Costs,
    ModelPath,
    ReasonCount,
    ReasonsFor,
    Threshold,
    column_names,
    costs_in,
    refuse_overwriting,
    threshold_in,
)

DEFAULT_TABLE, DEFAULT_DIALECT = "data", "duckdb"
WRITERS: dict[str, Callable[[Model, Path], None]] = {
    ".pmml": Model.to_pmml,
    ".onnx": Model.to_onnx,
    ".xlsx": Model.to_excel,
}
ENDINGS = (".sql", *WRITERS, ".csv")

Table = Annotated[
    str | None,
    typer.Option(metavar="NAME", help=f"SQL: the table to score, as in sales.orders. The default is {DEFAULT_TABLE}."),
]
Engine = Annotated[
    str | None,
    typer.Option(metavar="ENGINE", help="SQL: duckdb (the default), sqlite, postgres, mysql, mariadb or spark."),
]
Kept = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMNS", help="SQL: the table's columns to copy to the result. The default is all."),
]
View = Annotated[str | None, typer.Option(metavar="NAME", help="SQL: create a view of this name.")]


def export(
    model: ModelPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .sql, .pmml, .onnx, .xlsx or .csv file.")],
    table: Table = None,
    dialect: Engine = None,
    keep: Kept = None,
    view: View = None,
    lookup: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="SQL: keep the model in tables, NAME_classes and so on, and join to them."),
    ] = None,
    threshold: Threshold = None,
    cost: Costs = None,
    reasons: ReasonCount = 0,
    reasons_for: ReasonsFor = None,
) -> None:
    """Write a model as SQL, PMML or ONNX, or as tables to edit."""
    ending = output.suffix.lower()
    refuse_overwriting(model, output)
    if ending not in ENDINGS:
        raise TableBayesError(f'cannot tell a format from the name "{output}"; end it with one of {quoted(ENDINGS)}')
    for_sql: dict[str, object] = {
        "--table": table,
        "--dialect": dialect,
        "--keep": keep,
        "--view": view,
        "--lookup": lookup,
    }
    for_sql |= {"--threshold": threshold, "--cost": cost, "--reasons": reasons or None, "--reasons-for": reasons_for}
    if ending != ".sql" and (given := [option for option, value in for_sql.items() if value is not None]):
        raise TableBayesError(f"{given[0]} is for SQL; leave it out, or end the output with .sql")

    loaded = library.load(model)
    if ending in WRITERS:
        WRITERS[ending](loaded, output)
        say(f'Wrote "{output}".')
    elif ending == ".csv":
        from tablebayes.editing.csv import write_csv_tables

        say(f"Wrote {quoted(write_csv_tables(loaded.state, output))}.")
    else:
        table, dialect = DEFAULT_TABLE if table is None else table, dialect or DEFAULT_DIALECT
        kept = column_names(keep, loaded.state.known_columns) if keep else None
        query = loaded.to_sql(
            table,
            dialect,
            keep=kept,
            view=view,
            lookup=lookup,
            threshold=threshold_in(threshold),
            costs=costs_in(cost, loaded.classes),
            reasons=reasons,
            reasons_for=reasons_for,
        )
        if lookup is not None:
            script = output.with_stem(f"{output.stem}-tables")
            _write(loaded.to_sql_tables(lookup, dialect), script)
            say(f'Wrote "{script}", which creates or reloads the lookup tables. Run it first.')
        write_query(query, output, table, dialect)


def write_query(query: str, output: Path, table: str, dialect: str) -> None:
    _write(query.removesuffix(";") + ";", output)
    say(f'Wrote "{output}", which scores the table "{table}" in {dialect}.')


def _write(sql: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(f"{sql}\n".encode())
