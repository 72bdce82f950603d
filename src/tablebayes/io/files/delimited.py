"""CSV, TSV and their kin."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from tablebayes.base.errors import counted
from tablebayes.io.files.dialect import NO_SEPARATOR, SEPARATORS, find_dialect
from tablebayes.io.files.input import LONGEST_LINE, Input, encoding_of
from tablebayes.io.files.layout import HeadRow, find_layout
from tablebayes.io.files.records import Records
from tablebayes.io.files.tidy import Tidier
from tablebayes.io.formulas import restored
from tablebayes.io.options import ReadOptions
from tablebayes.io.schema import TextStyle
from tablebayes.io.table import Block, Table

DEFUSED = re.compile(r"'\s*[=@+-]")
COMMA_NUMBER = re.compile(r"[^a-zA-Z]*[0-9],[0-9][^a-zA-Z]*")


class Delimited(Table):
    def __init__(self, file: Input, options: ReadOptions, expected: Sequence[str]) -> None:
        self.file, self.options, self.label = file, options, file.label
        guesses: list[str] = []
        self.encoding = encoding_of(file, options.encoding, guesses)
        head, _ = next(file.texts(self.encoding), ("", 0))
        self.dialect, rows = find_dialect(head, expected, options)
        self.layout = find_layout([_restored(row) for row in rows], expected, options.header, self.label)
        separator = self.dialect.separator
        if options.separator is None and separator not in (",", NO_SEPARATOR):
            name = SEPARATORS.get(separator, f'"{separator}"')
            guesses.append(f"Read {self.label} as separated by {name}; --separator overrides this.")
        if options.quote is None and self.dialect.quote == "'":
            guesses.append(f"Read {self.label} as quoted by apostrophes; --quote overrides this.")
        self.notes = self._guesses = guesses + self.layout.notes
        self.dtypes = dict.fromkeys(self.layout.columns, pl.String())
        self.has_names = self.layout.header is not None
        body = (cell for row in rows if row.line >= self.layout.start for cell in row.cells)
        has_commas = any("," in cell and COMMA_NUMBER.fullmatch(cell) for cell in body)
        is_csv = separator == ","
        self.style = TextStyle(True, points_are_plain=is_csv and not has_commas, commas_are_thousands=is_csv)

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        records = Records(self.label, self.dialect, self.layout, self.options, self.layout.start)
        tidy = Tidier(self.layout, self.label)
        yield from tidy.tidied(self._parsed(records))
        self.notes = self._guesses + tidy.notes
        if line := records.joined_line:
            where = f"from line {line:,} of {self.label}"
            self.notes += [f"Read the quoted lines {where} as one cell; --quote none overrides this."]
        if records.bad_rows:
            lines = ", ".join(map(str, records.bad_lines)) + ("..." if records.bad_rows > 5 else "")
            rows = counted(records.bad_rows, "row")
            self.notes += [f"Skipped {rows} of {self.label} with the wrong number of fields, at line {lines}."]

    def _parsed(self, records: Records) -> Iterator[Block]:
        rest: str | None = None
        for text, share in self.file.texts(self.encoding):
            text = self._below_header(text, records) if rest is None else rest + text
            frame, rest = records.parse(text)
            if len(rest) > LONGEST_LINE:
                raise records.unclosed_quote(records.line)
            yield Block(_with_formulas(frame, text), share)
        if rest:  # what seemed to be an open quote may be a stray one, as in 5" pipe
            frame, unclosed = records.carefully(rest)
            if unclosed:
                raise records.unclosed_quote(records.line)
            yield Block(_with_formulas(frame, rest), 1.0)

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
    """One search of the text spares most files a search of every column."""
    return pl.DataFrame([restored(column) for column in frame]) if "'" in text and DEFUSED.search(text) else frame


def _restored(row: HeadRow) -> HeadRow:
    if not any(cell.startswith("'") for cell in row.cells):
        return row
    return row._replace(cells=restored(pl.Series(row.cells, dtype=pl.String)).to_list())
