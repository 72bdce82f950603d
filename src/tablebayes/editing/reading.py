"""Reading a class table or a feature table from a frame, a dict or a file."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tablebayes.base.errors import TableBayesError, nearest, quoted
from tablebayes.base.folding import fold
from tablebayes.base.kinds import is_blank
from tablebayes.editing.escaping import list_cell, unquote
from tablebayes.editing.rows import TableRow
from tablebayes.io.open import open_source
from tablebayes.io.series import comes_from


def is_text_file(table: Any) -> bool:
    """Return whether the table is a file whose cells are read as text, with no types."""
    return isinstance(table, str | os.PathLike) and not os.fspath(table).lower().endswith(".parquet")


def read_rows(table: Any, what: str, required: Sequence[str], optional: Sequence[str]) -> list[TableRow]:
    """Return the rows that are not empty, with the given columns in any letter case. `what` is for messages."""
    source = open_source(_with_lists_as_text(table), required)
    spellings = {fold(name): name for name in source.names}
    if absent := [column for column in required if column not in spellings]:
        raise TableBayesError(
            f"the {what} has no column {quoted(absent)}; it needs {quoted(required)}, and has {quoted(source.names)}"
        )
    known = {column: spellings.pop(column) for column in (*required, *optional) if column in spellings}
    for unknown in spellings.values():
        if near := nearest(unknown, [column for column in optional if column not in known], likeness=0.8):
            raise TableBayesError(f'the {what} has a column "{unknown}"; if it means "{near}", name it so')
    plain = partial(_clean_cell, in_file=is_text_file(table))
    records = [
        dict(zip(known, map(plain, cells), strict=True))
        for batch in source.read(list(known.values()))
        for cells in zip(*(batch.raw(name).to_list() for name in known.values()), strict=True)
    ]
    return [
        TableRow(cells, partial(_place, what, number))
        for number, cells in enumerate(records, 1)
        if any(cell is not None for cell in cells.values())
    ]


def _place(what: str, number: int, column: str) -> str:
    return f'{what}, row {number:,}, column "{column}"'


def _clean_cell(cell: Any, in_file: bool) -> Any:
    if isinstance(cell, list):
        return list_cell(cell)
    if is_blank(cell):
        return None
    return unquote(cell.strip()) if in_file and isinstance(cell, str) else cell


def _with_lists_as_text(table: Any) -> Any:
    """Turn Python lists in cells into JSON text. A source would print them, which loses values."""
    if comes_from(table, "pandas") or isinstance(table, Mapping):
        return {name: _cells_as_text(cells) if _is_values(name) else cells for name, cells in table.items()}
    if isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        return [dict(zip(row, _cells_as_text(row.values()), strict=True)) for row in table]
    return table


def _is_values(name: object) -> bool:
    return fold(str(name)) in ("values", "values_2")


def _cells_as_text(cells: Any) -> list[Any]:
    return [list_cell(cell) if isinstance(cell, list | tuple | set | np.ndarray) else cell for cell in cells]
