"""Finding the cells that differ from what was written, and refusing those that are not inputs."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from tablebayes.base.errors import TableBayesError
from tablebayes.excel.cells import (
    CLASSES,
    EDITABLE,
    EMPTY,
    ENTRIES,
    FEATURES,
    Cell,
    Sheet,
    address,
)
from tablebayes.excel.grids import Formula, Grid, cell_at

SAME_NUMBER = 1e-14  # spreadsheets save 15 digits
# Programs differ in how they spell, and whether they keep, control characters.
UNSTABLE = re.compile(r"_*(x[0-9A-Fa-f]{4}_+)+|_*[\x00-\x1f\x7f-\x9f\ufffe\uffff]_*")
LAYOUT_ONLY = str.maketrans("", "", "$' \n")  # in a formula
NAMING_COLUMNS = {CLASSES: 1, FEATURES: 3}  # how many columns tell a table's rows apart
INPUTS = f"change a probability, weight or adjustment on {CLASSES} or {FEATURES}"


def place(sheet: str, row: int, column: int) -> str:
    return f"{sheet}!{address(row, column)}"


def edits_in(sheet: Sheet, grid: Grid) -> dict[tuple[int, int], Any]:
    """The editable cells that were changed, by row and column."""
    if sheet.name in NAMING_COLUMNS:
        _check_rows(sheet, grid, NAMING_COLUMNS[sheet.name])
    edits = {}
    for row, column, written, found in _differences(sheet.rows, grid):
        if written.style not in EDITABLE:
            raise TableBayesError(f"{place(sheet.name, row, column)}: {_fault(written, found)}")
        edits[row, column] = found
    return edits


def _differences(rows: Sequence[Sequence[Cell]], grid: Grid) -> Iterator[tuple[int, int, Cell, Any]]:
    for row, (cells, contents) in enumerate(zip_longest(rows, grid)):
        for column, (cell, found) in enumerate(zip_longest(cells or (), contents or ())):
            written = cell or EMPTY
            if not _is_same(written, found) and written.style not in ENTRIES:
                yield row, column, written, found


def _is_same(written: Cell, found: Any) -> bool:
    if written.formula is not None:
        return isinstance(found, Formula) and _bare(found.text) == _bare(f"={written.formula}")
    if isinstance(written.value, str):
        return written.value == found or (isinstance(found, str | None) and _stable(found) == _stable(written.value))
    if written.value is None or type(found) not in (int, float):
        return written.value is found
    return math.isclose(written.value, found, rel_tol=SAME_NUMBER, abs_tol=1e-300)


def _bare(formula: str) -> str:
    return formula.translate(LAYOUT_ONLY).upper()


def _stable(text: Any) -> str:
    return UNSTABLE.sub("", "" if text is None else str(text))


def _fault(written: Cell, found: Any) -> str:
    now = "nothing" if found is None else "a formula" if isinstance(found, Formula) else f'"{found}"'
    if written.formula is not None:
        what = "was changed" if isinstance(found, Formula) else f"was overwritten with {now}"
        return f"its formula {what}; undo that, and {INPUTS}"
    if written.value is None:
        return f"it holds {now}, which is no part of the model; clear it, or move it to a sheet of your own"
    was = f"{written.value:.15g}" if isinstance(written.value, float) else written.value
    return f'it held "{was}" and now holds {now}, but it is not an input; put it back, and {INPUTS}'


def _check_rows(sheet: Sheet, grid: Grid, width: int) -> None:
    """Rows that moved drag many formulas along, so name the cause before any of those."""
    written = [tuple(_stable(cell.value) for cell in cells[:width]) for cells in sheet.rows]
    found = [tuple(_stable(cell_at(grid, row, column)) for column in range(width)) for row in range(len(grid))]
    if written == found or (len(written) == len(found) and sorted(written) != sorted(found)):
        return
    row = next(row for row, (old, new) in enumerate(zip_longest(written, found)) if old != new)
    if row < len(found) and row >= len(written) and not any(map(any, found[row:])):
        return  # a stray cell under the table, which is named by itself
    remedy = "undo that. To add or remove groups or classes, export the tables as CSV; a weight of 0 drops a feature"
    if len(found) == len(written):
        raise TableBayesError(
            f"{place(sheet.name, row, 0)}: the rows were sorted or moved; undo that, and filter instead"
        )
    change = "added" if len(found) > len(written) else "deleted"
    raise TableBayesError(f"{place(sheet.name, row, 0)}: rows were {change} here; {remedy}")
