"""A record of what a workbook held when it was written, against which edits are found."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from tablebayes.excel.grids import Position


class Role(StrEnum):
    FIXED = "fixed"  # a text or a number that must stay
    FORMULA = "formula"  # must stay too
    INPUT = "input"  # an edit changes the model
    FREE = "free"  # an edit is ignored


Cells = dict[Position, tuple[Role, Any]]  # with the value, or the formula's text; an absent cell must stay empty


class TableArea(NamedTuple):
    """Where the class table, or one feature's part of the long table, stands in the workbook."""

    sheet: str
    columns: Sequence[str]  # the table's name for each of the sheet's columns, whatever its heading says
    rows: Sequence[int]  # the sheet's row for each of the table's


class Snapshot(NamedTuple):
    sheets: dict[str, Cells]
    classes: TableArea
    features: dict[str, TableArea]  # by the feature's name
