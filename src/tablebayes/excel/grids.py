"""What a workbook's cells hold, whichever program saved it last."""

import warnings
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from tablebayes.base.errors import TableBayesError

Grid = list[list[Any]]


@dataclass(frozen=True)
class Formula:
    text: str


def grids_in(content: bytes, results: bool = False) -> dict[str, Grid]:
    """Each sheet's rows. With `results`, a formula gives what it came to when it was last calculated."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # of looks that openpyxl would lose, if it were to save
            book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=results, keep_links=False)
            return {sheet.title: _grid(sheet) for sheet in book.worksheets}
    except Exception as error:  # a damaged file can raise nearly anything, from the zip reader or the XML parser
        raise TableBayesError(
            f"it is damaged or not a workbook ({error}); save it as .xlsx, with no password"
        ) from error


def cell_at(grid: Grid, row: int, column: int) -> Any:
    return grid[row][column] if row < len(grid) and column < len(grid[row]) else None


def _grid(sheet: Any) -> Grid:
    sheet.reset_dimensions()  # the size that a file states can be wrong
    grid = [[_content(cell) for cell in row] for row in sheet.iter_rows()]
    while grid and all(cell is None for cell in grid[-1]):
        grid.pop()
    return grid


def _content(cell: Any) -> Any:
    if cell.data_type == "f":
        return Formula(str(getattr(cell.value, "text", cell.value)))  # an array formula is an object
    return None if cell.value == "" else cell.value
