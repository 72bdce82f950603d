"""A sheet of a workbook: xlsx, xls, xlsb or ods. These formats cannot be streamed, so the sheet is held in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tablebayes.base.errors import TableBayesError, not_found
from tablebayes.base.folding import find_name
from tablebayes.base.kinds import text_of
from tablebayes.io.files.input import InputFile
from tablebayes.io.files.layout import HEAD_ROWS, HeadRow, Layout, find_layout
from tablebayes.io.files.tidy import LINE, RowLog, tidied
from tablebayes.io.files.xlsx import Merged, scan_sheet
from tablebayes.io.numbers import with_commas
from tablebayes.io.options import ReadOptions
from tablebayes.io.schema import TextStyle
from tablebayes.io.table import Block, Expected, Table, block_rows

MOMENT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:.]+$"  # how fastexcel writes any date or time
MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"
DAY_ZERO, LEAP_DAY = datetime(1899, 12, 31), datetime(1900, 3, 1)  # spreadsheets count a 29 February 1900
MAC_DAY_ZERO = datetime(1904, 1, 1)
ROUNDED_LENGTH = 16  # characters, past which a number's text may have lost digits


class CandidateSheet(NamedTuple):
    """A sheet that may hold the table."""

    name: str
    rank: tuple[int, ...]  # by its expected names, whether it is a table, whether it is visible, and its size
    layout: Layout | TableBayesError  # an error matters only if this sheet is the one
    texts: pl.DataFrame = pl.DataFrame()
    merged: Sequence[Merged] = ()  # with columns as positions in `texts`


class Worksheet(Table):
    """A sheet as a table. Cells come as text, since one column may mix numbers, dates and words."""

    style = TextStyle(is_untyped=True)

    def __init__(self, file: InputFile, options: ReadOptions, expected: Expected) -> None:
        import fastexcel

        with _explained(file):
            book = fastexcel.read_excel(data := file.content())
            sheets = book.sheet_names if options.sheet is None else [_find_sheet(options.sheet, book.sheet_names)]
            name, _, layout, texts, merged = _choose_sheet(book, data, sheets, file.label, options, expected)
            if isinstance(layout, TableBayesError):
                raise layout
            numbers = _load(book, name, "float").to_polars()
            # Text that looks like a number is read as a float too, but not as a boolean.
            typed = _load(book, name, "boolean").to_polars() if options.decimal == "," else None
        self.label = f'sheet "{name}" of {file.label}'
        # A column without a name may have its first cell far down.
        late = {f"column_{at + 1}": at for at in layout.blanks if texts[:, at].null_count() < texts.height / 2}
        layout = layout._replace(columns=layout.columns | late)
        above = layout.start - (layout.header is None)

        def column(at: int) -> pl.Series:
            cells = _with_times(_with_all_digits(texts[above:, at], numbers[above:, at]))
            cells = cells if typed is None else cells.zip_with(typed[above:, at].is_null(), with_commas(cells))
            return _filled_down(cells, [cell for cell in merged if cell.column == at], above)

        columns = {own: column(at) for own, at in layout.columns.items()}
        rows = Block(pl.DataFrame(columns | {LINE: pl.Series(np.arange(above, texts.height) + 1)}))
        log = RowLog(self.label, options.skip_bad_rows, expected.keeps_places, "row")
        self.frame = pl.concat(block.frame for block in tidied(lambda: [rows], layout, log))
        self.dtypes, self.has_names, self.skipped = dict(self.frame.schema), layout.header is not None, log.notes
        self.guesses = [f"Read {self.label}; --sheet overrides this."] * (len(sheets) > 1) + layout.notes

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        height = block_rows(self.frame.width)
        for start in range(0, self.frame.height, height):
            yield Block(self.frame.slice(start, height), min(1.0, (start + height) / self.frame.height))


@contextmanager
def _explained(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (TableBayesError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a Rust panic is no Exception
        raise TableBayesError(
            f"cannot open {file.label} as a workbook: it is damaged or has a password; "
            "save it again from the spreadsheet"
        ) from error


def _find_sheet(sheet: str | int, names: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if not (found := (isinstance(sheet, str) and find_name(sheet, names)) or by_number.get(str(sheet))):
        raise not_found("sheet", sheet, names)
    return found


def _load(book: Any, name: str, dtype: str) -> Any:
    """Load a sheet with the empty rows at its top, so that a row's position tells its number."""
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(
    book: Any, data: bytes, sheets: Sequence[str], label: str, options: ReadOptions, expected: Expected
) -> CandidateSheet:
    """Pick the first visible sheet whose header has the expected names, or else the best by its rank."""
    best = None
    for name in sheets:
        candidate = _candidate(book, data, name, f'sheet "{name}" of {label}', options, expected)
        if candidate.rank[:3] == (len(expected.folded), True, True):
            return candidate
        best = candidate if best is None or candidate.rank > best.rank else best
    if best is None:
        raise TableBayesError(f"{label} has no sheets; give a workbook with data")
    return best


def _candidate(
    book: Any, data: bytes, name: str, label: str, options: ReadOptions, expected: Expected
) -> CandidateSheet:
    try:
        merged = scan_sheet(data, name, label)
    except TableBayesError as error:  # it may well be the one, so only a sheet that plainly is comes before it
        return CandidateSheet(name, (len(expected.folded), True, False, 1), error)
    sheet = _load(book, name, "string")
    texts, is_visible = sheet.to_polars(), sheet.visible == "visible"
    head = texts.head(HEAD_ROWS + (options.header or 0)).iter_rows()
    rows = [HeadRow(line, [(cell or "").strip() for cell in cells]) for line, cells in enumerate(head, 1)]
    try:
        layout = find_layout(rows, expected, options.header, label)
    except TableBayesError as error:
        named = max((expected.count_in(row.cells) for row in rows), default=0)
        return CandidateSheet(name, (named, False, is_visible, texts.height * texts.width), error)
    # A sheet that describes the columns has their names too, but down its side.
    above = [row for row in rows[: layout.start - 1] if row.filled >= len(layout.columns)]
    is_table = texts.height > layout.start and not above and (len(layout.columns) > 1 or len(book.sheet_names) == 1)
    left = sheet.selected_columns[0].absolute_index
    rank = expected.count_in(layout.columns), is_table, is_visible, texts.height * texts.width
    return CandidateSheet(name, rank, layout, texts, [cell._replace(column=cell.column - left) for cell in merged])


def _with_all_digits(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Restore the digits of numbers, which fastexcel rounds to 9 decimals as text."""
    floats = numbers.to_numpy()
    if not (is_fraction := np.isfinite(floats) & (floats != np.floor(floats))).any():
        return texts
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers) | (texts.str.len_bytes() > ROUNDED_LENGTH)
    rows = np.flatnonzero(is_rounded.fill_null(False).to_numpy() & is_fraction)
    rows = rows[texts.gather(rows).cast(pl.Float64, strict=False).is_not_null().to_numpy()]
    return texts.clone().scatter(rows, [text_of(number) for number in floats[rows].tolist()]) if len(rows) else texts


def _with_times(texts: pl.Series) -> pl.Series:
    """Take the time off dates, and the date off times and durations: fastexcel writes all with both."""
    if not texts.str.contains(":", literal=True).any():  # much faster than the pattern
        return texts
    rows = texts.str.contains(MOMENT).fill_null(False).arg_true()
    moments = texts.gather(rows)
    first, last = (int(str(moment or 9999)[:4]) for moment in (moments.min(), moments.max()))  # years
    zero = MAC_DAY_ZERO if first == last == MAC_DAY_ZERO.year else DAY_ZERO
    if zero == DAY_ZERO and (first > LEAP_DAY.year or last >= MAC_DAY_ZERO.year):
        return texts.str.replace(MIDNIGHT, "$1")

    def written(moment: datetime) -> str:
        leap_day = timedelta(zero < LEAP_DAY <= moment)
        minutes, seconds = divmod(round((moment + leap_day - zero).total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"

    return texts.clone().scatter(rows, [written(datetime.fromisoformat(text)) for text in moments])


def _filled_down(cells: pl.Series, merged: Sequence[Merged], above: int) -> pl.Series:
    """Give each row of a merged cell its value. `above` rows of the sheet come before `cells`."""
    origins = np.arange(len(cells))
    for _, first_row, last_row in merged:
        if first_row > above:
            origins[first_row - above : last_row - above] = first_row - above - 1
    return cells.gather(origins) if merged else cells
