"""Parsing lines of CSV into columns of text.

Polars is fast, but pads short rows and misreads stray quotes, without a word. So it gets only blocks that are
shown to be regular. Python's `csv` reads the others, and knows the line of each fault.
"""

import csv
import io
import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.errors import TableBayesError, counted
from tablebayes.io.files.dialect import ALIGNED, CsvDialect
from tablebayes.io.files.layout import Layout
from tablebayes.io.files.tidy import FAULT, LINE
from tablebayes.io.options import ReadOptions

NEWLINE = ord("\n")
ROW_SHARE = 0.7  # of the lines in a quoted cell that look like rows, past which they are taken to be rows
MOST_PADDING = 10_000_000  # fields that the short rows of a block may lack in all, as each takes room
NEAR_LINES = 100  # from the end of a block, in which a line that ends outside quotes is sought


@dataclass
class Records:
    """One pass over a file. Its frames have the columns LINE and, where a row is bad, FAULT."""

    label: str
    dialect: CsvDialect
    layout: Layout
    options: ReadOptions
    line: int  # the next to be parsed
    joined_line: int | None = None  # of the first record that may be several, joined by stray quotes

    def parse(self, text: str) -> tuple[pl.DataFrame, str]:
        """Return the whole records in `text`, and the start of one that it leaves open."""
        data = text.encode()
        end = self._last_unquoted_line_end(data)
        lines = int(np.count_nonzero(np.frombuffer(data, np.uint8, end) == NEWLINE))
        if (
            0 < lines * self.layout.width <= end + MOST_PADDING
            and (frame := self._parse_with_polars(data[:end])) is not None
        ):
            starts = self._row_starts(frame) if lines > frame.height else np.arange(frame.height)
            if starts is not None:
                frame = frame.hstack([pl.Series(LINE, self.line + starts)])
                self.line += lines
                return frame, data[end:].decode()
        return self.parse_slowly(text)

    def unclosed_quote(self, line: int) -> TableBayesError:
        return TableBayesError(
            f"a quote opens in the row at line {line:,} of {self.label} and is not closed; "
            "close or remove it, or give --quote none if quotes are ordinary characters"
        )

    def parse_slowly(self, text: str) -> tuple[pl.DataFrame, str]:
        """Do as `parse` does, with Python's `csv`."""
        # One more line shows whether the last record is closed: if not, it is swallowed.
        reader, total = self.dialect.reader(text, after=["\n"]), text.count("\n")
        width, least = self.layout.width, self.layout.least_width
        lines: list[str] = []
        rows: list[list[str]] = []
        starts, faults, done = [], {}, 0
        for cells in reader:
            if reader.line_num > total:
                break
            first, done = done, reader.line_num
            if done - first > 1:
                lines = lines or list(io.StringIO(text, newline="\n"))
                self._check_quotes("".join(lines[first:done]), self.line + first)
                joined = list(filter(self._may_join_rows, cells))
                self.joined_line = self.joined_line or (self.line + first if joined else None)
                if any(map(self._holds_rows, joined)):
                    raise TableBayesError(
                        f"a quote in line {self.line + first:,} of {self.label} takes in the rows up to line "
                        f"{self.line + done - 1:,}; remove it, give --quote none, or if that is one cell, name the "
                        "quote with --quote"
                    )
            if width > 1 and len(cells) <= 1 and not "".join(cells).strip(" \t\x1a"):
                continue
            if stray := [at + 1 for at in self.layout.margins if at < len(cells) and cells[at].strip()]:
                faults[len(rows)] = f"has a value in field {stray[0]:,}, which has no name in a header"
            elif len(cells) != width and (
                (len(cells) < least and width > 1 and any(cells)) or "".join(cells[width:]).strip()
            ):
                faults[len(rows)] = f"has {counted(len(cells), 'field')} where the table has {width:,}"
            if len(rows) * width > len(text) + MOST_PADDING:
                raise TableBayesError(
                    f"most rows from line {self.line:,} of {self.label} lack most of the header's {width:,} fields; "
                    "check the header and the separator"
                )
            rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            starts.append(self.line + first)
        self.line += done
        columns = list(zip(*rows, strict=True)) or [()] * width
        texts = {name: [cell or None for cell in columns[at]] for name, at in self.layout.columns.items()}
        texts |= {FAULT: [faults.get(row) for row in range(len(rows))]} if faults else {}
        frame = pl.DataFrame(texts, dict.fromkeys(texts, pl.String)).hstack([pl.Series(LINE, starts, pl.Int64)])
        return frame, text.split("\n", done)[-1] if done < total else ""

    def _row_starts(self, frame: pl.DataFrame) -> NDArray[np.int64] | None:
        """Count the lines before each row, where cells hold line breaks. Return None if one may join two rows."""
        lines = np.ones(frame.height, np.int64)
        for column in (column.alias("") for column in frame):
            breaks = column.str.count_matches("\n", literal=True).fill_null(0)
            if any(map(self._may_join_rows, column.filter(breaks > 0))):
                return None
            lines += breaks.to_numpy()
        return np.cumsum(lines) - lines

    def _check_quotes(self, record: str, line: int) -> None:
        """Refuse a record whose quote was left open: the one that seems to close it has text right after it."""
        ends = f"{re.escape(self.dialect.separator)}\n"
        try:
            list(self.dialect.reader(re.sub(f"(?<={self.dialect.quote}) +(?=[{ends}])", "", record), strict=True))
        except csv.Error as error:
            raise self.unclosed_quote(line) from error

    def _may_join_rows(self, cell: str) -> bool:
        """Say whether a cell's first and last lines make up one row, as they do between two stray quotes."""
        ends = cell.partition("\n")[0] + cell.rpartition("\n")[2]
        is_whole = ends.count(self.dialect.separator) == self.layout.width - 1 > 0
        return is_whole and "\n" in cell and self.options.quote is None

    def _holds_rows(self, cell: str) -> bool:
        """Say whether a cell's inner lines are rows, or its quotes were whole fields, as ditto marks are."""
        separator, gaps = self.dialect.separator, self.layout.width - 1
        if {cell[0], cell[-1]} <= {separator, "\n"}:
            return True
        inner = [line.removesuffix(separator) if gaps == 1 else line for line in cell.split("\n")[1:-1] if line.strip()]
        # Prose has a space after every comma.
        rows = sum(line.count(separator) == gaps > line.count(f"{separator} ") for line in inner)
        return rows > ROW_SHARE * len(inner)

    def _last_unquoted_line_end(self, data: bytes) -> int:
        """Return the end of the last line that is outside quotes, if there is one near the end."""
        quote, end = (self.dialect.quote or "").encode(), len(data)
        if not quote or quote not in data:
            return end
        quotes = int(np.count_nonzero(np.frombuffer(data, np.uint8) == quote[0]))
        for _ in range(NEAR_LINES):
            if quotes % 2 == 0:
                return end
            start = data.rfind(b"\n", 0, end - 1) + 1
            quotes, end = quotes - data.count(quote, start, end), start
        return 0

    def _parse_with_polars(self, data: bytes) -> pl.DataFrame | None:
        """Parse whole lines with Polars. Return None if they are not regular enough to trust it."""
        separator, quote = self.dialect
        width = self.layout.width
        if separator in ALIGNED or not separator.isascii():
            return None
        if width > 1 and data.endswith(b"\n\n"):
            data = data.rstrip(b"\n") + b"\n"
        codes = np.frombuffer(data, np.uint8)
        is_quote = codes == ord(quote) if quote and quote.encode() in data else None
        if is_quote is not None and not _are_around_fields(codes, np.flatnonzero(is_quote), ord(separator)):
            return None
        names = [f"_{position}" for position in range(width)]
        try:
            # With a header, no data is taken for a byte order mark or for the signature of a compressed file.
            frame = pl.read_csv(
                f"{separator.join(names)}\n".encode() + data,
                separator=separator,
                quote_char=None if is_quote is None else quote,
                infer_schema=False,
                null_values=None if is_quote is None else "",
            )
        except pl.exceptions.PolarsError:
            return None
        if frame.width != width or any(frame[names[at]].null_count() < frame.height for at in self.layout.margins):
            return None
        if frame[names[-1]].null_count():  # only then can a row be short
            is_separator = codes == ord(separator)
            if is_quote is not None:
                is_separator &= ~np.logical_xor.accumulate(is_quote)
            if np.count_nonzero(is_separator) != frame.height * (width - 1):
                return None
        return pl.DataFrame([frame[names[at]].alias(name) for name, at in self.layout.columns.items()])


def _are_around_fields(codes: NDArray[np.uint8], quotes: NDArray[np.intp], separator: int) -> bool:
    """Say whether each quote opens a field, closes one, or is doubled. The bytes end in a line break."""
    allowed = np.zeros(256, bool)
    allowed[[separator, NEWLINE, codes[quotes[0]]]] = True
    return bool(allowed[codes[quotes[::2] - 1]].all() and allowed[codes[quotes[1::2] + 1]].all())
