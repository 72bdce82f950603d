"""How the tables' text and lists are spelt in a file's cells, so that they come back exactly."""

import json
from collections.abc import Iterable
from contextlib import suppress

from tablebayes.base.kinds import Value, text_of
from tablebayes.base.missing import MISSING


def protected(text: str) -> str:
    """The text, in JSON's quotes if a reader might strip it or take it for missing."""
    is_safe = text == text.strip() and text.isprintable() and not text.startswith('"') and text not in MISSING
    return text if text and is_safe else json.dumps(text, ensure_ascii=False)


def unprotected(cell: str) -> str:
    if cell.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(cell))
    return cell


def list_cell(values: Iterable[Value]) -> str:
    """A JSON list, which also keeps a spreadsheet from turning 007 into 7."""
    return json.dumps([text_of(value) for value in values], ensure_ascii=False)


def listed(cell: str) -> list[str]:
    """The inverse of `list_cell`. Any other text is one value. Raises ValueError for a broken list."""
    return [text_of(value) for value in json.loads(cell)] if cell.startswith("[") else [cell]
