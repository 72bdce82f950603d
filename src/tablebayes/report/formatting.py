"""How the page colours classes, and writes names and numbers for a reader who does not program."""

import math
import re

from markupsafe import Markup

from tablebayes.base.arrays import Floats
from tablebayes.base.formatting import escaped
from tablebayes.model.conventions import FLOOR
from tablebayes.model.importance import effects

PALETTE = ("#4f93d8", "#ee8a3c", "#45b08c", "#a982d6", "#e5738a", "#c9b437", "#4fc0d4", "#a3866b")
OTHER, POSITIVE = PALETTE[:2]
ROUND_SHARES = (0.002, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
NEUTRAL = 0.005  # points, which would be written as 0.00
LONG_WORD = re.compile(r"[^\s-]{20,}")  # may not fit its place on a phone
JOINT = re.compile(r"(?<=[_./])(?=[^\W\d_])|(?<=[a-z])(?=[A-Z])")  # in snake_case, dotted.names and CamelCase


def class_colours(classes: int, positive: int | None) -> list[str]:
    """Return a colour for each class. Where there are too many to tell apart they share one, and go by their names."""
    if positive is not None:
        return [POSITIVE if at == positive else OTHER for at in range(classes)]
    return list(PALETTE[:classes]) if classes <= len(PALETTE) else [OTHER] * classes


def as_text(value: object) -> Markup:
    """Escape a value that is not yet markup. A long name may then wrap between its parts."""
    if isinstance(value, Markup):
        return value
    # No NUL survives `escaped`, so it can mark the places.
    text = LONG_WORD.sub(lambda word: JOINT.sub("\0", word[0]), escaped(value))
    return Markup("<wbr>").join(text.split("\0"))


def scale_for(largest: float) -> float:
    """Return the round share at which to end an axis."""
    return next((top for top in ROUND_SHARES if largest <= top), 1.0)


def digits_for(share: float) -> int:
    """Return how many decimals the percentages need that are compared with this share."""
    rarer = min(share, 1 - share)
    return 0 if rarer >= 0.05 else 1 if rarer >= 0.005 else 2


def probability(chance: float) -> str:
    """Four decimals, or as many as give two digits."""
    return f"{chance:.{max(4, 1 - math.floor(math.log10(chance)))}f}" if chance >= 1e-8 else f"{chance:.2g}"


def fixed(number: float | None, digits: int = 3) -> str:
    return "–" if number is None else f"{number:z,.{digits}f}".replace("-", "−")


def effect_text(points: Floats, class_: int) -> str:
    """Write a group's effect on a class, given its points for each. That is endless where it rules some class out."""
    effect = float(effects(points)[class_])
    if abs(effect) < NEUTRAL:
        return "0"
    return ("+" if effect > 0 else "−") + ("∞" if points.min() <= FLOOR else fixed(abs(effect), 2))


def rows_text(rows: float | None) -> str:
    """Write a number of rows. Sample weights make fractions, of which a reader needs no more than three digits."""
    return "–" if rows is None else f"{rows:,.0f}" if rows >= 100 else f"{rows:.3g}"


def in_rows(rows: float) -> str:
    return f"{rows_text(rows)} {'row' if rows == 1 else 'rows'}"
