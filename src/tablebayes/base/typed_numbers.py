"""A single number as a person types it, in an option or in a cell of a model's table."""

import re
from fractions import Fraction
from typing import Any

DECIMAL_COMMA = re.compile(r"(?![1-9]\d{0,2},\d{3}$)-?\d+,\d+")  # 1,000 could mean two things


def parse_number(cell: Any) -> float:
    """Read a number, or text such as 0.25, 0,25, 25% or 1/4."""
    if isinstance(cell, bool):
        raise TypeError(cell)
    if not isinstance(cell, str):
        return float(cell)
    text = cell.strip()
    if text.endswith("%"):
        return float(Fraction(repr(parse_number(text[:-1]))) / 100)
    if "/" in text:
        above, below = map(float, text.split("/"))
        return above / below
    return float(text.replace(",", ".") if DECIMAL_COMMA.fullmatch(text) else text)
