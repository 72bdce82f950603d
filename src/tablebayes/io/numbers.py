"""Numbers as people write them: 1 234,5 or $1,234.50 or (12) or 7.5%."""

import unicodedata

import numpy as np
import polars as pl

from tablebayes.base.arrays import Floats
from tablebayes.base.reading_rules import BOUND_NUDGE
from tablebayes.io.pool import matching, replaced, taken
from tablebayes.io.readings import Readings

EXACT = 2**53  # floats tell whole numbers apart only up to here

MONEY = r"(?:(?:US|R|C|A)?\$|[€£¥￥₹₽₩₺]|USD|EUR|GBP|CHF)"
SIGNS = r"[(+−–\s-]{0,12}"  # bounded, or a long run of dashes would take quadratic time
BEFORE, AFTER = rf"{SIGNS}{MONEY}?{SIGNS}", rf"\s{{0,8}}(?:{MONEY}|%)?[)-]?"
GAP = "[ \u00a0\u202f\u2009'\u2019]"  # between thousands, with either decimal mark
NUMERIC = rf"^{BEFORE}[.,]?[0-9](?:[0-9.,]|{GAP}[0-9])*(?:[eE][+-]?[0-9]+)?{AFTER}$"
FULL_WIDTH = "[\uff10-\uff19]"  # the digits of East Asian keyboards
BELOW, ABOVE = r"^[<\uff1c]", r"^[>\uff1e]"
# <0.4, >=90, 65+, or a named limit such as <LOD
BOUND = r"^(?:(?:[<>\uff1c\uff1e]=?|[≤≥])\s?-?[0-9.,]{1,20}%?|[0-9.,]{1,20}\+|[<>]=? ?[A-Za-z]{1,20})$"
TIME_OF_DAY = (
    r"(?i)^(?:(?:[01]?[0-9]|2[0-4]):[0-5][0-9]|[0-9]{1,5}:[0-5][0-9]:[0-5][0-9](?:[.,][0-9]{1,9})?)(?: ?[ap]m)?$"
)
UNADORNED = r"^-?[0-9.,]+$"


def _number_pattern(mark: str, thousands: str) -> str:
    # India groups the higher digits in twos.
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{2,3}})*{thousands}[0-9]{{3}}|(?:{GAP}[0-9]{{3}})+)"
    return rf"^-?(?:{grouped}|[0-9]*)(?:{mark}[0-9]*)?(?:[eE][+-]?[0-9]+)?$"


WITH_POINT, WITH_COMMA = _number_pattern(r"\.", ","), _number_pattern(",", r"\.")


def number_readings(texts: pl.Series, decimal: str | None, points_are_plain: bool) -> Readings:
    """Read trimmed texts with either decimal mark. With `points_are_plain`, 1.234 is not in doubt."""
    plain = _floats(texts)
    if np.isnan(plain).any() and len(wide := np.flatnonzero(matching(texts, FULL_WIDTH))):
        texts = texts.clone().scatter(wide, [unicodedata.normalize("NFKC", text) for text in taken(texts, wide)])
    point, comma = plain.copy(), plain.copy()
    is_open = np.isnan(plain)
    if decimal == "," or not (points_are_plain or decimal):
        is_open |= matching(texts, r"\.")
    rows = np.flatnonzero(is_open)
    point[rows] = comma[rows] = np.nan
    rows = rows[matching(taken(texts, rows), NUMERIC)]
    if len(rows):
        point[rows], comma[rows] = _read_both_ways(taken(texts, rows))
    if decimal:
        return Readings(*[point if decimal == "." else comma] * 2)
    return Readings(point, comma)


def bound_readings(texts: pl.Series, decimal: str | None, points_are_plain: bool) -> Readings:
    """Read cells that match BOUND: <0.4 as just below 0.4, and <LOD as below every number."""
    limits = replaced(texts, r"^[^0-9A-Za-z.,-]+|\+$", "")
    side = (matching(texts, ABOVE).astype(float) - matching(texts, BELOW)) * ~matching(texts, "=")
    named = np.where(matching(texts, ABOVE), np.inf, -np.inf)
    is_named = matching(limits, "^[A-Za-z]")
    readings = number_readings(limits, decimal, points_are_plain)
    nudged = (
        limit + side * BOUND_NUDGE * np.where(limit == 0, 1, np.abs(limit)) for limit in np.where(is_named, 0, readings)
    )
    return Readings(*(np.where(is_named, named, numbers) for numbers in nudged))


def seconds_of(times: pl.Series) -> Floats:
    """Read cells that match TIME_OF_DAY as seconds since midnight."""

    def seconds(text: str) -> float:
        hours, minutes, *rest = map(float, text.rstrip(" apm").replace(",", ".").split(":"))
        hours = hours % 12 + 12 * text.endswith("pm") if text.endswith("m") else hours
        return 3600 * hours + 60 * minutes + sum(rest)

    return np.array([seconds(text.lower()) for text in times.to_list()], np.float64)


def _read_both_ways(texts: pl.Series) -> tuple[Floats, Floats]:
    factor = np.ones(len(texts))
    is_percent = np.zeros(len(texts), bool)
    if not matching(texts, UNADORNED).all():
        factor[matching(texts, r"^[^0-9]*[(−–-]|-$")] = -1
        factor[matching(texts, r"\(") != matching(texts, r"\)")] = np.nan
        is_percent = matching(texts, "%")
        texts = replaced(texts, f"^{BEFORE}|{AFTER}$", "")
    point, comma = np.full((2, len(texts)), np.nan)
    if len(rows := np.flatnonzero(matching(texts, WITH_POINT))):
        point[rows] = _floats(replaced(taken(texts, rows), f",|{GAP}", ""))
    if len(rows := np.flatnonzero(matching(texts, WITH_COMMA))):
        comma[rows] = _floats(replaced(replaced(taken(texts, rows), rf"\.|{GAP}", ""), ",", "."))
    for numbers in (point, comma):
        # Dividing by 100 can miss the nearest float, and so put a value on the wrong side of a cut.
        numbers[is_percent] = [float(f"{number / 100:.15g}") for number in numbers[is_percent]]
    return point * factor, comma * factor


def _floats(texts: pl.Series) -> Floats:
    return np.asarray(texts.cast(pl.Float64, strict=False).to_numpy(), np.float64)


def with_commas(texts: pl.Series) -> pl.Series:
    """Respell typed numbers that were turned into text, for a table whose decimal mark was given as a comma."""
    return replaced(texts, r"\.", ",")


def are_integers(numbers: Floats, texts: pl.Series) -> bool:
    """Say whether numbers are whole, and written so: 2.0 is a float, as a label must keep its type."""
    rows = np.flatnonzero(~np.isnan(numbers))
    is_whole = np.all(np.abs(numbers[rows]) < 2**63) and np.all(numbers[rows] == np.floor(numbers[rows]))
    return bool(is_whole and not matching(taken(texts, rows), r"[.,]00?$").any())
