"""Reading a workbook's cells, whichever program saved it last."""

import warnings
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from tablebayes.base.errors import TableBayesError

# openpyxl makes up the empty rows and cells before a distant one. A sheet may have this many, and more for each value.
FREE_CELLS, CELLS_PER_VALUE = 2_000_000, 50

Grid = dict[tuple[int, int], Any]  # the cells that hold something, by row and column from 0


@dataclass(frozen=True)
class CellFormula:
    text: str  # without the =


def read_grids(content: bytes, results: bool = False) -> dict[str, Grid]:
    """Read each sheet, by name. With `results`, a formula gives the result that was saved with it."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about formats that openpyxl would lose on saving
            book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=results, keep_links=False)
            return {sheet.title: _read_grid(sheet) for sheet in book.worksheets}
    except TableBayesError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything, from the zip reader or the XML parser
        raise TableBayesError(
            f"it is damaged or not a workbook ({error}); save it as .xlsx, with no password"
        ) from error


def _read_grid(sheet: Any) -> Grid:
    sheet.reset_dimensions()  # so that each row ends at its own last cell, whatever size the sheet claims
    grid: Grid = {}
    walked = 0
    for row, cells in enumerate(sheet.iter_rows()):
        for column, cell in enumerate(cells):
            if cell.value not in (None, ""):
                grid[row, column] = _content(cell.value, cell.data_type)
        walked += len(cells) or 1
        if walked > FREE_CELLS + CELLS_PER_VALUE * len(grid):
            raise TableBayesError(f'the sheet "{sheet.title}" has stray cells far from its table; delete them')
    return grid


def _content(value: Any, data_type: str) -> Any:
    if data_type == "f":
        return CellFormula(str(getattr(value, "text", value)).removeprefix("="))  # an array formula is an object
    return value
