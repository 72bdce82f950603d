"""JSON Lines, or one JSON array of objects. A key may first appear in any record, and its values may change type."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tablebayes.base.errors import TableBayesError
from tablebayes.io.files.input import LONGEST_LINE, InputFile
from tablebayes.io.files.lines import Record, lines_of, parsed
from tablebayes.io.files.tidy import RowLog
from tablebayes.io.options import ReadOptions
from tablebayes.io.spool import Spooled
from tablebayes.io.table import Expected, Table, Watch

START, BETWEEN = re.compile(r"\s*\["), re.compile(r"[\s,]*")


def open_json(file: InputFile, options: ReadOptions, expected: Expected, watch: Watch, is_array: bool) -> Table:
    encoding, guesses = file.encoding(options.encoding)
    log = RowLog(file.label, options.skip_bad_rows, expected.keeps_places, "record" if is_array else "line")
    records = _items(file, encoding) if is_array else lines_of(file, encoding)
    table = Spooled(file.label, watch(parsed(records, _cells, log), "Reading"), is_untyped=True)
    if not table.dtypes:
        raise TableBayesError(f"{file.label} is empty; give data with rows")
    table.guesses, table.skipped = guesses, log.notes
    return table


def _items(file: InputFile, encoding: str) -> Iterator[Record]:
    """Yield the text of each item of an array, which may be one line of any length."""
    decode, text, number = json.JSONDecoder().raw_decode, None, 0
    for part, share in file.texts(encoding, by_lines=False):
        text, at = START.sub("", part, count=1) if text is None else text + part, 0
        try:
            while True:
                start = BETWEEN.match(text, at).end()  # type: ignore[union-attr]
                at, number = decode(text, start)[1], number + 1
                yield number, text[start:at], share
        except (ValueError, RecursionError):  # the item goes on in the next part, or is broken
            text = text[start:]
        if len(text) > LONGEST_LINE:
            break
    if (text or "").strip() != "]":
        raise TableBayesError(f"{file.label} is not valid JSON from record {number + 1:,} on; correct it")


def _cells(text: str) -> dict[str, Any]:
    try:
        row = json.loads(text)
        if "\\ud" in text.lower():
            json.dumps(row, ensure_ascii=False).encode()  # half a surrogate pair is no text
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise ValueError("is not one whole JSON object")
    return _flat(row) if text.count("{") > 1 else row


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """Flatten nested objects: {"a": {"b": 1}} is the column a.b."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= {f"{key}.{inner}": v for inner, v in _flat(value).items()} if isinstance(value, dict) else {key: value}
    return flat
