"""How the page colours classes, and writes numbers and groups for a reader who does not program."""

import math
import re

from rich.cells import cell_len, set_cell_size

from tablebayes.base.formatting import escaped

# Light enough to carry dark text.
PALETTE = ("#6fa9e6", "#f5a95b", "#68c6a3", "#c3a0e3", "#ef909c", "#dccb5f", "#7fd0df", "#bba38c")
GOLDEN_ANGLE = 137.508
INTERVAL = re.compile(r"\((.+), (.+)\]")
ENDING = re.compile(r" (?:and [0-9,]+ more\}|to (?P<upper>-?[0-9][0-9 :.e+-]*))$")


def colour(at: int) -> str:
    """Return the colour of the class at this position."""
    return PALETTE[at] if at < len(PALETTE) else f"hsl({at * GOLDEN_ANGLE % 360:.0f} 55% {70 + at % 2 * 9}%)"


def probability(chance: float) -> str:
    """Four decimals, or as many as give two digits."""
    return f"{chance:.{max(4, 1 - math.floor(math.log10(chance)))}f}" if chance >= 1e-8 else f"{chance:.2g}"


def fixed(number: float | None, digits: int = 3) -> str:
    return "–" if number is None else f"{number:z,.{digits}f}".replace("-", "−")


def group_text(label: str, type_: str) -> str:
    """An interval without its brackets. Other labels are users' values, and stay as they are."""
    return label if type_ == "category" else INTERVAL.sub(r"> \1 to \2", label).replace("<= ", "≤ ")


def shortened(text: str, cells: int) -> str:
    """Cut a text to a width, in which a Chinese character is two. The end stays, as long names often start alike."""
    text = escaped(text)
    if cell_len(text) <= cells:
        return text
    ending = ENDING.search(text)
    if ending and (room := cells - len(ending[0]) - 1) >= 0:  # a part of a number would mislead
        return f"{set_cell_size(text, 0 if ending['upper'] else room).rstrip()}…{ending[0]}"
    tail = cells // 3
    return f"{set_cell_size(text, cells - tail - 1).rstrip()}…{set_cell_size(text[::-1], tail)[::-1].lstrip()}"
