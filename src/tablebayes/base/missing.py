"""The spellings of missing."""

from collections.abc import Sequence
from contextlib import suppress

# Missing in any column. Letter case matters: Na is sodium, and Nan is a name.
MISSING = frozenset({"?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "Null", "NaN", "nan", "NaT", "\\N"})
# In a target these are classes, as in "None" beside "1" and "2".
WORDS_FOR_NOTHING = frozenset({"none", "nil", "missing"})
# In any letter case, these are missing among numbers, dates or booleans. Among words they are words.
PLACEHOLDERS = frozenset(
    {"", "n.a.", "n.a", "-", "--", "---", "–", "\u2014", ".", "..", "0000-00-00", "0000-00-00 00:00:00"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | WORDS_FOR_NOTHING
    | {text.lower() for text in MISSING}
)


def is_placeholder(text: str, missing: Sequence[str] | None = None) -> bool:
    """Say whether trimmed text is missing among numbers. `missing` is the user's own list, if there is one."""
    return text.lower() in PLACEHOLDERS or text in (missing or ())


def missing_numbers(missing: Sequence[str] | None) -> list[float]:
    """Return the numbers among the user's spellings of missing, such as -999."""
    numbers = []
    for text in missing or ():
        with suppress(ValueError):
            numbers.append(float(text))
    return numbers
