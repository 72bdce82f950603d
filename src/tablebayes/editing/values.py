"""Classes and categories that were written as text."""

import re
from collections.abc import Sequence
from contextlib import suppress

from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, Value, from_text

# A leading zero or a plus marks a code, such as 007 or a phone number.
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def value_in(text: str, kind: Kind) -> Value:
    """Raises ValueError if the text is not of that kind."""
    value = text if kind is Kind.TEXT else from_text(text.strip().lower(), kind)
    if value != value or getattr(value, "tzinfo", None):
        raise ValueError(text)
    return value


def kind_of_texts(texts: Sequence[str]) -> Kind:
    """The kind that reads all the texts and keeps them apart."""
    for kind, shape in (
        (Kind.BOOLEAN, None),
        (Kind.NUMBER, PLAIN_NUMBER.fullmatch),
        (Kind.DATE, ISO_DATE.fullmatch),
        (Kind.TIMESTAMP, ISO_DATE.match),
    ):
        if texts and (shape is None or all(shape(text.strip()) for text in texts)):
            with suppress(ValueError):
                if len({value_in(text, kind) for text in texts}) == len(set(map(fold, texts))):
                    return kind
    return Kind.TEXT
