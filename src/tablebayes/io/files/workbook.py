"""A sheet of a workbook: xlsx, xls, xlsb or ods. These formats cannot be streamed, so the sheet is held in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from tablebayes.base.errors import TableBayesError, not_found
from tablebayes.base.folding import find_name, fold
from tablebayes.base.kinds import text_of
from tablebayes.io.files.input import Input
from tablebayes.io.files.layout import HEAD_ROWS, HeadRow, Layout, find_layout, matches
from tablebayes.io.files.tidy import Tidier
from tablebayes.io.numbers import with_commas
from tablebayes.io.options import ReadOptions
from tablebayes.io.schema import TextStyle
from tablebayes.io.table import Block, Table, block_rows

MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"


class Worksheet(Table):
    """Cells come as text, since one column may mix numbers, dates and words."""

    style = TextStyle(is_untyped=True)

    def __init__(self, file: Input, options: ReadOptions, expected: Sequence[str]) -> None:
        import fastexcel

        with _explained(file):
            book = fastexcel.read_excel(file.path.read_bytes())
            sheets = book.sheet_names if options.sheet is None else [_named(options.sheet, book.sheet_names)]
            name, texts, layout = _choose(book, sheets, file, options, expected)
            numbers = _cells(book, name, "float")
            # Text that looks like a number is read as a float too, but not as a boolean.
            typed = _cells(book, name, "boolean") if options.decimal == "," else None
        self.label = f'sheet "{name}" of {file.label}'
        # A column without a name may have its first cell far down.
        late = {f"column_{at + 1}": at for at in layout.blanks if texts[:, at].null_count() < texts.height / 2}
        layout = layout._replace(columns=layout.columns | late)
        start = layout.start - (layout.header is None)

        def column(at: int) -> pl.Series:
            cells = _exact(texts[start:, at], numbers[start:, at])
            return cells if typed is None else cells.zip_with(typed[start:, at].is_null(), with_commas(cells))

        tidy = Tidier(layout, self.label)
        frame = pl.DataFrame({own: column(at) for own, at in layout.columns.items()})
        self.frame = pl.concat([frame.clear(), *(block.frame for block in tidy.tidied([Block(frame)]))])
        self.dtypes, self.has_names = dict(self.frame.schema), layout.header is not None
        self.notes = [f"Read {self.label}; --sheet overrides this."] * (len(sheets) > 1) + layout.notes + tidy.notes

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        height = block_rows(self.frame.width)
        for start in range(0, self.frame.height, height):
            yield Block(self.frame.slice(start, height), min(1.0, (start + height) / self.frame.height))


@contextmanager
def _explained(file: Input) -> Iterator[None]:
    try:
        yield
    except (TableBayesError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a Rust panic is no Exception
        raise TableBayesError(
            f"cannot open {file.label} as a workbook: it is damaged, has a password, or is an archive; "
            "save it again from the spreadsheet, or unpack it"
        ) from error


def _named(sheet: str | int, names: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    found = find_name(str(sheet), names) or by_number.get(str(sheet))
    if found is None:
        raise not_found("sheet", sheet, names)
    return str(found)


def _cells(book: Any, name: str, dtype: str) -> pl.DataFrame:
    """With the empty rows at the top, so that a row's position tells its number."""
    frame: pl.DataFrame = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
    return frame


def _choose(
    book: Any, sheets: Sequence[str], file: Input, options: ReadOptions, expected: Sequence[str]
) -> tuple[str, pl.DataFrame, Layout]:
    """The first sheet whose header has the expected names. Failing that, the nearest, and then the largest."""
    found: list[tuple[tuple[int, ...], str, pl.DataFrame, Layout | TableBayesError]] = []
    for name in sheets:
        texts = _cells(book, name, "string")
        head = texts.head(HEAD_ROWS + (options.header or 0)).iter_rows()
        rows = [HeadRow(line, [(cell or "").strip() for cell in cells]) for line, cells in enumerate(head, 1)]
        layout: Layout | TableBayesError
        try:
            layout = find_layout(rows, expected, options.header, f'sheet "{name}" of {file.label}')
        except TableBayesError as error:
            # It matters only if this sheet is the one.
            layout, named, is_table = error, max((matches(row.cells, expected) for row in rows), default=0), False
        else:
            named = matches(list(layout.columns), expected)
            # A sheet that describes the columns has their names too, but down its side.
            above = [row for row in rows[: layout.start - 1] if row.filled >= len(layout.columns)]
            is_table = texts.height > layout.start and not above and (len(layout.columns) > 1 or len(sheets) == 1)
            if is_table and named == len(set(map(fold, expected))):
                return name, texts, layout
        found.append(((named, is_table, texts.height * texts.width), name, texts, layout))
        found = [max(found, key=lambda candidate: candidate[0])]
    if not found:
        raise TableBayesError(f"{file.label} has no sheets; give a workbook with data")
    _, name, texts, layout = found[0]
    if isinstance(layout, TableBayesError):
        raise layout
    return name, texts, layout


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds a number to 9 decimals, and gives each date a time."""
    floats = numbers.to_numpy()
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers) | (texts.str.len_bytes() > 16)
    rows = np.flatnonzero(is_rounded.fill_null(False).to_numpy() & np.isfinite(floats) & (floats != np.floor(floats)))
    rows = rows[texts.gather(rows).cast(pl.Float64, strict=False).is_not_null().to_numpy()]
    if len(rows):
        texts = texts.clone().scatter(rows, [text_of(number) for number in floats[rows].tolist()])
    return texts.str.replace(MIDNIGHT, "$1")
