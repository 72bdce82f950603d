"""JSON Lines: an object to a line. A key may first appear on any line, and its values may change their type."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.limits import MOST_COLUMNS
from tablebayes.io.files.input import Input, encoding_of
from tablebayes.io.files.lines import LineReader
from tablebayes.io.options import ReadOptions
from tablebayes.io.series import to_series
from tablebayes.io.spool import Spooled
from tablebayes.io.table import Block, Table, Watch, block_rows


def open_json_lines(file: Input, options: ReadOptions, watch: Watch) -> Table:
    notes: list[str] = []
    reader = LineReader(file, encoding_of(file, options.encoding, notes), options.skip_bad_rows)
    table = Spooled(file.label, watch(_blocks(reader), "Reading"), is_untyped=True)
    if not table.dtypes:
        raise TableBayesError(f"{file.label} is empty; give data with rows")
    table.notes = notes + reader.notes
    return table


def _blocks(reader: LineReader) -> Iterator[Block]:
    names: dict[str, Any] = {}
    rows: list[dict[str, Any]] = []

    def block() -> Block:
        columns = [to_series(name, [row.get(name) for row in rows]) for name in names]
        rows.clear()
        return Block(pl.DataFrame(columns), reader.share)

    for row in reader.parsed(reader.lines(), _object):
        names |= row
        if len(names) > MOST_COLUMNS:
            raise TableBayesError(f"{reader.file.label} has more than {MOST_COLUMNS:,} keys, the limit for columns")
        rows.append(row)
        if names and len(rows) >= block_rows(4 * len(names)):  # Python's objects are large
            yield block()
    yield block()


def _object(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
        if "\\ud" in line.lower():
            json.dumps(row, ensure_ascii=False).encode()  # half a surrogate pair is no text
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise ValueError("is not one whole JSON object, as JSON Lines needs")
    return _flat(row) if line.count("{") > 1 else row


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """{"a": {"b": 1}} is the column a.b."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= {f"{key}.{inner}": v for inner, v in _flat(value).items()} if isinstance(value, dict) else {key: value}
    return flat
