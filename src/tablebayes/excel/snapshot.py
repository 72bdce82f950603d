"""A record of what a workbook held when it was written, against which edits are found."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple


class Role(StrEnum):
    FIXED = "x"  # a text, a number or an empty cell that must stay
    FORMULA = "f"  # must stay too
    INPUT = "i"  # an edit changes the model
    FREE = "o"  # an edit is ignored


class SheetColumn(NamedTuple):
    """One column's cells, from the top. A sheet's columns are equally long, and all beyond them must stay empty."""

    roles: str  # a Role's letter for each cell
    contents: Sequence[Any]  # a value, a formula's text, or None


class TableArea(NamedTuple):
    """Where the class table, or one feature's part of the long table, stands in the workbook."""

    sheet: str
    columns: Sequence[str]  # the table's name for each of the sheet's columns, whatever its heading says
    rows: Sequence[int]  # the sheet's row for each of the table's


class Snapshot(NamedTuple):
    sheets: dict[str, list[SheetColumn]]  # by column, which packs far smaller than by row
    classes: TableArea
    features: dict[str, TableArea]  # by the feature's name
