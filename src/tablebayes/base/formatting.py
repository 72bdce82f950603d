"""Numbers and users' text, written for a reader. The terminal and the report share these."""

import re

# Control characters could move the cursor or recolour the screen, and direction marks reorder a line.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escaped(text: object) -> str:
    return UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def percent(share: float | None, digits: int = 1) -> str:
    """Write a share as a percentage, without rounding it to 0% or 100%."""
    if share is None:
        return "–"
    least = 0.01 / 10**digits
    if 0 < share < least / 2:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least / 2 <= share < 1 else f"{share:.{digits}%}"


def count_text(count: float | None) -> str:
    if count is None:
        return ""
    return f"{count:,.0f}" if count == round(count) else f"{count:,.6g}" if count < 1e5 else f"{count:,.1f}"
