"""Matching names and categories whatever their letter case and padding."""

import re
import unicodedata
from collections.abc import Collection, Iterable

WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")
FULL_WIDTH = {0xFEE0 + code: code for code in range(0x21, 0x7F)} | {0x3000: 0x20}  # East Asian forms of ASCII


def fold(text: str) -> str:
    """Remove what changes by accident: letter case, padding, width, how accents are encoded, and 1 becoming 1.0."""
    text = text if text.isascii() else unicodedata.normalize("NFC", text).translate(FULL_WIDTH)
    text = text.strip().casefold()
    return WHOLE_NUMBER.sub(r"\1", text) if text.endswith("0") else text


def by_folded(values: Iterable[object]) -> dict[str, str]:
    """Index the texts among `values` by their folded form, leaving out any form that two of them share."""
    found: dict[str, list[str]] = {}
    for value in values:
        if isinstance(value, str):
            found.setdefault(fold(value), []).append(value)
    return {folded: matches[0] for folded, matches in found.items() if len(matches) == 1}


def find_name(name: str, names: Collection[str]) -> str | None:
    """Return the one of `names` that `name` means: itself, or else the only one that folds alike."""
    return name if name in names else by_folded(names).get(fold(name))
