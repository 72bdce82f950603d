"""Reading a workbook's cells, whichever program saved it last."""

import warnings
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from tablebayes.base.errors import TableBayesError

Grid = dict[tuple[int, int], Any]  # the cells that hold something, by row and column from 0


@dataclass(frozen=True)
class Formula:
    text: str  # without the =


def read_grids(content: bytes, results: bool = False) -> dict[str, Grid]:
    """Read each sheet, by name. With `results`, a formula gives the result that was saved with it."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about formats that openpyxl would lose on saving
            book = openpyxl.load_workbook(BytesIO(content), read_only=True, keep_links=False)
            return {sheet.title: _read_grid(sheet, results) for sheet in book.worksheets}
    except Exception as error:  # a damaged file can raise nearly anything, from the zip reader or the XML parser
        raise TableBayesError(
            f"it is damaged or not a workbook ({error}); save it as .xlsx, with no password"
        ) from error


def _read_grid(sheet: Any, results: bool) -> Grid:
    # The public `iter_rows` makes up every empty cell on the way to a distant one. Its parser does not.
    from openpyxl.worksheet._reader import WorkSheetParser

    with sheet._get_source() as source:
        parser = WorkSheetParser(source, sheet._shared_strings, results, date_formats=sheet.parent._date_formats)
        cells = (cell for _, row in parser.parse() for cell in row if cell["value"] not in (None, ""))
        return {(cell["row"] - 1, cell["column"] - 1): _content(cell["value"], cell["data_type"]) for cell in cells}


def _content(value: Any, data_type: str) -> Any:
    if data_type == "f":
        return Formula(str(getattr(value, "text", value)).removeprefix("="))  # an array formula is an object
    return value
