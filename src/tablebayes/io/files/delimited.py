"""CSV, TSV and their kin."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property

import polars as pl

from tablebayes.io.files.dialect import ALIGNED, NO_SEPARATOR, SEPARATORS, find_dialect
from tablebayes.io.files.input import LONGEST_LINE, InputFile
from tablebayes.io.files.layout import HeadRow, find_layout
from tablebayes.io.files.records import Records
from tablebayes.io.files.tidy import RowLog, tidied
from tablebayes.io.formulas import restored
from tablebayes.io.options import ReadOptions
from tablebayes.io.schema import TextStyle
from tablebayes.io.table import Block, Expected, Table

DEFUSED = re.compile(r"'\s*+[=@+-]")
QUOTED_STARTS = re.compile(r'".*+\n"')  # of the first two lines, as R quotes names and row names
COMMA_NUMBER = re.compile(r"[^a-zA-Z]{0,40}[0-9],[0-9][^a-zA-Z]{0,40}")


class Delimited(Table):
    def __init__(self, file: InputFile, options: ReadOptions, expected: Expected) -> None:
        self.file, self.options, self.label = file, options, file.label
        self.keeps_places = expected.keeps_places
        self.encoding, guesses = file.encoding(options.encoding)
        self._head = head = next(file.texts(self.encoding), ("", 0))[0]
        self.dialect, rows = find_dialect(head, expected, options)
        separator = self.dialect.separator
        may_be_from_r = separator in ("\t", *ALIGNED) or bool(QUOTED_STARTS.match(head))
        self.layout = find_layout(list(map(_restored, rows)), expected, options.header, self.label, may_be_from_r)
        if options.separator is None and separator not in (",", NO_SEPARATOR):
            name = SEPARATORS.get(separator, f'"{separator}"')
            guesses.append(f"Read {self.label} as separated by {name}; --separator overrides this.")
        if options.quote is None and self.dialect.quote == "'":
            guesses.append(f"Read {self.label} as quoted by apostrophes; --quote overrides this.")
        self.guesses = guesses + self.layout.notes
        self.dtypes = dict.fromkeys(self.layout.columns, pl.String())
        self.has_names = self.layout.header is not None
        body = (cell for row in rows if row.line >= self.layout.start for cell in row.cells)
        has_commas = any("," in cell and COMMA_NUMBER.fullmatch(cell) for cell in body)
        self.style = TextStyle(True, points_are_plain=separator == "," and not has_commas, separator=separator)

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        log = RowLog(self.label, self.options.skip_bad_rows, self.keeps_places)
        yield from tidied(self._parsed, self.layout, log)
        self.skipped = log.notes
        if line := self._joined_line:
            self.skipped += [
                f"Read the quoted lines from line {line:,} of {self.label} as one cell; --quote none overrides this."
            ]

    @cached_property
    def _first(self) -> tuple[pl.DataFrame, str, Records]:
        """The first block, its unfinished record and the parser's state. Scoring looks at it before its one pass."""
        records = Records(self.label, self.dialect, self.layout, self.options, self.layout.start)
        return *records.parse(self._below_header(self._head, records)), records

    def _parsed(self) -> Iterator[Block]:
        frame, rest, records = self._first
        records = copy(records)
        for number, (text, share) in enumerate(self.file.texts(self.encoding)):
            if number:
                frame, rest = records.parse(text := rest + text)
            if len(rest) > LONGEST_LINE:
                raise records.unclosed_quote(records.line)
            yield Block(_with_formulas(frame, text), share)
        if rest:  # what seemed to be an open quote may be a stray one, as in 5" pipe
            frame, unclosed = records.parse_slowly(rest)
            if unclosed:
                raise records.unclosed_quote(records.line)
            yield Block(_with_formulas(frame, rest), 1.0)
        self._joined_line = records.joined_line

    def _below_header(self, text: str, records: Records) -> str:
        text = text.split("\n", self.layout.start - 1)[-1]
        if self.layout.header is None:
            return text
        line_end = text.find("\n") + 1
        lines = 1
        if self.dialect.quote and self.dialect.quote in text[:line_end]:  # a name may hold line breaks
            reader = self.dialect.reader(text, after=["\n"])
            next(reader)
            if (lines := reader.line_num) > text.count("\n"):
                raise records.unclosed_quote(self.layout.start)
        records.line += lines
        return text.split("\n", lines)[-1]


def _with_formulas(frame: pl.DataFrame, text: str) -> pl.DataFrame:
    """Take off the apostrophes before formulas. One search of the text spares most files a search of every column."""
    if "'" not in text or not DEFUSED.search(text):
        return frame
    return pl.DataFrame({c.name: restored(c.alias("")) if c.dtype == pl.String else c for c in frame})


def _restored(row: HeadRow) -> HeadRow:
    if not any(cell.startswith("'") for cell in row.cells):
        return row
    return row._replace(cells=restored(pl.Series(row.cells, dtype=pl.String)).to_list())
