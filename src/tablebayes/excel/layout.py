"""The visible sheets of a model's workbook, and their snapshot."""

from itertools import zip_longest

from tablebayes.base.errors import TableBayesError
from tablebayes.excel.addresses import CLASS_HEADER, PAIR_HEADER, feature_rows_of
from tablebayes.excel.cells import CLASSES, EDITABLE, EMPTY, ENTRIES, FEATURES, Sheet
from tablebayes.excel.guide_sheet import guide_sheet
from tablebayes.excel.score_sheet import score_sheet
from tablebayes.excel.snapshot import Role, SheetColumn, Snapshot, TableArea
from tablebayes.excel.table_sheets import class_sheet, feature_sheet, wide_sheet
from tablebayes.excel.values_sheet import ValueLists
from tablebayes.model.groups import Categories
from tablebayes.model.state import ModelState

ROLES = dict.fromkeys(EDITABLE, Role.INPUT) | dict.fromkeys(ENTRIES, Role.FREE)
MOST_ROWS = 150_000  # on one sheet, all of which is held in memory to write or to load it


def layout(model: ModelState) -> list[Sheet]:
    _check_size(model)
    blocks = feature_rows_of(model)
    lists = ValueLists(blocks)
    return [
        guide_sheet(model),
        score_sheet(model, blocks, lists),
        class_sheet(model),
        feature_sheet(model, blocks),
        wide_sheet(model, blocks),
        lists.sheet,
    ]


def take_snapshot(model: ModelState, sheets: list[Sheet]) -> Snapshot:
    """Record the cells of the sheets that `layout` gave, and where the model's tables stand on them."""
    classes = TableArea(CLASSES, CLASS_HEADER, list(range(1, len(model.classes) + 1)))
    features = {
        block.feature.name: TableArea(FEATURES, PAIR_HEADER, list(range(block.top, block.top + block.height)))
        for block in feature_rows_of(model)
    }
    return Snapshot({sheet.name: _columns(sheet) for sheet in sheets}, classes, features)


def _columns(sheet: Sheet) -> list[SheetColumn]:
    return [
        SheetColumn(
            "".join(Role.FORMULA if cell.formula else ROLES.get(cell.style, Role.FIXED) for cell in cells),
            [cell.formula or cell.value for cell in cells],
        )
        for cells in zip_longest(*sheet.rows, fillvalue=EMPTY)
    ]


def _check_size(model: ModelState) -> None:
    sides = {groups for feature in model.shown for groups in feature.groups if isinstance(groups, Categories)}
    rows = max(sum(feature.probability.size for feature in model.shown), sum(len(side.slot_of) for side in sides))
    if rows > MOST_ROWS:
        raise TableBayesError(
            f"this model needs a sheet of {rows:,} rows, and a workbook takes {MOST_ROWS:,}; "
            "export the tables as CSV, or exclude the columns with the most categories or terms"
        )
