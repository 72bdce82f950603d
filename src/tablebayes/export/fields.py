"""What every export takes in and gives out.

An export sees a column as text or as a double. A date, a timestamp or a boolean becomes a double on the scale
of the cuts, so that no format needs more than one way to compare numbers and one to compare texts.
"""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, text_of, to_number
from tablebayes.base.missing import MISSING
from tablebayes.model.classes import class_name
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories, Groups, Intervals
from tablebayes.model.state import ModelState

PREDICTION = "prediction"
LARGEST_EXACT = 2**53  # from here on, neighbouring integers can be one double
MISSING_WORDS = sorted(MISSING)  # missing among texts, unless they are categories of the model
# Patterns in the syntax of RE2 and Java.
PADDING = r"[\p{Z}\t-\r\x1c-\x1f\x85]*"
BLANK = f"^{PADDING}$"
MISSING_TEXT = f"^{PADDING}(?:{'|'.join(map(re.escape, MISSING_WORDS))})?{PADDING}$"


class Field(NamedTuple):
    """A column as an export reads it."""

    column: str
    kind: Kind


class Range(NamedTuple):
    """The doubles in (low, high] fall in this slot. None is an open end."""

    low: float | None
    high: float | None
    slot: int


def field_of(groups: Groups) -> Field:
    """Codes too long for a double are read as their digits."""
    is_long = isinstance(groups, Categories) and any(
        isinstance(value, int) and abs(value) >= LARGEST_EXACT for value in groups.slot_of
    )
    return Field(groups.column, Kind.TEXT if is_long else groups.kind)


def sides_of(features: Iterable[Feature]) -> list[Groups]:
    """Each different grouping of a column, once. Pairs often share theirs."""
    return list(dict.fromkeys(groups for feature in features for groups in feature.groups))


def input_kinds(model: ModelState, format_: str) -> dict[str, Kind]:
    """For formats that declare one type for each column."""
    kinds: dict[str, Kind] = {}
    for column, kind in map(field_of, sides_of(model.shown)):
        if kinds.setdefault(column, kind) is not kind:
            raise TableBayesError(
                f'{format_} cannot read "{column}" both as codes of over 15 digits and as a number; '
                "fit with that column as text"
            )
    return kinds


def texts_of(groups: Categories) -> dict[str, int]:
    """The slot of each category of a text field."""
    return {text_of(value): slot for value, slot in groups.slot_of.items()}


def loose_texts_of(groups: Categories) -> dict[str, int]:
    """The slots of texts in lower case and without padding, by which the library too knows "RED " for "red"."""
    return {key: groups.slot_of[value] for text, value in groups.by_folded.items() for key in loose_keys(text)}


def loose_keys(spelling: str) -> list[str]:
    """What an engine's lower-casing and trimming leave of texts with this loose spelling: 1 is also 1.0."""
    return [spelling, f"{spelling}.0"] if fold(f"{spelling}.0") == spelling else [spelling]


def ranges_of(groups: Groups) -> list[Range]:
    """The slots of a field of doubles, in ascending order. A category is a range that holds a single double."""
    if isinstance(groups, Intervals):
        return [Range(low, high, slot) for slot, (low, high) in enumerate(pairwise((None, *groups.cuts, None)))]
    numbers = sorted((to_number(value, groups.kind), slot) for value, slot in groups.slot_of.items())
    return [
        Range(None if x == -math.inf else math.nextafter(x, -math.inf), None if x == math.inf else x, slot)
        for x, slot in numbers
    ]


def output_names(model: ModelState) -> list[str]:
    return [PREDICTION, *(f"p_{class_name(label)}" for label in model.classes)]


def refuse_clashes(columns: Iterable[str], outputs: Sequence[str], format_: str) -> None:
    if clashes := [column for column in columns if column in outputs]:
        raise TableBayesError(
            f"{format_} cannot give an input and an output the same name; "
            f"rename the column {quoted(clashes)} and fit again"
        )


def free_prefix(names: Iterable[str]) -> str:
    """A start for working names that none of `names` has."""
    return "_" * (1 + max((len(name) - len(name.lstrip("_")) for name in names), default=0))
