"""Finding the table among the first rows of a file or a sheet: its header, its first row and its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from tablebayes.base.errors import TableBayesError, counted, quoted
from tablebayes.base.folding import fold
from tablebayes.base.limits import MOST_COLUMNS
from tablebayes.base.missing import is_placeholder
from tablebayes.io.dates import MOMENT
from tablebayes.io.numbers import NUMERIC
from tablebayes.io.source import numbered_names

HEAD_ROWS = 200  # looked at
CANDIDATES = 12  # of the rows that are wide enough, those that may be the header
BODY_ROWS, BODY_COLUMNS = 40, 100  # that a candidate is compared with
RULE = re.compile(r":?-+:?|=+")  # under the header, as in Markdown and in database shells
BOUND = re.compile(r"\W*[0-9]")
MADE_UP = re.compile(r"column_[0-9]+")


class HeadRow(NamedTuple):
    line: int  # where it starts, counting from 1
    cells: list[str]  # without padding

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    def at(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""


class Layout(NamedTuple):
    header: HeadRow | None
    start: int  # the line of the header, or else of the first row
    width: int
    columns: dict[str, int]  # the positions of those that belong to the table
    blanks: list[int]  # the positions of those with no name and no cells, as a trailing separator makes
    has_units: bool  # or a rule, in the line below the header
    keeps_empty_rows: bool
    notes: list[str]


def find_layout(rows: Sequence[HeadRow], expected: Sequence[str], header: int | bool | None, label: str) -> Layout:
    rows = [row for row in rows if row.filled]
    if not rows:
        raise TableBayesError(f"{label} is empty; give data with a header and rows")
    if (widest := max(len(row.cells) for row in rows)) > MOST_COLUMNS + 2:
        raise TableBayesError(f"{label} has {widest:,} columns; the limit is {MOST_COLUMNS:,}")
    notes = []
    if header is None or isinstance(header, bool):
        at, is_header = _start(rows, expected, header)
        if at:
            skipped = counted(rows[at].line - 1, "line")
            notes.append(f"Skipped {skipped} above the table in {label}; --header overrides this.")
        if header is None and not is_header:
            notes.append(
                f"Found no header in {label}, so its columns are column_1, column_2 and so on; --header overrides this."
            )
    else:
        at, is_header = next((at for at, row in enumerate(rows) if row.line == header), -1), True
        if at < 0:
            raise TableBayesError(f"line {header} of {label} is empty or not there; give the line of the header")
    top, body = rows[at], rows[at + is_header :]
    width = len(top.cells) if is_header else Counter(len(row.cells) for row in body).most_common(1)[0][0]
    columns = _columns(top.cells if is_header else [""] * width, body, expected, label, notes)
    # A real record would have something in a column beyond the model's own, such as an id.
    keeps_empty_rows = len(columns) <= max(1, len(expected))
    rules = [row for row in body if row.filled >= top.filled > 1 and all(map(RULE.fullmatch, filter(None, row.cells)))]
    is_ruled = len(body) > 1 and rules == body[:1]
    target = [at for name, at in columns.items() if len(expected) == 1 and matches([name], expected)]
    is_units = not keeps_empty_rows and _is_units(body, target)
    has_units = is_header and (is_ruled or is_units) and body[0].line == top.line + 1
    others = set(range(width)) - set(columns.values())
    blanks = sorted(position for position in others if not any(row.at(position) for row in rows[at:]))
    return Layout(top if is_header else None, top.line, width, columns, blanks, has_units, keeps_empty_rows, notes)


def matches(cells: Sequence[str], expected: Sequence[str]) -> int:
    return len(set(map(fold, expected)).intersection(map(fold, cells)))


def _start(rows: Sequence[HeadRow], expected: Sequence[str], has_header: bool | None) -> tuple[int, bool]:
    """Which row the table starts at, and whether that is its header."""
    typical = median([row.filled for row in rows if row.filled > 1] or [1])
    length = Counter(len(row.cells) for row in rows if row.filled >= typical).most_common(1)[0][0]
    wide = [at for at, row in enumerate(rows) if row.filled > typical / 2 or matches(row.cells, expected) > 1]
    first = next(at for at in wide if len(rows[at].cells) >= length - 1 or _verdict(rows, at))
    if has_header is not False:
        # Even numbers are names, as in `2023, 2024`, if the first row has every one that is expected.
        if len(set(map(fold, expected))) == matches(rows[first].cells, expected) >= min(2, length):
            return first, True
        named = {at: found for at in wide[:CANDIDATES] if (found := matches(rows[at].cells, expected))}
        verdicts = {at: _verdict(rows, at) for at in named}
        # A row of data may hold the name too, as the value "spam" does in the column "spam".
        likely = [at for at in named if verdicts[at] is not False or _is_only_a_name(rows, at, expected)]
        if likely:
            return max(likely, key=lambda at: (named[at], verdicts[at] is True, rows[at].filled)), True
        # With the name nowhere else, a thin header over a few named columns will do.
        for at, row in enumerate(rows[:first]):
            if len(row.cells) == length and matches(row.cells, expected) and not _verdict(rows, first):
                return at, True
    if has_header is None:
        verdict = _verdict(rows, first)
        wants_none = bool(expected) and all(MADE_UP.fullmatch(fold(name)) for name in expected)
        has_header = not wants_none if verdict is None else verdict
    if not has_header:  # rows of data may be mostly empty
        first = next(at for at in range(first, len(rows)) if len(rows[at].cells) >= length - 1)
        while first and len(rows[first - 1].cells) == length and _verdict(rows, first - 1) is False:
            first -= 1
    return first, has_header


def _verdict(rows: Sequence[HeadRow], at: int) -> bool | None:
    """True if a row has words over columns of numbers, False if it is like the rows below, None if neither shows."""
    row, body = rows[at], rows[at + 1 : at + 1 + BODY_ROWS]
    numbers = row.cells[1:] if row.at(0) == "" else row.cells
    if len(numbers) > 2 and all(cell == str(number) for number, cell in enumerate(numbers)):
        return None  # 0, 1, 2 is what pandas writes for columns without names
    over_typed, recurring = [], []
    for position, cell in enumerate(row.cells[:BODY_COLUMNS]):
        below = [text for other in body if not is_placeholder(text := other.at(position), None)]
        if is_placeholder(cell, None):
            continue
        if sum(map(_is_typed, below[:10])) >= 0.8 * len(below[:10]) and (below or _is_typed(cell)):
            over_typed.append(not _is_typed(cell))
        else:
            recurring.append(cell in below)
    if over_typed:
        return sum(over_typed) >= len(over_typed) / 2
    return False if recurring and sum(recurring) > len(recurring) / 2 else None


def _is_units(body: Sequence[HeadRow], target: Sequence[int]) -> bool:
    """Whether the first row has words over columns of numbers, and nothing else: no class and no id."""
    if len(body) < 3:
        return False
    words = {at: cell for at, cell in enumerate(body[0].cells) if not is_placeholder(cell, None)}
    if any(_is_typed(cell) or any(row.at(at) == cell for row in body[1:]) for at, cell in words.items()):
        return False
    units = {at for at in words if _is_typed(body[1].at(at))}
    # A fit's target may have a legend, such as yes/no. Cells such as <5 are values.
    has_legend = len(units) > 1 and any(at in words for at in target) and not any(map(BOUND.match, words.values()))
    return has_legend or 0 < len(units) == len(words) < len(body[0].cells)


def _is_typed(text: str) -> bool:
    return bool(re.match(NUMERIC, text) or (any(map(str.isdigit, text)) and re.match(MOMENT, text)))


def _is_only_a_name(rows: Sequence[HeadRow], at: int, expected: Sequence[str]) -> bool:
    """As "region" is in the header `region, 2023, 2024`."""
    return any(
        not _is_typed(cell) and not any(other.at(position) == cell for other in rows if other is not rows[at])
        for position, cell in enumerate(rows[at].cells[:BODY_COLUMNS])
        if matches([cell], expected)
    ) and not any(_verdict(rows, above) for above in range(at) if matches(rows[above].cells, expected))


def _columns(
    header: Sequence[str], body: Sequence[HeadRow], expected: Sequence[str], label: str, notes: list[str]
) -> dict[str, int]:
    names = [cell or made_up for cell, made_up in zip(header, numbered_names(len(header)), strict=True)]
    wanted, has_names = set(map(fold, expected)), any(header)
    kept: list[int] = []
    is_past_gap = False
    for position, name in enumerate(names):
        is_plain = position and header[position] and not is_past_gap
        cells = [] if is_plain else [text for row in body if (text := row.at(position))]
        if is_plain or fold(name) in wanted:
            kept.append(position)
        elif not header[position] and not cells and (has_names or not kept or position == len(names) - 1):
            is_past_gap = bool(kept)
        elif position == 0 and has_names and header[0] in ("", "Unnamed: 0") and _is_index(cells):
            notes.append(f"Left out the first column of {label}, which has no name and numbers the rows.")
        elif is_past_gap and len(cells) < len(body) / 2:
            notes.append(f'Left out "{name}", which stands apart from the table in {label} and is mostly empty.')
        else:
            kept.append(position)
    if repeated := [name for name, count in Counter(names[at] for at in kept).items() if count > 1]:
        raise TableBayesError(f"more than one column of {label} is named {quoted(repeated)}; rename them")
    return {names[position]: position for position in kept}


def _is_index(cells: Sequence[str]) -> bool:
    """As pandas and R save it: whole numbers, which repeat only where frames were stacked."""
    if not all(map(str.isdecimal, cells)):
        return False
    return len(set(cells)) == len(cells) or all(int(b) in (0, int(a) + 1) for a, b in pairwise(cells))
