"""How a text file separates and quotes its fields.

`csv.Sniffer` is misled by titles and decimal commas, so each likely separator is tried with `csv.reader`.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from tablebayes.io.files.input import LONGEST_LINE
from tablebayes.io.files.layout import HEAD_ROWS, HeadRow
from tablebayes.io.options import ReadOptions
from tablebayes.io.table import Expected

NO_SEPARATOR = "\x1f"  # for a table of one column
# In order of preference: where two fit equally well, commas are more likely to be inside the fields.
SEPARATORS = {
    "\t": "tabs",
    ";": "semicolons",
    "|": "bars",
    ",": "commas",
    "  ": "tabs or runs of spaces",
    " ": "spaces",
}
# For aligned columns: what counts as one separator.
ALIGNED = {"  ": r"[ \t]{2,}|\t", " ": r"[ \t]+"}
LONGEST_ALIGNED = 500_000  # characters in a line. A longer one holds a document, whose words are no columns
ALIGNED_SHARE = 0.8  # of the rows that spaces must split alike, since titles, dates and names have spaces too
# A separator's fit is the share of the rows that it splits alike. These are the fits that others must beat.
UNSPLIT_FIT, ALIGNED_FIT, LEAST_REAL_FIT = 0.2, 0.21, 0.22
TITLE_ROWS = 5  # in which the name of a lone column is sought
LINES_PER_ROW = 10  # that the first rows are allowed, for blank lines and cells with line breaks
TWO_NUMBERS = re.compile(r"[-0-9.]+ [-0-9.]+")
PADDED_WORDS = re.compile(r"\S  ++\S")
DECLARED = re.compile(r'"?sep=(.)"?[\t ,;]*\n', re.IGNORECASE)  # a first line that Excel understands


class CsvDialect(NamedTuple):
    separator: str
    quote: str | None

    def reader(self, text: str, after: Iterable[str] = (), strict: bool = False) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))
        return csv.reader(
            self._lines(text, after),
            delimiter="\t" if self.separator in ALIGNED else self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            # Padding is kept, unless it would hide an opening quote.
            skipinitialspace=self.pads_quotes(text),
            strict=strict,
        )

    def pads_quotes(self, text: str) -> bool:
        if not self.quote or f" {self.quote}" not in text:
            return False
        return bool(re.search(f"(?:^|[\n{re.escape(self.separator)}]) +{self.quote}", text))

    def _lines(self, text: str, after: Iterable[str]) -> Iterator[str]:
        lines = io.StringIO(text, newline="\n")
        if self.separator in ALIGNED:
            quoted = f"(?<!\\S){self.quote}[^{self.quote}]*+{self.quote}" if self.quote else "(?!)"
            gaps = re.compile(f"({quoted})|{ALIGNED[self.separator]}")
            yield from (gaps.sub(lambda found: found[1] or "\t", line.strip()) + "\n" for line in lines)
        else:
            yield from lines
        yield from after


def find_dialect(text: str, expected: Expected, options: ReadOptions) -> tuple[CsvDialect, list[HeadRow]]:
    """Return the dialect, and the first rows as it reads them."""
    height = HEAD_ROWS + (options.header or 0)
    end = 0
    for _ in range(LINES_PER_ROW * height):
        end = text.find("\n", end) + 1 or len(text)
    text = text[:end]
    separator = options.separator
    if declared := DECLARED.match(text):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    quote = None if options.quote == "none" else options.quote or '"'
    candidates = [separator] if separator else _candidate_separators(text)
    tried = {(dialect := CsvDialect(other, quote)): _head_rows(text, dialect, height) for other in candidates}
    dialect = max(tried, key=lambda dialect: _separator_fit(tried[dialect], dialect.separator, expected))
    if dialect.separator == "\t" and not separator and _is_aligned(tried[dialect], "\t\t" in text):
        aligned = [other for other in tried if other.separator in ALIGNED and _has_one_width(tried[other])]
        dialect = max(
            aligned, key=lambda other: _separator_fit(tried[other], other.separator, expected), default=dialect
        )
    if options.quote is None and _is_single_quoted(tried[dialect]):
        dialect = dialect._replace(quote="'")
        return dialect, _head_rows(text, dialect, height)
    return dialect, tried[dialect]


def _candidate_separators(text: str) -> list[str]:
    found = [other for other in SEPARATORS if other in text or (other == "  " and "\t\t" in text)]
    may_be_aligned = max(map(len, text.split("\n"))) <= LONGEST_ALIGNED
    return [NO_SEPARATOR, *(other for other in found if may_be_aligned or other not in ALIGNED)]


def _head_rows(text: str, dialect: CsvDialect, height: int) -> list[HeadRow]:
    reader, line, rows = dialect.reader(text), 1, []
    for cells in islice(filter(None, reader), height):
        line = reader.line_num - sum(cell.count("\n") for cell in cells)
        rows.append(HeadRow(max(line, 1), [cell.strip() for cell in cells]))
    return rows


def _separator_fit(rows: Sequence[HeadRow], separator: str, expected: Expected) -> tuple[int, float]:
    """Return how many expected names a separator sets apart, and what share of the rows it splits alike."""
    rows = [row for row in rows if row.filled]
    if separator == NO_SEPARATOR:
        # A lone name may be a title, unless it is all that is asked for. Any real split wins the tie.
        return max((expected.count_in(row.cells) for row in rows[:TITLE_ROWS]), default=0), UNSPLIT_FIT
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        return -1, 0
    width, alike = widths.most_common(1)[0]
    found = max(expected.count_in(row.cells) for row in rows if len(row.cells) > 1)
    share = alike / len(rows)
    if separator in ALIGNED:
        # R's header has no name for the row names.
        headers = [
            row
            for at, row in enumerate(rows)
            if len(row.cells) == width or (not at and len(row.cells) == width - 1 > 1)
        ]
        fits = share >= ALIGNED_SHARE and any(expected.count_in(row.cells) == found for row in headers)
        splits_numbers = not any(TWO_NUMBERS.fullmatch(cell) for row in rows for cell in row.cells)
        return (found, ALIGNED_FIT + share / 1000) if fits and splits_numbers else (-1, 0)
    return found, max(share, LEAST_REAL_FIT) if found or width > 2 else share


def _has_one_width(rows: Sequence[HeadRow]) -> bool:
    return len({len(row.cells) for row in rows if row.filled}) == 1


def _is_aligned(by_tabs: Sequence[HeadRow], has_runs: bool) -> bool:
    """Say whether tabs only help to line up columns: their number varies, or most rows have runs of spaces too."""
    padded = sum(any(map(PADDED_WORDS.search, row.cells)) for row in by_tabs)
    return (has_runs and not _has_one_width(by_tabs)) or padded > len(by_tabs) / 2


def _is_single_quoted(rows: Sequence[HeadRow]) -> bool:
    cells = [cell for row in rows for cell in row.cells if any(map(str.isalpha, cell))]
    return sum(cell[0] == "'" == cell[-1] for cell in cells) > len(cells) / 2
