"""Intervals as people write them, such as "<= 30", "31..40" and "(30, 40]", and the cuts between them."""

import math
import re
from datetime import datetime
from decimal import Context, Decimal
from typing import NamedTuple

from tablebayes.base.kinds import Kind, to_number
from tablebayes.editing.values import ISO_DATE

# Few enough that a spreadsheet, which compares 15, tells such a cut from the number above it.
JUST_BELOW = Context(prec=13)
JUST_BELOW_ZERO = -1e-15

MOMENT = r"\d{4}-\d\d-\d\d(?:[ t]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
NUMBER = r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
END = rf"{MOMENT}|{NUMBER}|[-+]?(?:inf|infinity|∞)"
SYMBOLS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "–": "-", "—": "-", "…": ".."})

# Each form, with whether it holds its low and its high end. None is for "30-40", which does not say.
FORMS = [
    (re.compile(form.replace(" ", r"\s*").replace("L", f"(?P<low>{END})").replace("H", f"(?P<high>{END})")), low, high)
    for form, low, high in [
        (r"(?:<=|=<|up to|at most) H", False, True),
        (r"H (?:or|and) (?:less|fewer|under|below)", False, True),
        (r"(?:<|under|below|less than|before) H", False, False),
        (r"(?:>=|=>|at least|from) L", True, False),
        (r"L (?:\+|(?:or|and) (?:more|over|above))", True, False),
        (r"(?:>|over|above|more than|after) L", False, False),
        (r"[(\]] L [,;-] H \]", False, True),
        (r"[(\]] L [,;-] H [)\[]", False, False),
        (r"\[ L [,;-] H \]", True, True),
        (r"\[ L [,;-] H [)\[]", True, False),
        (r"(?=(?P<low>.*))H", True, True),
        (r"L (?:\.\.+|-|to) H", None, None),
    ]
]


class LabelRange(NamedTuple):
    """The range in a label. Its ends are on the scale of cuts, with the typed decimals; an open end is infinite."""

    low: Decimal
    high: Decimal
    holds_low: bool | None
    holds_high: bool | None
    kind: Kind

    @property
    def is_point(self) -> bool:
        return self.low == self.high


def parse_range(label: str, kind: Kind | None = None) -> LabelRange | None:
    """Return the range that a label states, or None. A lone number or date is a range too."""
    text = label.strip().lower().translate(SYMBOLS)
    for form, holds_low, holds_high in FORMS:
        if match := form.fullmatch(text):
            ends = {"low": "-inf", "high": "inf"} | match.groupdict()
            dates = [end for end in ends.values() if ISO_DATE.match(end)]
            own = Kind.NUMBER if not dates else Kind.DATE if all(map(ISO_DATE.fullmatch, dates)) else Kind.TIMESTAMP
            try:
                low, high = (_parse_end(end, kind or own) for end in ends.values())
            except ValueError:
                return None
            return LabelRange(low, high, holds_low, holds_high, kind or own) if low <= high else None
    return None


def cut_between(below: LabelRange, above: LabelRange) -> float:
    """Return the cut between two ranges. Raises ValueError, with the cause, unless they adjoin."""
    high, low = below.high, above.low
    if high > low or (high == low and below.holds_high and above.holds_low):
        raise ValueError("overlap")
    if high < low:
        # 31..40 follows <= 30: nothing lies between them, to the decimals that were typed.
        step = Decimal(1).scaleb(min(0, int(high.as_tuple().exponent), int(low.as_tuple().exponent)))
        if low - high != step or False in (below.holds_high, above.holds_low):
            raise ValueError("leave a gap")
        return float(high)
    if below.holds_high is None and above.holds_low is None:
        raise ValueError("do not say which has their common end")
    if below.holds_high is False and above.holds_low is False:
        raise ValueError("both leave out their common end")
    if below.holds_high or above.holds_low is False:
        return float(high)
    if below.kind is Kind.DATE:
        return float(high - 1)
    return float(high.next_minus(JUST_BELOW)) if high else JUST_BELOW_ZERO


def _parse_end(text: str, kind: Kind) -> Decimal:
    if "inf" in text or "∞" in text:
        return Decimal(-math.inf if text.startswith("-") else math.inf)
    if bool(ISO_DATE.match(text)) == (kind is Kind.NUMBER):
        raise ValueError(text)
    if kind is not Kind.NUMBER:
        return Decimal(repr(to_number(datetime.fromisoformat(text), kind)).removesuffix(".0"))
    if not math.isfinite(float(text.replace(",", ""))):
        raise ValueError(text)
    return Decimal(text.replace(",", ""))
