"""The model as it was written, kept in a hidden sheet: exact numbers, and all that the tables do not show."""

import base64
import zlib
from collections.abc import Sequence

from tablebayes.base.errors import TableBayesError
from tablebayes.excel.cells import Cell, Sheet
from tablebayes.excel.grids import Grid
from tablebayes.excel.layout import layout
from tablebayes.model import file
from tablebayes.model.state import ModelState

ORIGINAL = "tablebayes"
PIECE = 30_000  # characters in a cell


def original_sheet(model: ModelState, sheets: Sequence[Sheet]) -> Sheet:
    """Packed, so that no spreadsheet has anything to tidy in it, and a checksum shows any change."""
    packed = base64.b32encode(zlib.compress(file.to_json(model).encode())).decode()
    pieces = [[Cell(packed[start : start + PIECE])] for start in range(0, len(packed), PIECE)]
    return Sheet(ORIGINAL, [[Cell(_fingerprint(sheets))], *pieces], [])


def original_in(grid: Grid) -> tuple[ModelState, list[Sheet]]:
    """The model, and its sheets as they were before any edit."""
    try:
        fingerprint, *pieces = (cell for row in grid for cell in row if cell is not None)
        content = zlib.decompress(base64.b32decode("".join(pieces)))
    except (ValueError, TypeError, zlib.error):
        raise TableBayesError(
            f'the hidden sheet "{ORIGINAL}" was changed, from cell A1 down; undo that, or export the model again'
        ) from None
    model = file.from_json(content, ORIGINAL)
    sheets = layout(model)
    if fingerprint != _fingerprint(sheets):
        raise TableBayesError(
            "another version of tablebayes wrote it, with other sheets, so its edits cannot be told; upgrade tablebayes"
        )
    return model, sheets


def _fingerprint(sheets: Sequence[Sheet]) -> int:
    """Of the formulas and texts. The last digit of a number may differ between machines."""
    checksum = 0
    for row in (row for sheet in sheets for row in sheet.rows):
        texts = (cell.formula or (cell.value if isinstance(cell.value, str) else "") for cell in row)
        checksum = zlib.crc32("\0".join(texts).encode(), checksum)
    return checksum
