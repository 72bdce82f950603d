"""All the sheets of a model's workbook."""

from tablebayes.base.errors import TableBayesError
from tablebayes.excel.addresses import feature_rows_of
from tablebayes.excel.cells import Sheet
from tablebayes.excel.guide_sheet import guide_sheet
from tablebayes.excel.score_sheet import score_sheet
from tablebayes.excel.table_sheets import class_sheet, feature_sheet, wide_sheet
from tablebayes.excel.values_sheet import ValueLists
from tablebayes.model.groups import Categories
from tablebayes.model.state import ModelState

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


def _check_size(model: ModelState) -> None:
    sides = {groups for feature in model.shown for groups in feature.groups if isinstance(groups, Categories)}
    rows = max(sum(feature.probability.size for feature in model.shown), sum(len(side.slot_of) for side in sides))
    if rows > MOST_ROWS:
        raise TableBayesError(
            f"this model needs a sheet of {rows:,} rows, and a workbook takes {MOST_ROWS:,}; "
            "export the tables as CSV, or exclude the columns with the most categories"
        )
