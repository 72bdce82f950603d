"""How the commands read data."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from tablebayes.base.errors import TableBayesError
from tablebayes.cli.progress import ProgressBar
from tablebayes.io.databases.query import sqlite_path
from tablebayes.io.databases.urls import scheme_of
from tablebayes.io.files.paths import STANDARD_INPUT, paths_in
from tablebayes.io.open import Request, open_source
from tablebayes.io.options import EVERY_COLUMN, ReadOptions
from tablebayes.io.source import Source
from tablebayes.io.table import Expected, unwatched

Data = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA",
        help="CSV, Parquet, Excel, JSON or ARFF files or a folder, - for stdin, or a sqlite:// or postgresql:// URL.",
    ),
]


def _option(name: str, type_: Any, metavar: str | None, help_: str) -> Parameter:
    option = typer.Option("--" + name.replace("_", "-"), metavar=metavar, help=help_)
    default = False if type_ is bool else None
    return Parameter(f"read_{name}", Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[type_, option])


OPTIONS = (
    _option("separator", str | None, "CHARACTER", 'What separates the fields, such as ";" or tab.'),
    _option("quote", str | None, "CHARACTER", "What quotes a field, or none."),
    _option("encoding", str | None, "NAME", "The text's encoding, such as cp1252 or gbk."),
    _option("header", int | None, "LINE", "The line that holds the names, counting from 1."),
    _option("no_header", bool, None, "No line holds names: they are column_1, column_2..."),
    _option("sheet", str | None, "NAME", "The workbook's sheet, by name or number."),
    _option("decimal", str | None, "MARK", 'The decimal mark: "." or ",".'),
    _option("date_format", str | None, "FORMAT", "How dates are written, such as %d/%m/%Y."),
    _option(
        "missing", list[str] | None, "[COLUMN=]TEXT", "A spelling of missing, in place of the usual ones. Repeat it."
    ),
    _option("letter_case", str | None, "keep|lower", "Take YES and Yes for two values, or read both as yes."),
    _option("table", str | None, "NAME", "The database's table to read."),
    _option("query", str | None, "SQL", "A SELECT to run on the database."),
    _option("skip_bad_rows", bool, None, "Skip rows with the wrong number of fields, and name their lines."),
)


@dataclass(frozen=True)
class Reading:
    options: ReadOptions = field(default_factory=ReadOptions)
    bar: ProgressBar = field(default_factory=ProgressBar)

    def open(
        self, data: Sequence[str], expected: Sequence[str] | Expected, outputs: Sequence[Path | None] = ()
    ) -> Source:
        """`expected` names columns that will be asked for. `outputs` must not be among the inputs."""
        for output in filter(None, outputs):
            if output.expanduser().is_file():
                written = output.expanduser().stat()
                if any(os.path.samestat(written, read) for read in _files(data)):
                    raise TableBayesError(f'"{output}" is both the data and the output; choose another output')
        # Rows that go to the terminal show progress by themselves, and a bar would be drawn over them.
        watch = unwatched if None in outputs and sys.stdout.isatty() else self.bar.watch
        return open_source(Request(list(data), self.options, watch), expected)


def _files(data: Sequence[str]) -> Iterator[os.stat_result]:
    for place in data:
        if place == STANDARD_INPUT:
            with suppress(OSError, AttributeError):  # it may be no file at all
                yield os.fstat(sys.stdin.fileno())
        else:
            yield from (path.stat() for path in paths_in(sqlite_path(place) if scheme_of(place) == "sqlite" else place))


def _by_column(texts: Sequence[str]) -> dict[str, list[str]]:
    """Sort the values of --missing, such as `unknown` and `age=999`, by the column that they name."""
    missing: dict[str, list[str]] = {}
    for text in texts:
        column, _, spelling = text.partition("=") if "=" in text[1:] else (EVERY_COLUMN, "", text)
        missing.setdefault(column, []).append(spelling)
    return missing


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading, gathered into its first parameter."""
    own = list(signature(command).parameters.values())[1:]

    @wraps(command)
    def with_reading(**arguments: Any) -> None:
        given = {option.name.removeprefix("read_"): arguments.pop(option.name) for option in OPTIONS}
        if given.pop("no_header"):
            if given["header"] is not None:
                raise TableBayesError("both --header and --no-header were given; give one of them")
            given["header"] = False
        given["missing"] = _by_column(given["missing"] or ())
        reading = Reading(ReadOptions(**given))
        try:
            command(reading, **arguments)
        finally:
            reading.bar.clear()

    with_reading.__signature__ = signature(command).replace(parameters=[*own, *OPTIONS])  # type: ignore[attr-defined]
    return with_reading
