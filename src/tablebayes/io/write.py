"""Writing a table as it is made, batch by batch."""

import gzip
import io
import math
import sys
import tempfile
from collections.abc import Callable, Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Any

import polars as pl

from tablebayes.base.atomic import PathLike, replacing
from tablebayes.base.errors import TableBayesError
from tablebayes.base.formatting import escaped
from tablebayes.io.formulas import defused
from tablebayes.io.pool import need_pool

Frames = Iterable[pl.DataFrame]

SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_576, 16_384, 32_767
SHEET_INTEGER = 10**15  # a spreadsheet keeps 15 digits
OTHER_FORMATS = {".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".arff", ".arrow", ".feather", ".zip"}


def write_table(frames: Frames, path: PathLike | None) -> None:
    """Write frames in the format that the path's ending names, or as CSV. Without a path, to standard output."""
    need_pool()
    if path is None or str(path) == "-":
        sys.stdout.flush()
        _write_text(frames, sys.stdout.buffer.write, ",", is_terminal=sys.stdout.isatty())
        return
    name = Path(path).name.lower()
    if Path(name).suffix in OTHER_FORMATS:
        raise TableBayesError(f'cannot write a table as "{path}"; end the name in .csv, .tsv, .parquet or .xlsx')
    with replacing(path) as draft:
        if name.endswith((".parquet", ".pq")):
            _write_parquet(frames, draft)
        elif name.endswith(".xlsx"):
            _write_workbook(frames, draft)
        else:
            with gzip.open(draft, "wb", compresslevel=4) if name.endswith(".gz") else draft.open("wb") as file:
                _write_text(frames, file.write, "\t" if name.removesuffix(".gz").endswith(".tsv") else ",")


def _write_text(frames: Frames, write: Callable[[bytes], int], separator: str, is_terminal: bool = False) -> None:
    for number, frame in enumerate(frames):
        names = _as_cells(pl.Series(frame.columns, dtype=pl.String), is_terminal)
        safe = pl.DataFrame(
            {name: _as_cells(column.alias(""), is_terminal) for name, column in zip(names, frame, strict=True)}
        )
        # Python does the writing, as Polars would hide which error it was: a closed pipe, or a full disk.
        text = io.BytesIO()
        safe.write_csv(text, separator=separator, include_header=number == 0)
        write(text.getvalue())


def _as_cells(column: pl.Series, is_terminal: bool) -> pl.Series:
    """Keep text from being run: as a formula by a spreadsheet, or as an escape code by a terminal."""
    if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Binary, pl.Object):
        column = pl.Series([None if value is None else _text(value) for value in column.to_list()], dtype=pl.String)
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    texts = defused(column.cast(pl.String))
    return pl.Series([text and escaped(text) for text in texts.to_list()], dtype=pl.String) if is_terminal else texts


def _text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _write_parquet(frames: Frames, draft: Path) -> None:
    """Write a part per frame and stream the parts into one file, as Polars cannot add to a Parquet file."""
    with tempfile.TemporaryDirectory(prefix=".tablebayes-", dir=draft.parent, ignore_cleanup_errors=True) as folder:
        parts: list[Path] = []
        try:
            for frame in frames:
                parts.append(Path(folder, str(len(parts))))
                frame.write_parquet(parts[-1], compression="lz4", statistics=False)
            pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(draft)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).splitlines()[0]) from error


def _write_workbook(frames: Frames, draft: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        packed = io.BytesIO()
        options = {"constant_memory": True, "tmpdir": folder, "remove_timezone": True, "use_zip64": True}
        try:
            with Workbook(packed, options) as book:
                _fill(book, frames)
        except FileCreateError as error:
            raise error.args[0] from None
    draft.write_bytes(packed.getbuffer())


def _fill(book: Any, frames: Frames) -> None:
    sheet, row = book.add_worksheet(), 0
    bold = book.add_format({"bold": True})
    styles = {
        date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    sheet.freeze_panes(1, 0)
    for frame in frames:
        if row + frame.height >= SHEET_ROWS or frame.width > SHEET_COLUMNS:
            raise TableBayesError(
                f"a sheet holds at most {SHEET_ROWS - 1:,} rows and {SHEET_COLUMNS:,} columns; write CSV or Parquet"
            )
        if row == 0:
            for column, name in enumerate(frame.columns):
                sheet.set_column(column, column, min(max(len(name) + 2, 19), 50))
                _write_string(sheet, 0, column, name, bold)
        for values in frame.iter_rows():
            row += 1
            for column, value in enumerate(values):
                _write_cell(sheet, row, column, value, styles)


def _write_cell(sheet: Any, row: int, column: int, value: Any, styles: dict[type[date], Any]) -> None:
    if value is None or value != value:
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif (isinstance(value, float) and math.isfinite(value)) or (isinstance(value, int) and abs(value) < SHEET_INTEGER):
        sheet.write_number(row, column, value)
    elif isinstance(value, date) and value.year > 1900:
        sheet.write_datetime(row, column, value, styles[type(value)])
    else:
        _write_string(sheet, row, column, _text(value))


def _write_string(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if len(text) > CELL_LENGTH:
        raise TableBayesError(f"a sheet's cell holds at most {CELL_LENGTH:,} characters; write CSV or Parquet")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, style)
