"""The hidden sheet, which holds the model's file with the snapshot as one more entry."""

import base64
import json
import zlib
from typing import Any

from tablebayes.base.errors import TableBayesError
from tablebayes.excel.cells import Cell, Sheet
from tablebayes.excel.grids import Grid
from tablebayes.excel.snapshot import SheetColumn, Snapshot, TableArea
from tablebayes.model import file
from tablebayes.model.state import ModelState

HIDDEN = "tablebayes"
FORMAT = "workbook format 2"  # in A1; it changes with the snapshot's form or meaning, and not with the sheets
PIECE_LENGTH = 30_000  # a cell holds 32,767 characters


def hidden_sheet(model: ModelState, snapshot: Snapshot) -> Sheet:
    """Pack both as Base32, in which a spreadsheet finds nothing to correct. zlib's checksum shows any change."""
    document = json.loads(file.to_json(model)) | {"snapshot": snapshot._asdict()}
    packed = base64.b32encode(zlib.compress(json.dumps(document).encode())).decode()
    pieces = [packed[start : start + PIECE_LENGTH] for start in range(0, len(packed), PIECE_LENGTH)]
    return Sheet(HIDDEN, [[Cell(text)] for text in (FORMAT, *pieces)], [])


def read_hidden_sheet(grid: Grid) -> tuple[ModelState, Snapshot | None]:
    """Unpack the model and the snapshot. A version 1 workbook has no snapshot."""
    try:
        stated_format, *pieces = grid.values()
        document = json.loads(zlib.decompress(base64.b32decode("".join(pieces))))
    except (ValueError, TypeError, zlib.error):
        raise TableBayesError(
            f'the hidden sheet "{HIDDEN}" was changed, from cell A1 down; undo that, or export the model again'
        ) from None
    entry = document.pop("snapshot", None)
    if entry and stated_format != FORMAT:
        raise TableBayesError(f'{HIDDEN}!A1: it says "{stated_format}", not "{FORMAT}"; upgrade tablebayes')
    return file.from_json(json.dumps(document), HIDDEN), _from_entry(entry) if entry else None


def _from_entry(entry: dict[str, Any]) -> Snapshot:
    sheets = {name: [SheetColumn(*column) for column in columns] for name, columns in entry["sheets"].items()}
    features = {name: TableArea(*area) for name, area in entry["features"].items()}
    return Snapshot(sheets, TableArea(*entry["classes"]), features)
