"""Weka's ARFF, dense or sparse. Its quoting is no CSV dialect: either quote will do, and a backslash escapes."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from tablebayes.base.errors import TableBayesError, counted
from tablebayes.io.files.input import Input, encoding_of
from tablebayes.io.files.lines import LineReader
from tablebayes.io.options import ReadOptions
from tablebayes.io.schema import TextStyle
from tablebayes.io.table import Block, Table, block_rows

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
FIELD = re.compile(rf"""\s*+({QUOTED}|(?!['"])[^,%]*+)\s*+(,|%.*|$)""")
ENTRY = re.compile(rf"""\s*+([0-9]{{1,9}})\s++({QUOTED}|(?!['"])[^,]*+)\s*+(?:,|$)""")
ATTRIBUTE = re.compile(rf"@attribute\s++({QUOTED}|[^\s{{]++)\s*+(\{{.*\}}|[a-z]+)", re.IGNORECASE)
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Arff(Table):
    def __init__(self, file: Input, options: ReadOptions) -> None:
        self.file, self.options, self.label = file, options, file.label
        self._guesses: list[str] = []
        self.encoding = encoding_of(file, options.encoding, self._guesses)
        self.notes = self._guesses
        self.nominal: dict[str, list[str | None]] = {}
        self.dtypes = {}
        for self.data_line, line in LineReader(file, self.encoding, False).lines():  # noqa: B020
            if line.lower().startswith("@data") and self.dtypes:
                break
            if not line.lower().startswith(("%", "@relation")):
                self._declare(line)
        else:
            raise TableBayesError(f"{self.label} has no @attribute lines followed by @data; give a whole ARFF file")
        self.categorical = frozenset(self.nominal)
        declared = frozenset(value for values in self.nominal.values() for value in values if value)
        self.style = TextStyle(is_untyped=True, declared=declared)

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        reader = LineReader(self.file, self.encoding, self.options.skip_bad_rows)
        lines = ((number, line) for number, line in reader.lines() if number > self.data_line and line[0] != "%")
        rows = reader.parsed(lines, self._row)
        while some := list(islice(rows, block_rows(len(self.dtypes)))):
            yield Block(pl.DataFrame(some, self.dtypes, orient="row"), reader.share)
        self.notes = self._guesses + reader.notes

    def _declare(self, line: str) -> None:
        where = f"line {self.data_line:,} of {self.label}"
        found = ATTRIBUTE.match(line)
        if not found or found[2].lower() == "relational":
            raise TableBayesError(f"{where} is no @attribute of numbers, dates, text or listed values; correct it")
        name = _value(found[1]) or "?"
        if name in self.dtypes:
            raise TableBayesError(f'more than one column of {self.label} is named "{name}"; rename them')
        self.dtypes[name] = pl.String()
        if found[2].startswith("{"):
            try:
                self.nominal[name] = fields(found[2][1:-1])
            except ValueError as error:
                raise TableBayesError(f"{where} {error}; correct it") from None

    def _row(self, line: str) -> list[str | None]:
        if line.startswith("{"):
            return self._sparse_row(line)
        cells = fields(line)
        if len(cells) == len(self.dtypes) + 1 and cells[-1] is None:
            cells.pop()
        if len(cells) != len(self.dtypes):
            raise ValueError(f"has {counted(len(cells), 'field')} where the table has {len(self.dtypes):,}")
        return cells

    def _sparse_row(self, line: str) -> list[str | None]:
        """What a sparse row leaves out is 0, or the first listed value."""
        cells = [self.nominal.get(name, ["0"])[0] for name in self.dtypes]
        entries, at = line[1:-1].strip(), 0
        while at < len(entries) or not line.endswith("}"):
            found = ENTRY.match(entries, at)
            if not found or int(found[1]) >= len(cells):
                raise ValueError("is not a list of positions and values")
            cells[int(found[1])], at = _value(found[2]), found.end()
        return cells


def fields(line: str) -> list[str | None]:
    cells, at = [], 0
    while found := FIELD.match(line, at):
        cells.append(_value(found[1]))
        if found[2] != ",":
            return cells
        at = found.end()
    raise ValueError("has a quote that is not closed where its field ends")


def _value(text: str) -> str | None:
    if text.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), text[1:-1])
    return None if text.strip() in ("", "?") else text.strip()
