"""Formats whose records are parsed one by one, in Python. That is slow, so it is done once."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.limits import MOST_COLUMNS
from tablebayes.io.files.input import InputFile
from tablebayes.io.files.tidy import RowLog
from tablebayes.io.series import to_series
from tablebayes.io.table import Block, block_rows

# Columns are stored whole, so the table may span this many cells, and so many more for each that a record names.
FREE_CELLS, CELLS_PER_VALUE = 5_000_000, 1_000

Record = tuple[int, Any, float]  # its number, its text or object, and the share of the file that has been read


def lines_of(file: InputFile, encoding: str) -> Iterator[Record]:
    """Yield the lines that are not blank, trimmed."""
    number = 0
    for text, share in file.texts(encoding):
        for line in text[:-1].split("\n"):
            number += 1
            if line := line.strip():
                yield number, line, share


def parsed(
    records: Iterable[Record], parse: Callable[[Any], dict[str, Any]], log: RowLog, absent: Mapping[str, Any] = {}
) -> Iterator[Block]:
    """Gather records into blocks. `parse` gives one's cells by column, or raises a ValueError that names its fault.

    `absent` has the columns that are known beforehand, each with its value in a record that leaves it out.
    """
    names = dict(absent)
    rows: list[dict[str, Any] | None] = []

    def block(share: float) -> Block:
        columns = {name: [absent.get(name)] * len(rows) for name in names}
        for at, row in enumerate(rows):
            for name, value in (dict.fromkeys(absent) if row is None else row).items():
                columns[name][at] = value
        frame = pl.DataFrame([to_series(name, cells) for name, cells in columns.items()])
        return Block(frame, share, [at for at, row in enumerate(rows) if row is None])

    values = 0
    for height, (number, record, share) in enumerate(records, 1):
        try:
            rows.append(row := parse(record))
            names |= row
            values += max(len(row), len(absent))
        except ValueError as error:
            log.add_bad(number, str(error))
            rows += [None] * log.keeps_places
        if len(names) > MOST_COLUMNS:
            raise TableBayesError(f"{log.label} has more than {MOST_COLUMNS:,} keys, the limit for columns")
        if height * len(names) > FREE_CELLS + CELLS_PER_VALUE * values:
            raise TableBayesError(
                f"the records of {log.label} share almost no keys; give each field the same key in all"
            )
        if names and len(rows) >= block_rows(len(names)):
            yield block(share)
            rows.clear()
    yield block(1.0)
