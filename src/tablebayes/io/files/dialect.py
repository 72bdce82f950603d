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
from tablebayes.io.files.layout import HEAD_ROWS, HeadRow, matches
from tablebayes.io.options import ReadOptions

NO_SEPARATOR = "\x1f"  # for a table of one column
# In order of preference: where two fit equally well, commas are more likely to be inside the fields.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
DECLARED = re.compile(r'"?sep=(.)"?[\t ,;]*\n', re.IGNORECASE)  # a first line that Excel understands


class CsvDialect(NamedTuple):
    separator: str
    quote: str | None

    def reader(self, text: str, after: Iterable[str] = (), strict: bool = False) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))
        return csv.reader(
            self._lines(text, after),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            # Padding is kept, unless it would hide an opening quote.
            skipinitialspace=self.separator == " " or self.pads_quotes(text),
            strict=strict,
        )

    def pads_quotes(self, text: str) -> bool:
        if not self.quote or f" {self.quote}" not in text:
            return False
        return bool(re.search(f"(?:^|[\n{re.escape(self.separator)}]) +{self.quote}", text))

    def _lines(self, text: str, after: Iterable[str]) -> Iterator[str]:
        lines = io.StringIO(text, newline="\n")
        yield from (line.strip() + "\n" for line in lines) if self.separator == " " else lines
        yield from after


def find_dialect(text: str, expected: Sequence[str], options: ReadOptions) -> tuple[CsvDialect, list[HeadRow]]:
    """The dialect, and the first rows as it reads them."""
    height = HEAD_ROWS + (options.header or 0)
    end = 0
    for _ in range(10 * height):
        end = text.find("\n", end) + 1 or len(text)
    text = text[:end]
    separator = options.separator
    if declared := DECLARED.match(text):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    quote = None if options.quote == "none" else options.quote or '"'
    candidates = [separator] if separator else [NO_SEPARATOR, *(other for other in SEPARATORS if other in text)]
    tried = {(dialect := CsvDialect(other, quote)): _rows(text, dialect, height) for other in candidates}
    dialect = max(tried, key=lambda dialect: _fit(tried[dialect], dialect.separator, expected))
    if options.quote is None and _is_single_quoted(tried[dialect]):
        dialect = dialect._replace(quote="'")
        return dialect, _rows(text, dialect, height)
    return dialect, tried[dialect]


def _rows(text: str, dialect: CsvDialect, height: int) -> list[HeadRow]:
    reader, line, rows = dialect.reader(text), 1, []
    for cells in islice(filter(None, reader), height):
        line = reader.line_num - sum(cell.count("\n") for cell in cells)
        rows.append(HeadRow(max(line, 1), [cell.strip() for cell in cells]))
    return rows


def _fit(rows: Sequence[HeadRow], separator: str, expected: Sequence[str]) -> tuple[int, float]:
    """How many of the expected names it sets apart, and what share of the rows it splits alike."""
    rows = [row for row in rows if row.filled]
    if separator == NO_SEPARATOR:
        # A lone name may be a title, unless it is all that is asked for. Any real split wins the tie.
        return max((matches(row.cells, expected) for row in rows[:5]), default=0), 0.2
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        return -1, 0
    width, alike = widths.most_common(1)[0]
    found = max(matches(row.cells, expected) for row in rows if len(row.cells) > 1)
    share = alike / len(rows)
    if separator == " ":  # titles, dates and names have spaces too, so it must fit well, and no other may
        is_header_alike = any(len(row.cells) == width and matches(row.cells, expected) == found for row in rows)
        return (found, 0.21) if share >= 0.8 and is_header_alike else (-1, 0)
    return found, max(share, 0.22) if found or width > 2 else share


def _is_single_quoted(rows: Sequence[HeadRow]) -> bool:
    cells = [cell for row in rows for cell in row.cells if any(map(str.isalpha, cell))]
    return sum(cell[0] == "'" == cell[-1] for cell in cells) > len(cells) / 2
