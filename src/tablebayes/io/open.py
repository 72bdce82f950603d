"""Picking the source for whatever the user passed as data."""

import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.reading_rules import ReadingRules
from tablebayes.io.memory import MemorySource
from tablebayes.io.options import ReadOptions
from tablebayes.io.pool import need_pool
from tablebayes.io.series import comes_from
from tablebayes.io.source import Source
from tablebayes.io.spark.source import SparkSource
from tablebayes.io.table import Expected, Table, Watch, unwatched
from tablebayes.io.unstable import scan_arrow_stream

GUESS_ALL = ReadOptions()


@dataclass(frozen=True)
class Request:
    """Data and how to read it. It is opened only when it is known which columns are wanted."""

    data: Any = field(repr=False)  # a URL may hold a password
    options: ReadOptions = GUESS_ALL
    watch: Watch = field(default=unwatched, repr=False)


def read(
    data: Any,
    *,
    separator: str | None = None,
    quote: str | None = None,
    encoding: str | None = None,
    header: int | bool | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    missing: str | Sequence[str] | Mapping[str, Any] | None = None,
    letter_case: str | None = None,
    table: str | None = None,
    query: str | None = None,
    skip_bad_rows: bool = False,
) -> Request:
    """Say how to read `data`, where a guess would be wrong. Pass the result wherever data is taken.

    Args:
        data: A path, a folder, a pattern, a list of those, an open file, a database URL or a frame.
        separator: One character, or "tab".
        quote: `"`, `'` or "none".
        encoding: Any that Python knows, such as "cp1252" or "gbk".
        header: The line that holds the names, counting from 1, or False if none does.
        sheet: A sheet's name, or its number counting from 1.
        decimal: The decimal mark: "." or ",".
        date_format: As for `strptime`, such as "%d/%m/%Y".
        missing: The spellings of missing, in place of the usual ones. A blank is always missing.
            A dict gives them by column, as in {"age": 999}, where "*" stands for every column.
        letter_case: "keep" takes YES and Yes for two values, and "lower" reads all text in lower case.
        table: A table of the database.
        query: A SELECT to run on the database.
        skip_bad_rows: Skip rows with the wrong number of fields, in place of refusing the file. In scoring, such a
            row keeps its place, with no prediction.
    """
    for_files = separator, quote, encoding, header, sheet
    for_cells = decimal, date_format, missing, letter_case
    return Request(data, ReadOptions(*for_files, *for_cells, table, query, skip_bad_rows))


def open_source(
    data: Any, expected: Sequence[str] | Expected = (), remembered: Mapping[str, ReadingRules] | None = None
) -> Source:
    """Open any data as a source, which has no schema yet.

    `expected` names columns that the caller will ask for, which helps to find a header or a sheet.
    `remembered` holds a model's rules by column, which apply where the request gives none.
    """
    request = data if isinstance(data, Request) else Request(data)
    expected = expected if isinstance(expected, Expected) else Expected(expected)
    source = request.data if isinstance(request.data, Source) else _opened(request, expected)
    return source.remembering(remembered) if remembered else source


def _opened(request: Request, expected: Expected) -> Source:
    if comes_from(request.data, "pyspark"):
        return SparkSource(request.data, request.options, expected.names)
    if not (_places(request.data) or _is_stream(request.data)):
        return MemorySource(request.data, request.options)
    from tablebayes.io.streamed import StreamedSource

    need_pool()
    return StreamedSource(_open_table(request, expected), request.options, request.watch)


def _places(data: Any) -> Sequence[Any]:
    """Return the paths, patterns, URLs or open files that `data` consists of, or nothing if it is other data."""
    items = data if isinstance(data, list | tuple) else [data]
    return items if all(_is_place(item) for item in items) else ()


def _is_place(item: Any) -> bool:
    return isinstance(item, str | os.PathLike | io.IOBase)


def _is_stream(data: Any) -> bool:
    is_frame = hasattr(data, "__array__")
    return isinstance(data, pl.LazyFrame) or (hasattr(data, "__arrow_c_stream__") and not is_frame)


def _open_table(request: Request, expected: Expected) -> Table:
    # Loaded here, since a program that scores frames needs none of them.
    from tablebayes.io.databases.query import open_database
    from tablebayes.io.databases.urls import scheme_of
    from tablebayes.io.files.formats import open_file
    from tablebayes.io.files.paths import inputs_in, shared_depth
    from tablebayes.io.files.several import Concatenated, Partitioned
    from tablebayes.io.lazy import read_once

    data, options, watch = request.data, request.options, request.watch
    if isinstance(data, pl.LazyFrame):
        return read_once(data, "the LazyFrame", watch)
    if _is_stream(data):
        return read_once(scan_arrow_stream(data), "the Arrow stream", watch)
    tables, depth = [], shared_depth(_places(data))
    for place in _places(data):
        if scheme_of(place):
            tables.append(open_database(place, options, expected, watch))
            continue
        for file, partition in inputs_in(place, depth):
            table = open_file(file, options, expected, watch)
            tables.append(Partitioned(table, partition) if partition else table)
    if not tables:
        raise TableBayesError("the files are empty; give data with a header and rows")
    return tables[0] if len(tables) == 1 else Concatenated(tables, options.decimal)
