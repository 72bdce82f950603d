"""Splitting texts into terms, by the rule in model/terms.py."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Positions
from tablebayes.base.kernels import kernel
from tablebayes.model import terms
from tablebayes.model.terms import BEGINNING, PHONE_DIGITS, PHONE_GAP, TermRule

Characters = NDArray[np.uint32]

CHUNK = 1 << 17  # characters that are split at once, so that the work stays in cache
# A cell is a folded character, with these flags above its code point.
CODE = (1 << 21) - 1
LETTER, UNSPACED, ALONE, MARK, DIGIT, DIALLING, MAILBOX, DOMAIN, AT = (1 << bit for bit in range(21, 30))
EMAIL, NUMBER = (ord(mark) | ALONE | MARK for _, mark, _ in terms.MASKS)
SPACE, AND_SO_ON = ord(" "), ord(terms.AND_SO_ON)
# The terms that no text spells. A mark's code point is the position of its name.
NAMES = (terms.START, *(name for _, _, name in terms.MASKS), terms.END, *terms.LENGTHS.values())
START, END, FIRST_LENGTH = (NAMES.index(name) for name in (terms.START, terms.END, terms.LENGTHS[0]))
LEAST_WORDS = np.array(list(terms.LENGTHS), np.int64)
LONGEST_NAME = max(map(len, NAMES))


class Spans(NamedTuple):
    """The terms of some texts, each as a stretch of `characters`."""

    characters: Characters
    bounds: Positions  # terms × 2: where each starts and ends
    ends: Positions  # for each text, how many terms there are up to its end

    @classmethod
    def of(cls, whole_terms: Sequence[str]) -> "Spans":
        """Take each string for one term, and all for one text."""
        sizes = _sizes(whole_terms)
        ends = np.cumsum(sizes)
        return cls(_encoded("".join(whole_terms)), np.column_stack([ends - sizes, ends]), np.array([len(ends)]))

    def spelled(self, positions: Positions) -> list[str]:
        """Spell out the terms at these positions. One split makes strings far faster than a slice for each."""
        bounds = self.bounds[positions]
        lines = np.full(len(bounds) + np.sum(bounds[:, 1] - bounds[:, 0]), ord("\n"), np.uint32)
        _write_lines(self.characters, bounds, lines)
        return str(lines.data, "utf-32-le").split("\n")[:-1]


def split(texts: Sequence[str], rule: TermRule) -> Iterator[Spans]:
    """Yield the terms of the texts, some texts at a time. A term that recurs is listed each time."""
    ends, first = np.cumsum(_sizes(texts) + 1), 0
    while first < len(texts):
        before = ends[first - 1] if first else 0
        last = max(first + 1, int(ends.searchsorted(before + CHUNK)))
        characters = _encoded("\n".join(texts[first:last]) + "\n")
        cells = np.empty_like(characters)
        _fold_and_mask(characters, _cell_table(), cells)
        # At the worst every character is a mark, with a name. Memory that is never written costs nothing.
        written = np.empty((len(cells) + 3 * (last - first)) * (LONGEST_NAME + 1), np.uint32)
        bounds, term_ends = np.empty((2 * len(cells), 2), np.int64), ends[first:last] - before
        size = _write_terms(cells, term_ends, rule is TermRule.PHRASES, *_names()[:2], LEAST_WORDS, written, bounds)
        yield Spans(written[:size], bounds[: term_ends[-1]], term_ends)
        first = last


def is_term(term: str, rule: TermRule) -> bool:
    """Say whether some text holds this term."""
    text = term.removeprefix(terms.START).removesuffix(terms.END).replace(" ", ",")  # or two numbers would be one
    for _, mark, name in terms.MASKS:
        text = text.replace(name, mark)
    (spans,) = split([text], rule)
    return term in spans.spelled(np.arange(len(spans.bounds))) or (
        rule is TermRule.PHRASES and term in NAMES[FIRST_LENGTH:]
    )


def _sizes(texts: Sequence[str]) -> Positions:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _encoded(text: str) -> Characters:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@cache
def _names() -> Spans:
    return Spans.of(NAMES)


@cache
def _cell_table() -> Characters:
    """Return the cell of each code point. The last entry, which has no flag, serves for all that are higher."""
    table = np.arange(ord(max(terms.UNSPACED)) + 2, dtype=np.uint32)
    for flags, members in (
        (LETTER, terms.LETTERS),
        (ALONE | UNSPACED, terms.UNSPACED),
        (ALONE, terms.SIGNS),
        (ALONE | MARK, terms.EMAIL_MARK + terms.NUMBER_MARK),
        (DIGIT, "0-9"),
        (DIALLING, terms.DIALLING),
        (MAILBOX, terms.MAILBOX),
        (DOMAIN, terms.DOMAIN),
        (AT, "@"),
    ):
        for first, last in re.findall("(.)(?:-(.))?", members):
            table[ord(first) : ord(last or first) + 1] |= flags
    table[[*map(ord, terms.FOLDED)]] = table[[*map(ord, terms.FOLDED.values())]]
    return table


@kernel("void(const uint32[::1], const int64[:, ::1], uint32[::1])")
def _write_lines(characters: Characters, bounds: Positions, lines: Characters) -> None:
    size = 0
    for term in range(len(bounds)):
        for at in range(bounds[term, 0], bounds[term, 1]):
            lines[size] = characters[at]
            size += 1
        size += 1


@kernel("void(const uint32[::1], const uint32[::1], uint32[::1])")
def _fold_and_mask(characters: Characters, table: Characters, cells: Characters) -> None:
    """Fill `cells`, with a mark and then blanks for each e-mail address and long number. The last is a line break."""
    flags = 0
    for at in range(len(cells)):
        cells[at] = table[min(characters[at], np.uint32(len(table) - 1))]
        flags |= cells[at]
    for at in range(1, len(cells) if flags & AT else 0):
        if cells[at] & AT and cells[at - 1] & MAILBOX and cells[at + 1] & DOMAIN:
            first, last = at, at
            while first and cells[first - 1] & MAILBOX:
                first -= 1
            while cells[last + 1] & DOMAIN:
                last += 1
            cells[first : last + 1] = 0
            cells[first] = EMAIL
    last = -1
    for first in range(len(cells) if flags & DIGIT else 0):
        if cells[first] & DIGIT and first > last:
            last, at, digits = first, first, 0
            while cells[at] & DIGIT or (cells[at] & DIALLING and at - last <= PHONE_GAP):
                if cells[at] & DIGIT:
                    last, digits = at, digits + 1
                at += 1
            if digits >= PHONE_DIGITS:
                cells[first : last + 1] = 0
                cells[first] = NUMBER


@kernel(
    "int64(const uint32[::1], int64[::1], boolean, const uint32[::1], const int64[:, ::1], const int64[::1], "
    "uint32[::1], int64[:, ::1])"
)
def _write_terms(
    cells: Characters,
    ends: Positions,
    has_phrases: bool,
    names: Characters,
    name_bounds: Positions,
    least_words: Positions,
    out: Characters,
    bounds: Positions,
) -> int:
    """Write each text as its words in a row, in which each pair is a stretch too, and then its other terms.

    `ends` comes as where each text's cells end, and leaves as where its terms do. Returns how much of `out` is used.
    """

    def write_name(name: int, size: int) -> int:
        for at in range(name_bounds[name, 0], name_bounds[name, 1]):
            out[size] = names[at]
            size += 1
        return size

    def add(start: int, end: int, found: int) -> int:
        bounds[found, 0], bounds[found, 1] = start, end
        return found + 1

    at = size = found = 0
    for text in range(len(ends)):
        first, previous, was_unspaced = found, size, False
        if has_phrases:
            size = write_name(START, size)
        while at < ends[text]:
            cell = cells[np.uint64(at)]
            if not cell & (LETTER | ALONE):
                at += 1
                continue
            out[np.uint64(size)] = SPACE
            size += not (was_unspaced and cell & UNSPACED != 0)
            start, was_unspaced = size, cell & UNSPACED != 0
            if cell & LETTER:
                while cell & LETTER:  # unsigned indexes spare Numba a sign check
                    out[np.uint64(size)] = cell & CODE
                    size, at = size + 1, at + 1
                    cell = cells[np.uint64(at)]
            else:
                out[size] = cell & CODE
                size, at = write_name(cell & CODE, size) if cell & MARK else size + 1, at + 1
            found = add(start, size, found)
            if has_phrases:
                found, previous = add(previous, size, found), start
        if has_phrases:
            words = (found - first) // 2
            if words:
                out[size] = SPACE
                size = write_name(END, size + 1)
                found = add(previous, size, found)
            for word in range(first, first + 2 * words, 2):
                start = bounds[word, 0]
                if bounds[word, 1] - start >= BEGINNING and out[start] != names[0]:  # a name has no beginning
                    for k in range(BEGINNING):
                        out[size + k] = out[start + k]
                    out[size + BEGINNING] = AND_SO_ON
                    found, size = add(size, size + BEGINNING + 1, found), size + BEGINNING + 1
            length = len(least_words) - 1
            while least_words[length] > words:
                length -= 1
            start, size = size, write_name(FIRST_LENGTH + length, size)
            found = add(start, size, found)
        ends[text] = found
    return size
