"""The snapshot that a version 1 workbook lacks, worked out from its model.

The names and formulas here are facts about files that exist. They must not follow today's sheets.
"""

from typing import Any

from tablebayes.base.kinds import text_of
from tablebayes.editing.escaping import list_cell
from tablebayes.excel.changes import cell_name, change_refusal
from tablebayes.excel.grids import CellFormula, Grid
from tablebayes.excel.snapshot import Role, SheetColumn, Snapshot, TableArea
from tablebayes.model import tables
from tablebayes.model.classes import class_name
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories
from tablebayes.model.state import ModelState

CLASS_COLUMNS = ("class", "count", "probability", "adjustment", "points")
SIDE = ("column", "type", "low", "high", "values", "missing")
SINGLE_COLUMNS = ("feature", "class", "group", "count", "probability", "share", "weight", "points", "total", *SIDE)
PAIR_COLUMNS = (*SINGLE_COLUMNS, *(f"{name}_2" for name in SIDE), "independent")
VALUE_COLUMNS = ("feature", "column", "value", "group", "group number", "matched as")
INPUTS = ("probability", "adjustment", "weight", "group", "low", "high", "low_2", "high_2")
CLASS_POINTS = "IF(C{0}>0,LN(C{0})+D{0},-10000)"
SINGLE_POINTS = "IF(E{0}>0,G{0}*LN(E{0}),IF(G{0}=0,0,-10000))"
PAIR_POINTS = "IF(E{0}>0,G{0}*LN(E{0}/V{0}),IF(G{0}*V{0}=0,0,-10000))"
LONGEST_LIST = 1_000  # characters; a longer list of values was left to the Values sheet


def version_1_snapshot(model: ModelState, grids: dict[str, Grid]) -> Snapshot:
    """Return the snapshot of Classes, Features and Values. The other sheets have none, and are taken out of `grids`."""
    for sheet in ("Guide", "Score", "Wide"):
        for (row, column), found in grids.pop(sheet, {}).items():
            # Formulas gave every number there, except in the case that is typed into column B of Score.
            if isinstance(found, int | float) and sheet != "Guide" and (sheet, column) != ("Score", 1):
                raise change_refusal(cell_name(sheet, row, column), Role.FORMULA, None, found)
    classes = [
        record | {"points": CellFormula(CLASS_POINTS.format(line))}
        for line, record in enumerate(tables.class_table(model).to_dicts(), 2)
    ]
    columns = PAIR_COLUMNS if any(feature.is_pair for feature in model.shown) else SINGLE_COLUMNS
    records: list[dict[str, Any]] = []
    areas = {}
    for feature in model.shown:
        top = len(records) + 1
        records += _feature_records(model, feature, top + 1)
        areas[feature.name] = TableArea("Features", columns, range(top, len(records) + 1))
    sheets = {
        "Classes": _table_columns(CLASS_COLUMNS, classes),
        "Features": _table_columns(columns, records),
        "Values": _value_columns(model),
    }
    return Snapshot(sheets, TableArea("Classes", CLASS_COLUMNS, range(1, len(classes) + 1)), areas)


def _value_columns(model: ModelState) -> list[SheetColumn]:
    """Fix each category and its group, and leave the rest of the sheet free."""
    rows: list[tuple[Any, ...]] = [VALUE_COLUMNS]
    for side in dict.fromkeys(side for feature in model.shown for side in feature.groups):
        if isinstance(side, Categories):
            labels = side.labels
            rows += [(None, None, text_of(value), labels[at], at + 1, None) for value, at in side.slot_of.items()]
    return [
        SheetColumn("".join(Role.FREE if value is None else Role.FIXED for value in values), values)
        for values in zip(*rows, strict=True)
    ]


def _feature_records(model: ModelState, feature: Feature, first_line: int) -> list[dict[str, Any]]:
    """Return the feature's rows of the long table with their formulas, in which lines count from 1."""
    records = tables.long_table(model, [feature]).to_dicts()
    size, stride = feature.share.size, feature.share.shape[-1]
    for at, record in enumerate(records):
        line, group = first_line + at, at % size
        of_class, of_first_side = _probabilities(line - group, size), _probabilities(line - group % stride, stride)
        record["points"] = CellFormula((PAIR_POINTS if feature.is_pair else SINGLE_POINTS).format(line))
        record["total"] = None if group else CellFormula(f"SUM({of_class})")
        if feature.is_pair:
            of_second_side = f"(MOD(ROW({of_class})-ROW(E{line - group}),{stride})={group % stride})*{of_class}"
            record["independent"] = CellFormula(f"SUM({of_first_side})*SUMPRODUCT({of_second_side})")
    return records


def _probabilities(line: int, count: int) -> str:
    return f"E{line}:E{line + count - 1}" if count > 1 else f"E{line}"


def _table_columns(names: tuple[str, ...], records: list[dict[str, Any]]) -> list[SheetColumn]:
    columns = []
    for name in names:
        roles, contents = zip((Role.FIXED, name), *(_cell(name, record.get(name)) for record in records), strict=True)
        columns.append(SheetColumn("".join(roles), contents))
    return columns


def _cell(column: str, value: Any) -> tuple[Role, Any]:
    if isinstance(value, CellFormula):
        return Role.FORMULA, value.text
    if column == "class":
        value = class_name(value)
    elif isinstance(value, bool):
        value = "yes" if value else None
    elif isinstance(value, list):
        value = text if len(text := list_cell(value)) <= LONGEST_LIST else "see the Values sheet"
    return Role.INPUT if column in INPUTS else Role.FIXED, value
