"""The snapshot that a version 1 workbook lacks, worked out from its model.

The names and formulas here are facts about files that exist. They must not follow today's sheets.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

from tablebayes.base.kinds import text_of
from tablebayes.editing.escaping import list_cell
from tablebayes.excel.grids import Formula, Grid
from tablebayes.excel.snapshot import Cells, Role, Snapshot, TableArea
from tablebayes.model import tables
from tablebayes.model.classes import class_name
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories
from tablebayes.model.state import ModelState

CLASS_COLUMNS = ("class", "count", "probability", "adjustment", "points")
SIDE = ("column", "type", "low", "high", "values", "missing")
SINGLE_COLUMNS = ("feature", "class", "group", "count", "probability", "share", "weight", "points", "total", *SIDE)
PAIR_COLUMNS = (*SINGLE_COLUMNS, *(f"{name}_2" for name in SIDE), "independent")
INPUTS = ("probability", "adjustment", "weight", "group", "low", "high", "low_2", "high_2")
CLASS_POINTS = "IF(C{0}>0,LN(C{0})+D{0},-10000)"
SINGLE_POINTS = "IF(E{0}>0,G{0}*LN(E{0}),IF(G{0}=0,0,-10000))"
PAIR_POINTS = "IF(E{0}>0,G{0}*LN(E{0}/V{0}),IF(G{0}*V{0}=0,0,-10000))"
LONGEST_LIST = 1_000  # characters; a longer list of values was left to the Values sheet


def version_1_snapshot(model: ModelState, grids: Mapping[str, Grid]) -> Snapshot:
    """Give every cell of the two tables. The other sheets are taken as found, but for their numbers."""
    classes = [
        record | {"points": Formula(CLASS_POINTS.format(line))}
        for line, record in enumerate(tables.class_table(model).to_dicts(), 2)
    ]
    columns = PAIR_COLUMNS if any(feature.is_pair for feature in model.shown) else SINGLE_COLUMNS
    records: list[dict[str, Any]] = []
    areas = {}
    for feature in model.shown:
        top = len(records) + 1
        records += _feature_records(model, feature, top + 1)
        areas[feature.name] = TableArea("Features", columns, range(top, len(records) + 1))
    sheets = {"Classes": _table_cells(CLASS_COLUMNS, classes), "Features": _table_cells(columns, records)}
    sheets |= {name: _other_cells(model, name, grids[name]) for name in ("Score", "Wide", "Values") if name in grids}
    return Snapshot(sheets, TableArea("Classes", CLASS_COLUMNS, range(1, len(classes) + 1)), areas)


def _other_cells(model: ModelState, sheet: str, grid: Grid) -> Cells:
    cells: Cells = dict.fromkeys(grid, (Role.FREE, None))
    if sheet == "Values":  # columns C to E say which group each category is in
        sides = dict.fromkeys(side for f in model.shown for side in f.groups if isinstance(side, Categories))
        rows = []
        for side in sides:
            labels = side.labels
            rows += [(text_of(value), labels[slot], slot + 1) for value, slot in side.slot_of.items()]
        return cells | {(r, c): (Role.FIXED, value) for r, row in enumerate(rows, 1) for c, value in enumerate(row, 2)}
    # Every number came from a formula, except in the case that is typed into column B of Score.
    typed = [at for at, found in grid.items() if isinstance(found, int | float) and (sheet, at[1]) != ("Score", 1)]
    return cells | dict.fromkeys(typed, (Role.FORMULA, ""))


def _feature_records(model: ModelState, feature: Feature, first_line: int) -> list[dict[str, Any]]:
    """Return the feature's rows of the long table with their formulas, in which lines count from 1."""
    records = tables.long_table(model, [feature]).to_dicts()
    size, stride = feature.share.size, feature.share.shape[-1]
    for at, record in enumerate(records):
        line, group = first_line + at, at % size
        of_class, of_first_side = _probabilities(line - group, size), _probabilities(line - group % stride, stride)
        record["points"] = Formula((PAIR_POINTS if feature.is_pair else SINGLE_POINTS).format(line))
        record["total"] = None if group else Formula(f"SUM({of_class})")
        if feature.is_pair:
            of_second_side = f"(MOD(ROW({of_class})-ROW(E{line - group}),{stride})={group % stride})*{of_class}"
            record["independent"] = Formula(f"SUM({of_first_side})*SUMPRODUCT({of_second_side})")
    return records


def _probabilities(line: int, count: int) -> str:
    return f"E{line}:E{line + count - 1}" if count > 1 else f"E{line}"


def _table_cells(columns: tuple[str, ...], records: list[dict[str, Any]]) -> Cells:
    cells: Cells = {(0, column): (Role.FIXED, name) for column, name in enumerate(columns)}
    for (row, record), (column, name) in product(enumerate(records, 1), enumerate(columns)):
        cells[row, column] = _cell(name, record.get(name))
    return cells


def _cell(column: str, value: Any) -> tuple[Role, Any]:
    if isinstance(value, Formula):
        return Role.FORMULA, value.text
    if column == "class":
        value = class_name(value)
    elif isinstance(value, bool):
        value = "yes" if value else None
    elif isinstance(value, list):
        value = text if len(text := list_cell(value)) <= LONGEST_LIST else "see the Values sheet"
    return Role.INPUT if column in INPUTS else Role.FIXED, value
