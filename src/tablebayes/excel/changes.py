"""Finding the cells that differ from the snapshot, and refusing those that are not inputs."""

import math
import re
from collections.abc import Mapping
from typing import Any

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.excel.cells import address
from tablebayes.excel.grids import Formula, Grid
from tablebayes.excel.snapshot import Cells, Role, Snapshot

RELATIVE_TOLERANCE = 1e-14  # spreadsheets save 15 digits
# Programs differ in how they spell, and whether they keep, control characters.
CONTROL_CHARACTERS = re.compile(r"_*(x[0-9A-Fa-f]{4}_+)+|_*[\x00-\x1f\x7f-\x9f\ufffe\uffff]_*")
FORMULA_PUNCTUATION = str.maketrans("", "", "$' \n")  # programs add and drop these, and the result is the same
KEY_COLUMNS = ("feature", "class", "group")  # they tell a table's rows apart
BLANK = (Role.FIXED, None)
USE_INPUTS = "change a probability, weight or adjustment in the tables"


def cell_name(sheet: str, row: int, column: int) -> str:
    return f"{sheet}!{address(row, column)}"


def find_edits(snapshot: Snapshot, grids: Mapping[str, Grid]) -> dict[str, Grid]:
    """Return each sheet's changed inputs, with None for a cleared one. Raise for any other change."""
    tables = {area.sheet: area.columns for area in (snapshot.classes, *snapshot.features.values())}
    _check_sheets(snapshot, list(tables), grids)
    for name, columns in tables.items():
        keys = [at for at, column in enumerate(columns) if column in KEY_COLUMNS]
        _check_rows(name, snapshot.sheets[name], grids[name], keys)
    # The tables come first, as a fault there shows on the other sheets too.
    names = dict.fromkeys([*tables, *snapshot.sheets])
    return {name: _sheet_edits(name, snapshot.sheets[name], grids[name]) for name in names}


def _check_sheets(snapshot: Snapshot, tables: list[str], grids: Mapping[str, Grid]) -> None:
    added = [name for name in grids if name not in snapshot.sheets]
    for name in snapshot.sheets:
        if name not in grids:
            remedy = f"if it is now {quoted(added)}, name it back" if added else "undo that, or export the model again"
            raise TableBayesError(f'the sheet "{name}" was renamed or deleted; {remedy}')
    for name in added:
        for table in tables:
            if _first_row(grids[name]) == _first_row(grids[table]) != {}:
                raise TableBayesError(
                    f'{cell_name(name, 0, 0)}: this sheet is a copy of "{table}", and edits in it would not count; '
                    f'make them on "{table}", and delete the copy'
                )


def _first_row(grid: Grid) -> Grid:
    return {position: content for position, content in grid.items() if position[0] == 0}


def _check_rows(sheet: str, cells: Cells, grid: Grid, columns: list[int]) -> None:
    """Refuse rows that moved. They drag many formulas along, so the cause is named before any of those."""
    written = _row_keys({position: content for position, (_, content) in cells.items()}, columns)
    found = _row_keys(grid, columns)
    growth = max(found, default=0) - max(written)
    if written == found or (not growth and sorted(written.values()) != sorted(found.values())):
        return
    first = cell_name(sheet, min(row for row, _ in written.items() ^ found.items()), 0)
    if not growth:
        raise TableBayesError(f"{first}: the rows were sorted or moved; undo that, and filter instead")
    raise TableBayesError(
        f"{first}: rows were {'added' if growth > 0 else 'deleted'} here; undo that. "
        "To add or remove groups or classes, export the tables as CSV; a weight of 0 drops a feature"
    )


def _row_keys(grid: Grid, columns: list[int]) -> dict[int, tuple[str, ...]]:
    rows = {row for row, column in grid if column in columns}
    return {row: tuple(_plain_text(grid.get((row, column))) for column in columns) for row in rows}


def _sheet_edits(sheet: str, cells: Cells, grid: Grid) -> Grid:
    changed = [at for at, (role, written) in cells.items() if not _is_same(role, written, grid.get(at))]
    edits = {position: grid.get(position) for position in sorted([*changed, *(grid.keys() - cells.keys())])}
    for position, found in edits.items():
        role, written = cells.get(position, BLANK)
        if role is not Role.INPUT:
            raise TableBayesError(f"{cell_name(sheet, *position)}: {_describe_change(role, written, found)}")
    return edits


def _is_same(role: Role, written: Any, found: Any) -> bool:
    if role is Role.FREE:
        return True
    if role is Role.FORMULA:
        return isinstance(found, Formula) and _plain_formula(found.text) == _plain_formula(written)
    if isinstance(written, str):
        return written == found or (isinstance(found, str | None) and _plain_text(found) == _plain_text(written))
    if written is None or type(found) not in (int, float):
        return written is found
    return math.isclose(written, found, rel_tol=RELATIVE_TOLERANCE, abs_tol=1e-300)


def _plain_formula(formula: str) -> str:
    return formula.translate(FORMULA_PUNCTUATION).upper()


def _plain_text(content: Any) -> str:
    return CONTROL_CHARACTERS.sub("", "" if content is None else str(content))


def _describe_change(role: Role, written: Any, found: Any) -> str:
    now = "nothing" if found is None else "a formula" if isinstance(found, Formula) else f'"{found}"'
    if role is Role.FORMULA:
        what = "was changed" if isinstance(found, Formula) else f"was overwritten with {now}"
        return f"its formula {what}; undo that, and {USE_INPUTS}"
    if written is None:
        return f"it holds {now}, which is no part of the model; clear it, or move it to a sheet of your own"
    was = f"{written:.15g}" if isinstance(written, float) else written
    return f'it held "{was}" and now holds {now}, but it is not an input; put it back, and {USE_INPUTS}'
