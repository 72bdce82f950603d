"""Taking out the rows of a file that are no records, and saying which lines they were.

A row that holds a value goes only on proof: it repeats the header, sums the columns, or is a remark below the table.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, counted
from tablebayes.io.files.layout import Layout
from tablebayes.io.numbers import number_readings
from tablebayes.io.pool import trimmed
from tablebayes.io.table import Block

# A parser adds these columns: the line that a row starts at, and if it found any bad row, what is wrong with each.
LINE, FAULT = "\0line", "\0fault"
LINES_NAMED = 5  # in a note
TAIL_ROWS = 50  # the most that a footer takes
ROUNDING = 1e-3  # by which a total may differ from the sum of the rounded numbers above it
TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum|summe|gesamt|totale|totaal|合计|总计|合計|итого)[ :]*", re.IGNORECASE)
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]?$)|\([0-9]+ rows?\)$")  # but not #N/A
REMARK = re.compile(r"[^:]{1,40}(?::\s|:$|\uff1a)|\*")  # as in "Source: ledger"


class RowLog:
    """The rows that one pass leaves out."""

    def __init__(self, label: str, skips_bad_rows: bool, keeps_places: bool, unit: str = "line") -> None:
        self.label, self.skips_bad_rows, self.keeps_places, self.unit = label, skips_bad_rows, keeps_places, unit
        self._rows: Counter[str] = Counter()
        self._lines: dict[str, list[int]] = defaultdict(list)

    def add(self, what: str, lines: Sequence[int]) -> None:
        self._rows[what] += len(lines)
        self._lines[what] = [*self._lines[what], *lines[:LINES_NAMED]][:LINES_NAMED]

    def add_bad(self, line: int, fault: str) -> None:
        """Count a bad row, or refuse it. `fault` ends a sentence that begins "line 7 of the file"."""
        if not self.skips_bad_rows:
            raise TableBayesError(f"{self.unit} {line:,} of {self.label} {fault}; correct it, or give --skip-bad-rows")
        self.add("bad row", [line])

    @property
    def notes(self) -> list[str]:
        notes = []
        for what, rows in (+self._rows).items():
            lines = ", ".join(map(str, self._lines[what])) + (" and more" if rows > LINES_NAMED else "")
            done = "Gave no prediction for" if what == "bad row" and self.keeps_places else "Skipped"
            notes.append(f"{done} {counted(rows, what)} of {self.label}, at {self.unit}{'s' * (rows > 1)} {lines}.")
        return notes


def tidied(read: Callable[[], Iterable[Block]], layout: Layout, log: RowLog) -> Iterator[Block]:
    """Yield the records among the rows that `read` gives. It is called again only to check a row of totals."""
    log.add("leading row", layout.lines_above)
    held = None  # a block whose last rows may be a footer, until it is known whether it is the last
    for frame, share, _ in read():
        if layout.lines_below and frame.height and frame[LINE][0] <= layout.lines_below[-1]:
            frame = _without(frame, frame[LINE].is_in(layout.lines_below), "extra header row", log)
        frame = _without_headers(frame, layout, log)
        if held and frame.height > TAIL_ROWS:
            yield _without_empty_and_bad(held, layout, log)
        elif held:
            frame = pl.concat([held.frame, frame], how="diagonal")
        held = Block(frame, share)
        if frame.height and not _may_end_in_footer(frame, layout):
            yield _without_empty_and_bad(held, layout, log)
            held = None
    if held:
        frame = _without_total(_without_remarks(held.frame, layout, log), read, layout, log)
        yield _without_empty_and_bad(Block(frame, held.share), layout, log)


def _without(frame: pl.DataFrame, is_left_out: pl.Series, what: str, log: RowLog) -> pl.DataFrame:
    log.add(what, frame[LINE].filter(is_left_out).to_list())
    return frame.filter(~is_left_out)


def _cells(frame: pl.DataFrame, name: str) -> pl.Series:
    return frame[name].alias("")  # Polars takes a name such as ^x$ for a pattern


def _filled_cells(row: dict[str, Any], layout: Layout) -> dict[str, str]:
    return {name: text for name in layout.columns if (text := (row[name] or "").strip())}


def _without_empty_and_bad(block: Block, layout: Layout, log: RowLog) -> Block:
    """Take out empty rows and bad rows, and the parser's own columns."""
    frame, bad_rows = block.frame, []
    if not layout.keeps_empty_rows and all(frame[name].null_count() for name in layout.columns):
        is_empty = frame.select(pl.all_horizontal(pl.exclude(LINE).is_null())).to_series()
        frame = _without(frame, is_empty, "empty row", log)
    if FAULT in frame:
        is_bad = frame[FAULT].is_not_null()
        for line, fault in frame.filter(is_bad).select(LINE, FAULT).rows():
            log.add_bad(line, fault)
        if log.keeps_places:
            frame, bad_rows = frame.select(pl.when(~is_bad).then(pl.all()).name.keep()), is_bad.arg_true().to_list()
        else:
            frame = frame.filter(~is_bad)
    return Block(pl.DataFrame([frame[name] for name in layout.columns]), block.share, bad_rows)


def _without_headers(frame: pl.DataFrame, layout: Layout, log: RowLog) -> pl.DataFrame:
    """Take out repeats of the header, which files that were joined end to end have."""
    header = layout.header
    names = {name: header.at(at) for name, at in layout.columns.items() if header and header.at(at)}
    if len(names) < 2 or not (frame[last := list(names)[-1]] == names[last]).any():
        return frame
    alike = (_cells(frame, name).str.strip_chars(" \t\ufeff").eq_missing(cell) for name, cell in names.items())
    return _without(frame, pl.select(pl.all_horizontal(alike)).to_series(), "repeated header", log)


def _may_end_in_footer(frame: pl.DataFrame, layout: Layout) -> bool:
    row = frame.row(-1, named=True)
    first, *others = _filled_cells(row, layout).values() or [""]
    return len(layout.columns) > 1 and bool(
        not others or row.get(FAULT) or TOTAL.fullmatch(first) or COMMENT.match(first)
    )


def _without_remarks(frame: pl.DataFrame, layout: Layout, log: RowLog) -> pl.DataFrame:
    """Take out a footer: comments, or lines of prose in the first column that stand apart from the table."""
    rows = frame.tail(TAIL_ROWS).to_dicts()
    name = next(iter(layout.columns))
    texts = [(row[name] or "").strip() for row in rows]
    is_whole = [not row.get(FAULT) and len(_filled_cells(row, layout)) == len(layout.columns) for row in rows]
    is_comment = [bool(COMMENT.match(text)) and not whole for text, whole in zip(texts, is_whole, strict=True)]
    end = len(rows)  # of the rows that are surely records
    while end and (
        is_comment[end - 1] or rows[end - 1].get(FAULT) or _filled_cells(rows[end - 1], layout).keys() <= {name}
    ):
        end -= 1
    if not end or any(map(COMMENT.match, texts[:end])):  # then the records themselves look like this
        return frame
    has_spaces = any(" " in text for text in texts[:end])
    start = len(rows)
    for at in reversed(range(end, len(rows))):
        if texts[at] and not (is_comment[at] or REMARK.match(texts[at]) or (" " in texts[at] and not has_spaces)):
            break
        is_apart = at > 0 and (rows[at][LINE] > rows[at - 1][LINE] + 1 or not _filled_cells(rows[at - 1], layout))
        if texts[at] and (is_comment[at] or is_apart):
            start = at
    while start < len(rows) and start and not _filled_cells(rows[start - 1], layout):
        start -= 1
    log.add("footer row", [row[LINE] for row in rows[start:]])
    return frame.head(frame.height - len(rows) + start)


def _without_total(
    frame: pl.DataFrame, read: Callable[[], Iterable[Block]], layout: Layout, log: RowLog
) -> pl.DataFrame:
    """Take out a last row that has a word like Total, and then numbers of which at least half sum their columns."""
    row = next((row for row in reversed(frame.tail(TAIL_ROWS).to_dicts()) if _filled_cells(row, layout)), None)
    if row is None or len(cells := _filled_cells(row, layout)) < 2:
        return frame
    word, *names = cells
    if not TOTAL.fullmatch(cells[word]) or not all(re.search("[0-9]", cells[name]) for name in names):
        return frame
    sums = largest = np.zeros((len(names), 2))  # by column, and by decimal mark
    for block in read():
        above = block.frame.filter(block.frame[LINE] < row[LINE])
        numbers = np.array([_numbers(_cells(above, name)) for name in names])
        sums = sums + np.nansum(numbers, axis=2)
        largest = np.maximum(largest, np.nanmax(np.abs(numbers), axis=2, initial=0))
    totals = _numbers(pl.Series([cells[name] for name in names])).T
    is_sum = np.isclose(totals, sums, ROUNDING) & (np.abs(sums) != largest)  # one value alone proves nothing
    if not is_sum.any() or 2 * is_sum.any(axis=1).sum() < largest.any(axis=1).sum():
        return frame
    return _without(frame, frame[LINE] == row[LINE], "row of totals", log)


def _numbers(texts: pl.Series) -> Floats:
    """Read texts with each of the two decimal marks."""
    readings = number_readings(trimmed(texts), None, points_are_plain=False)
    return np.array([readings.values(), readings.values(prefer_second=True)])
