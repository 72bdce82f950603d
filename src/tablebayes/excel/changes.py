"""Finding the cells that differ from the snapshot, and refusing those that are not inputs."""

import math
import re
from collections.abc import Mapping
from typing import Any

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.excel.cells import address
from tablebayes.excel.grids import CellFormula, Grid
from tablebayes.excel.snapshot import Role, SheetColumn, Snapshot

RELATIVE_TOLERANCE = 1e-14  # spreadsheets save 15 digits
# Programs differ in how they spell, and whether they keep, control characters.
CONTROL_CHARACTERS = re.compile(r"_*(x[0-9A-Fa-f]{4}_+)+|_*[\x00-\x1f\x7f-\x9f\ufffe\uffff]_*")
FORMULA_PUNCTUATION = str.maketrans("", "", "$' \n")  # programs add and drop these, and the result is the same
KEY_COLUMNS = ("feature", "class", "group")  # they tell a table's rows apart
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


def _check_rows(sheet: str, columns: list[SheetColumn], grid: Grid, keys: list[int]) -> None:
    """Refuse rows that moved. They drag many formulas along, so the cause is named before any of those."""
    written = _row_keys({(row, at): text for at in keys for row, text in enumerate(columns[at].contents) if text}, keys)
    found = _row_keys(grid, keys)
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


def _sheet_edits(sheet: str, columns: list[SheetColumn], grid: Grid) -> Grid:
    changed = {
        (row, at): (role, written)
        for at, column in enumerate(columns)
        for row, (role, written) in enumerate(zip(*column, strict=True))
        if not _is_same(role, written, grid.get((row, at)))
    }
    height, width = len(columns[0].roles), len(columns)
    changed |= {(row, at): (Role.FIXED, None) for row, at in grid if row >= height or at >= width}
    for position, (role, written) in sorted(changed.items()):
        if role != Role.INPUT:
            raise change_refusal(cell_name(sheet, *position), role, written, grid.get(position))
    return {position: grid.get(position) for position in changed}


def _is_same(role: str, written: Any, found: Any) -> bool:
    if role == Role.FREE:
        return True
    if role == Role.FORMULA:
        return isinstance(found, CellFormula) and _plain_formula(found.text) == _plain_formula(written)
    if isinstance(written, str):
        return written == found or (isinstance(found, str | None) and _plain_text(found) == _plain_text(written))
    if written is None or type(found) not in (int, float):
        return written is found
    return math.isclose(written, found, rel_tol=RELATIVE_TOLERANCE, abs_tol=1e-300)


def _plain_formula(formula: str) -> str:
    return formula.translate(FORMULA_PUNCTUATION).upper()


def _plain_text(content: Any) -> str:
    return CONTROL_CHARACTERS.sub("", "" if content is None else str(content))


def change_refusal(cell: str, role: str, written: Any, found: Any) -> TableBayesError:
    """Return the error for a changed cell that is not an input."""
    now = "nothing" if found is None else "a formula" if isinstance(found, CellFormula) else f'"{found}"'
    if role == Role.FORMULA:
        what = "was changed" if isinstance(found, CellFormula) else f"was overwritten with {now}"
        why = f"its formula {what}; undo that, and {USE_INPUTS}"
    elif written is None:
        why = f"it holds {now}, which is no part of the model; clear it, or move it to a sheet of your own"
    else:
        was = f"{written:.15g}" if isinstance(written, float) else written
        why = f'it held "{was}" and now holds {now}, but it is not an input; put it back, and {USE_INPUTS}'
    return TableBayesError(f"{cell}: {why}")
