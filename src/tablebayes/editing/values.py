"""Parsing classes and categories that were written as text."""

import re
from collections.abc import Sequence
from contextlib import suppress

from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, Value, from_text

# A leading zero or a plus marks a code, such as 007 or a phone number.
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def parse_value(text: str, kind: Kind) -> Value:
    """Read the text as a value of that kind. Raises ValueError if it is not one."""
    value = text if kind is Kind.TEXT else from_text(text.strip().lower(), kind)
    if value != value or getattr(value, "tzinfo", None):
        raise ValueError(text)
    return value


def infer_kind(texts: Sequence[str]) -> Kind:
    """Return the first kind that can read all the texts without merging any two."""
    for kind, shape in (
        (Kind.BOOLEAN, None),
        (Kind.NUMBER, PLAIN_NUMBER.fullmatch),
        (Kind.DATE, ISO_DATE.fullmatch),
        (Kind.TIMESTAMP, ISO_DATE.match),
    ):
        if texts and (shape is None or all(shape(text.strip()) for text in texts)):
            with suppress(ValueError):
                if len({parse_value(text, kind) for text in texts}) == len(set(map(fold, texts))):
                    return kind
    return Kind.TEXT
