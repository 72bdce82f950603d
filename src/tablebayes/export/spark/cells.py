"""Searching each input once, however many features read it.

An input's values fall into *cells*, within which no matcher tells them apart. Spark finds a row's cell, and the
library's own matchers say beforehand which slot each cell is in.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tablebayes.base.kinds import Kind, to_number
from tablebayes.export.fields import LARGEST_EXACT
from tablebayes.export.spark.dialect import NeedsPython, OnFrame, array
from tablebayes.export.spark.folding import folded
from tablebayes.model.groups import Intervals
from tablebayes.scoring.plan import USUAL_WORDS, Cuts, Exact, Folded, Matcher, MissingWords

MOST_CUTS = 250  # of an input. Java does not compile a longer search
MOST_TEXTS = 500  # of an input. They are searched one by one, so Python is quicker with more


class Cells(NamedTuple):
    value: str  # SQL for what is searched
    cell: str  # SQL for its cell, counting from 0
    slots: Mapping[Matcher, Sequence[int]]  # by cell


def cells_of(matchers: Sequence[Matcher], name: str, dialect: OnFrame) -> Cells:
    """Return the cells of the input that all these matchers read. `name` is how to refer to their `value`."""
    return (_of_text if matchers[0].input.kind is Kind.TEXT else _of_number)(matchers, name, dialect)


def _of_number(matchers: Sequence[Matcher], name: str, dialect: OnFrame) -> Cells:
    """Cell 0 is missing, and each other ends at a cut. A category lies between two cuts of its own."""
    if any(isinstance(matcher.groups, Intervals) and matcher.groups.names for matcher in matchers):
        raise NeedsPython("a value may be the name of an interval")
    codes = {matcher: _codes(matcher) for matcher in matchers if isinstance(matcher.first, Exact)}
    ends = {cut for matcher in matchers if isinstance(matcher.first, Cuts) for cut in matcher.first.cuts}
    ends |= {end for own in codes.values() for code in own for end in (math.nextafter(code, -math.inf), code)}
    cuts = sorted(ends)
    if len(cuts) > MOST_CUTS:
        raise NeedsPython("too many cuts")

    def slot(matcher: Matcher, high: float) -> int:
        return codes[matcher].get(high, matcher.default_slot) if matcher in codes else matcher.slot(high)

    return Cells(
        dialect.value(matchers[0].input),
        f"IF({name} IS NULL OR ISNAN({name}), 0, {_bisected(name, cuts, 1, dialect)})",
        {own: [own.missing_slot, *(slot(own, high) for high in [*cuts, math.inf])] for own in matchers},
    )


def _codes(matcher: Matcher) -> dict[float, int]:
    """Return the slots of a matcher's categories, by their values as doubles."""
    assert isinstance(matcher.first, Exact)
    if any(isinstance(value, int) and abs(value) >= LARGEST_EXACT for value in matcher.first.slots):
        raise NeedsPython("a double cannot hold its codes")
    return {to_number(value, matcher.input.kind): slot for value, slot in matcher.first.slots.items()}


def _bisected(name: str, cuts: Sequence[float], first: int, dialect: OnFrame) -> str:
    """Give `first` plus the number of cuts below a value."""
    if not cuts:
        return str(first)
    half = len(cuts) // 2
    lower = _bisected(name, cuts[:half], first, dialect)
    upper = _bisected(name, cuts[half + 1 :], first + half + 1, dialect)
    return f"IF({name} <= {dialect.bound(cuts[half])}, {lower}, {upper})"


def _of_text(matchers: Sequence[Matcher], name: str, dialect: OnFrame) -> Cells:
    """The cells are: missing; each known text; each word for missing, padded; each folded key; and all else.

    A known text is found by its 64-bit hash, as in the library. Only others are trimmed and folded, which is slow.
    """
    rules = [rule for matcher in matchers for rule in matcher.rules]
    known = sorted({*USUAL_WORDS, *(str(text) for rule in rules if isinstance(rule, Exact) for text in rule.slots)})
    words = sorted({word for rule in rules if isinstance(rule, MissingWords) for word in rule.words})
    keys = sorted({key for rule in rules if isinstance(rule, Folded) for key in rule.slots})
    if len(known) > MOST_TEXTS:
        raise NeedsPython("too many categories")
    padding = " " * (max(map(len, known)) + 1)  # which no known text has

    def slots(matcher: Matcher) -> list[int]:
        by_key = {key: slot for rule in matcher.rules if isinstance(rule, Folded) for key, slot in rule.slots.items()}
        examples = [None, *known, *(word + padding for word in words)]
        others = matcher.default_slot
        return [*map(matcher.slot, examples), *(by_key.get(key, others) for key in keys), others]

    text = dialect.value(matchers[0].input)
    searches = [
        (name, [f"XXHASH64({dialect.text(own)})" for own in known]),
        (dialect.trim.format(text), [*map(dialect.text, words)]),
        (folded(text, keys, dialect), [*map(dialect.text, keys)]),
    ]
    tries, before = [], 0
    for value, among in searches:
        if among:  # a position counts from 1, and 0 is none
            cells = array(["NULL", *range(before + 1, before + len(among) + 1)])
            tries.append(f"{cells}[ARRAY_POSITION({array(among)}, {value})]")
        before += len(among)
    cell = f"IF({text} IS NULL, 0, COALESCE({', '.join(tries)}, {before + 1}))"
    return Cells(f"XXHASH64({text})", cell, {matcher: slots(matcher) for matcher in matchers})
