"""Keeping a spreadsheet from running text in a CSV file, by an apostrophe that reading takes off again.

Text that has apostrophes before a formula already gets one more, so no two texts are written alike.
"""

import numpy as np
import polars as pl

from tablebayes.base.arrays import Flags
from tablebayes.io.pool import matching, taken

FORMULA = r"^'*\s*[=@+-]"
# Numbers, phone numbers and lone signs can call no function and name no cell.
HARMLESS = r"^'*\s*[+-](?:[0-9 ().,/-]*%?|[0-9.]+[eE][+-]?[0-9]+|inf)\s*$"


def defused(texts: pl.Series) -> pl.Series:
    rows = np.flatnonzero(_is_formula(texts))
    return texts.clone().scatter(rows, ["'" + text for text in taken(texts, rows)]) if len(rows) else texts


def restored(texts: pl.Series) -> pl.Series:
    rows = np.flatnonzero(matching(texts, "^'"))
    rows = rows[_is_formula(taken(texts, rows))]
    return texts.clone().scatter(rows, [text[1:] for text in taken(texts, rows)]) if len(rows) else texts


def _is_formula(texts: pl.Series) -> Flags:
    found = matching(texts, FORMULA)
    return found & ~matching(texts, HARMLESS) if found.any() else found
