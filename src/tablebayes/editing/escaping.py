"""Escaping text and lists in the cells of a file, so that they are read back exactly."""

import json
from collections.abc import Iterable
from contextlib import suppress

from tablebayes.base.kinds import Value, text_of
from tablebayes.base.missing import MISSING


def quote_if_needed(text: str) -> str:
    """Return the text, as a JSON string if a reader might strip it or take it for missing."""
    is_safe = text == text.strip() and text.isprintable() and not text.startswith('"') and text not in MISSING
    return text if text and is_safe else json.dumps(text, ensure_ascii=False)


def unquote(cell: str) -> str:
    if cell.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(cell))
    return cell


def list_cell(values: Iterable[Value]) -> str:
    """Write the values as a JSON list of texts, which also keeps a spreadsheet from turning 007 into 7."""
    return json.dumps([text_of(value) for value in values], ensure_ascii=False)


def parse_list_cell(cell: str) -> list[str]:
    """Read what `list_cell` wrote, and any other text as one value. Raises ValueError for a broken list."""
    return [text_of(value) for value in json.loads(cell)] if cell.startswith("[") else [cell]
