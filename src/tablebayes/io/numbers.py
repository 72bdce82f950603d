"""Numbers as people write them: 1 234,5 or $1,234.50 or (12) or 7.5%."""

import unicodedata

import numpy as np
import polars as pl

from tablebayes.base.arrays import Floats
from tablebayes.io.pool import matching, replaced
from tablebayes.io.readings import Readings

EXACT = 2**53  # floats tell whole numbers apart only up to here

MONEY = r"(?:(?:US|R|C|A)?\$|[€£¥￥₹₽₩₺]|USD|EUR|GBP|CHF)"
BEFORE, AFTER = rf"[(+−–\s-]*{MONEY}?[(+−–\s-]*", rf"\s*(?:{MONEY}|%)?[)-]?"
GAP = "[ \u00a0\u202f\u2009'\u2019]"  # between thousands, with either decimal mark
NUMERIC = rf"^{BEFORE}[.,]?[0-9](?:[0-9.,]|{GAP}[0-9])*(?:[eE][+-]?[0-9]+)?{AFTER}$"
FULL_WIDTH = "[\uff10-\uff19]"  # the digits of East Asian keyboards
UNADORNED = r"^-?[0-9.,]+$"


def _written_with(mark: str, thousands: str) -> str:
    # India groups the higher digits in twos.
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{2,3}})*{thousands}[0-9]{{3}}|(?:{GAP}[0-9]{{3}})+)"
    return rf"^-?(?:{grouped}|[0-9]*)(?:{mark}[0-9]*)?(?:[eE][+-]?[0-9]+)?$"


WITH_POINT, WITH_COMMA = _written_with(r"\.", ","), _written_with(",", r"\.")


def number_readings(texts: pl.Series, decimal: str | None, points_are_plain: bool) -> Readings:
    """For texts without padding. With `points_are_plain`, 1.234 is not in doubt."""
    plain = _floats(texts)
    if np.isnan(plain).any() and len(wide := np.flatnonzero(matching(texts, FULL_WIDTH))):
        texts = texts.clone().scatter(wide, [unicodedata.normalize("NFKC", text) for text in texts.gather(wide)])
    point, comma = plain.copy(), plain.copy()
    is_open = np.isnan(plain)
    if decimal == "," or not (points_are_plain or decimal):
        is_open |= matching(texts, r"\.")
    rows = np.flatnonzero(is_open)
    point[rows] = comma[rows] = np.nan
    rows = rows[matching(texts.gather(rows), NUMERIC)]
    if len(rows):
        point[rows], comma[rows] = _both(texts.gather(rows))
    if decimal:
        return Readings(*[point if decimal == "." else comma] * 2)
    return Readings(point, comma)


def _both(texts: pl.Series) -> tuple[Floats, Floats]:
    factor = np.ones(len(texts))
    is_percent = np.zeros(len(texts), bool)
    if not matching(texts, UNADORNED).all():
        factor[matching(texts, r"^[^0-9]*[(−–-]|-$")] = -1
        factor[matching(texts, r"\(") != matching(texts, r"\)")] = np.nan
        is_percent = matching(texts, "%")
        texts = replaced(texts, f"^{BEFORE}|{AFTER}$", "")
    point, comma = np.full((2, len(texts)), np.nan)
    if len(rows := np.flatnonzero(matching(texts, WITH_POINT))):
        point[rows] = _floats(replaced(texts.gather(rows), f",|{GAP}", ""))
    if len(rows := np.flatnonzero(matching(texts, WITH_COMMA))):
        comma[rows] = _floats(replaced(replaced(texts.gather(rows), rf"\.|{GAP}", ""), ",", "."))
    for numbers in (point, comma):
        # Dividing by 100 can miss the nearest float, and so put a value on the wrong side of a cut.
        numbers[is_percent] = [float(f"{number / 100:.15g}") for number in numbers[is_percent]]
    return point * factor, comma * factor


def _floats(texts: pl.Series) -> Floats:
    return np.asarray(texts.cast(pl.Float64, strict=False).to_numpy(), np.float64)


def with_commas(texts: pl.Series) -> pl.Series:
    """Real numbers that were turned into text, for a table whose decimal mark was given as a comma."""
    return replaced(texts, r"\.", ",")


def are_integers(numbers: Floats, texts: pl.Series) -> bool:
    """Whether they are whole, and written so: 2.0 is a float, as a label must keep its type."""
    rows = np.flatnonzero(~np.isnan(numbers))
    is_whole = np.all(np.abs(numbers[rows]) < 2**63) and np.all(numbers[rows] == np.floor(numbers[rows]))
    return bool(is_whole and not matching(texts.gather(rows), r"[.,]00?$").any())
