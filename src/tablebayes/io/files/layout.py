"""Finding the table among the first rows of a file or a sheet: its header, its first row and its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from tablebayes.base.errors import TableBayesError, counted, quoted
from tablebayes.base.folding import fold
from tablebayes.base.limits import MOST_COLUMNS
from tablebayes.base.missing import is_placeholder
from tablebayes.io.dates import MOMENT
from tablebayes.io.numbers import BOUND, NUMERIC, TIME_OF_DAY
from tablebayes.io.source import numbered_names
from tablebayes.io.table import Expected

HEAD_ROWS = 200  # looked at
CANDIDATES = 12  # of the rows that are wide enough, those that may be the header
BODY_ROWS, BODY_COLUMNS = 40, 100  # that a candidate is compared with
RULE = re.compile(r":?-+:?|=+")  # under the header, as in Markdown and in database shells
MADE_UP = re.compile(r"column_[0-9]+")
TYPED = re.compile(f"{NUMERIC}|{BOUND}")
TYPED_ROWS, TYPED_SHARE = 10, 0.8  # a column holds numbers or dates if this share of its first so many cells do
LONGEST_TYPED = 100  # characters of a number or a date
UNIT_NAMES = (
    "[kmcdnµμu]?(?:m|g|l|s|w|wh|v|a|pa|hz|j|mol|cal|b)|[kmg]b|t|ha|in|ft|mi|lbs?|oz|h|hrs?|min|secs?|mmhg|hpa|"
    "bar|psi|[bpr]pm|mph|iu|u|(?:°|deg ?)[cf]?|%|[$€£¥]|usd|eur|gbp|chf|"
    "yrs?|(?:year|month|week|day|hour|minute|second|unit)s|count"
)
UNIT = re.compile(rf"[\[(].*[\])]|(?:{UNIT_NAMES})[²³23]?(?:[/·](?:{UNIT_NAMES})[²³23]?)*", re.IGNORECASE)
TYPE = re.compile(
    r"<?(?:u?int|integer|float|double|real|num(?:ber|eric)?|decimal|str(?:ing)?|text|(?:var)?char(?:acter)?|object|"
    r"bool(?:ean)?|logical|date(?:time)?|time(?:stamp)?|categor(?:y|ical)|factor|nominal|ordinal|binary|continuous|"
    r"discrete|dbl|chr|fct|lgl)(?:[0-9]{0,2}|\([0-9, ]+\))>?",
    re.IGNORECASE,
)
# Orange writes a row of types, which may be lists of values, and then one of roles.
ORANGE_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time|.* .*|")
ORANGE_ROLE = re.compile(r"class|meta|ignore|weight|[cmiw]|\S+=.*|")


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
    lines_above: list[int]  # left out above a table that has no header
    lines_below: list[int]  # of types, units or a rule, under the header
    keeps_empty_rows: bool
    notes: list[str]

    @property
    def margins(self) -> list[int]:
        """The blanks in which a value shows that its row has shifted. Several at the end are only spare room."""
        return [] if {self.width - 2, self.width - 1} <= set(self.blanks) and self.header else self.blanks

    @property
    def least_width(self) -> int:
        """The fields that a row must have. Those without a name may be left off its end."""
        named = [at for at in self.columns.values() if self.header and self.header.at(at)]
        return max(named or self.columns.values()) + 1


def find_layout(
    rows: Sequence[HeadRow], expected: Expected, header: int | bool | None, label: str, may_be_from_r: bool = False
) -> Layout:
    """Find the table. `header` is what the user said of it, and `may_be_from_r` allows for row names."""
    every_row, rows = rows, [row for row in rows if row.filled]
    if not rows:
        raise TableBayesError(f"{label} is empty; give data with a header and rows")
    if (widest := max(len(row.cells) for row in rows)) > MOST_COLUMNS + 2:
        raise TableBayesError(f"{label} has {widest:,} columns; the limit is {MOST_COLUMNS:,}")
    notes = []
    if header is None or isinstance(header, bool):
        at, is_header = _find_start(rows, expected, header)
        if at and is_header:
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
    has_row_names = is_header and may_be_from_r and _has_row_names(top, body)
    if has_row_names:
        top = top._replace(cells=["", *top.cells])
    width = len(top.cells) if is_header else Counter(len(row.cells) for row in body).most_common(1)[0][0]
    columns = _choose_columns(top.cells if is_header else [""] * width, body, has_row_names, expected, label, notes)
    others = set(range(width)) - set(columns.values())
    return Layout(
        header=top if is_header else None,
        start=top.line,
        width=width,
        columns=columns,
        blanks=sorted(position for position in others if not any(row.at(position) for row in rows[at:])),
        lines_above=[] if is_header else [row.line for row in rows[:at]],
        lines_below=_lines_below(top, [row for row in every_row if row.line > top.line]) if is_header else [],
        # A real record would have something in a column beyond the model's own, such as an id.
        keeps_empty_rows=len(columns) <= max(1, len(expected.names)) or _are_only_inputs(columns, expected),
        notes=notes,
    )


def _are_only_inputs(columns: Collection[str], expected: Expected) -> bool:
    return set(map(fold, columns)) <= set(map(fold, expected.inputs))


def _has_row_names(header: HeadRow, body: Sequence[HeadRow]) -> bool:
    """Say whether each row begins with a field of its own that the header has no name for, as R writes them."""
    are_longer = all(len(row.cells) == len(header.cells) + 1 for row in body) and any(row.cells[-1] for row in body)
    return are_longer and len({row.cells[0] for row in body}) == len(body)


def _lines_below(header: HeadRow, rows: Sequence[HeadRow]) -> list[int]:
    """Return the lines right under the header that describe the columns."""
    if len(rows) < 2 or rows[0].line != header.line + 1:
        return []
    first, second, *rest = rows
    cells = {at: cell for at, cell in enumerate(first.cells) if cell}
    if len(cells) >= header.filled > 1 and all(map(RULE.fullmatch, cells.values())):
        are_blanks = {*cells.values()} == {"-"} or any(RULE.fullmatch(row.at(at)) for row in rows[1:] for at in cells)
        return [] if are_blanks else [first.line]
    recurs = any(row.at(at) == cell for row in rest for at, cell in cells.items())
    is_like_orange = all(map(ORANGE_TYPE.fullmatch, first.cells)) and all(map(ORANGE_ROLE.fullmatch, second.cells))
    has_types = any(" " not in cell for cell in cells.values())
    if rest and is_like_orange and ("class" in second.cells or (has_types and not recurs)):
        return [first.line, second.line]
    if recurs:
        return []
    if len(cells) >= header.filled and all(map(TYPE.fullmatch, cells.values())):
        return [first.line, *_lines_below(first, rows[1:])]  # units may follow
    over_numbers = [
        cell for at, cell in cells.items() if _is_number_or_date(second.at(at)) and not is_placeholder(cell)
    ]
    units = sum(bool(UNIT.fullmatch(cell[:LONGEST_TYPED])) for cell in over_numbers)
    are_units = 2 * units >= len(over_numbers) > 0 and not any(map(_is_number_or_date, cells.values()))
    return [first.line] if are_units else []


def _find_start(rows: Sequence[HeadRow], expected: Expected, has_header: bool | None) -> tuple[int, bool]:
    """Return the row that the table starts at, and whether that is its header."""
    typical = median([row.filled for row in rows if row.filled > 1] or [1])
    length = Counter(len(row.cells) for row in rows if row.filled >= typical).most_common(1)[0][0]
    wide = [at for at, row in enumerate(rows) if row.filled > typical / 2 or expected.count_in(row.cells) > 1]
    first = next(at for at in wide if len(rows[at].cells) >= length - 1 or _looks_like_header(rows, at))
    if has_header is not False:
        # Even numbers are names, as in `2023, 2024`, if the first row has every one that is expected.
        if len(expected.folded) == expected.count_in(rows[first].cells) >= min(2, length):
            return first, True
        named = {at: found for at in wide[:CANDIDATES] if (found := expected.count_in(rows[at].cells))}
        verdicts = {at: _looks_like_header(rows, at) for at in named}
        # A row of data may hold the name too, as the value "spam" does in the column "spam".
        likely = [at for at in named if verdicts[at] is not False or _is_only_a_name(rows, at, expected)]
        if likely:
            return max(likely, key=lambda at: (named[at], verdicts[at] is True, rows[at].filled)), True
        # With the name nowhere else, a thin header over a few named columns will do.
        for at, row in enumerate(rows[:first]):
            if len(row.cells) == length and expected.count_in(row.cells) and not _looks_like_header(rows, first):
                return at, True
    if has_header is None:
        verdict = _looks_like_header(rows, first)
        wants_none = bool(expected.folded) and all(map(MADE_UP.fullmatch, {*expected.folded, *expected.inputs}))
        has_header = not wants_none if verdict is None else verdict
    if not has_header:  # rows of data may be mostly empty
        first = next(at for at in range(first, len(rows)) if len(rows[at].cells) >= length - 1)
        while first and len(rows[first - 1].cells) == length and _looks_like_header(rows, first - 1) is False:
            first -= 1
    return first, has_header


def _looks_like_header(rows: Sequence[HeadRow], at: int) -> bool | None:
    """Return True if a row has words over numbers, False if it is like the rows below, and None if neither."""
    row, body = rows[at], rows[at + 1 : at + 1 + BODY_ROWS]
    numbers = row.cells[1:] if row.at(0) == "" else row.cells
    if len(numbers) > 2 and all(cell == str(number) for number, cell in enumerate(numbers)):
        return None  # 0, 1, 2 is what pandas writes for columns without names
    over_typed, recurring = [], []
    for position, cell in enumerate(row.cells[:BODY_COLUMNS]):
        below = [text for other in body if not is_placeholder(text := other.at(position))]
        if is_placeholder(cell):
            continue
        if sum(map(_is_number_or_date, below[:TYPED_ROWS])) >= TYPED_SHARE * len(below[:TYPED_ROWS]) and (
            below or _is_number_or_date(cell)
        ):
            over_typed.append(not _is_number_or_date(cell))
        else:
            recurring.append(cell in below)
    if over_typed:
        return sum(over_typed) >= len(over_typed) / 2
    return False if recurring and sum(recurring) > len(recurring) / 2 else None


def _is_number_or_date(text: str) -> bool:
    """Say whether a cell is a number, a bound such as <0.4, a time or a date."""
    if len(text) > LONGEST_TYPED:
        return False
    return bool(
        TYPED.match(text) or (any(map(str.isdigit, text)) and (re.match(MOMENT, text) or re.match(TIME_OF_DAY, text)))
    )


def _is_only_a_name(rows: Sequence[HeadRow], at: int, expected: Expected) -> bool:
    """Say whether an expected name is in this row and no other, as "region" is in `region, 2023, 2024`."""
    return any(
        not _is_number_or_date(cell) and not any(other.at(position) == cell for other in rows if other is not rows[at])
        for position, cell in enumerate(rows[at].cells[:BODY_COLUMNS])
        if expected.count_in([cell])
    ) and not any(_looks_like_header(rows, above) for above in range(at) if expected.count_in(rows[above].cells))


def _choose_columns(
    header: Sequence[str],
    body: Sequence[HeadRow],
    has_row_names: bool,
    expected: Expected,
    label: str,
    notes: list[str],
) -> dict[str, int]:
    names = [cell or made_up for cell, made_up in zip(header, numbered_names(len(header)), strict=True)]
    wanted, has_names = expected.folded, any(header)
    kept: list[int] = []
    is_past_gap = False
    for position, name in enumerate(names):
        is_plain = position and header[position] and not is_past_gap
        cells = [] if is_plain else [text for row in body if (text := row.at(position))]
        follows_unnamed = has_names and kept[-1:] == [position - 1] != [0] and not header[position - 1]
        if is_plain or fold(name) in wanted or follows_unnamed:
            kept.append(position)
        elif position == 0 and has_row_names:
            notes.append(f"Left out the first field of each row of {label}, which has no name, as R's row names.")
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
    """Say whether cells are an index as pandas saves it: whole numbers, which repeat only where frames were stacked."""
    if not all(map(str.isdecimal, cells)):
        return False
    return len(set(cells)) == len(cells) or all(int(b) in (0, int(a) + 1) for a, b in pairwise(cells))
