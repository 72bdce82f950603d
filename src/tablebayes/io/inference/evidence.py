"""What a column's cells look like. Evidence adds up over batches, so a column is judged on all its rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Codes, Flags, Floats
from tablebayes.base.missing import PLACEHOLDERS, is_placeholder
from tablebayes.io.distinct import distinct
from tablebayes.io.inference.dates import date_readings
from tablebayes.io.inference.numbers import EXACT, are_integers, number_readings
from tablebayes.io.inference.readings import FIRST, Votes
from tablebayes.io.inference.spelling import Spelling, unpadded
from tablebayes.io.pool import is_worth_pool, matching

MANY = 21  # distinct values, from which numbers are measurements and not a few codes
MOST_WORDS = 2_000  # distinct words in a column, up to which slips in typing them are looked for
PROBE, LONG_FRAME = 64, 100_000  # rows
LONG_INTEGERS = (pl.Int64, pl.UInt64, pl.Int128)
ZERO_LED = r"^0[0-9]+$"


class Sign(Flag):
    NONE = 0
    FRACTION = auto()
    FLOAT = auto()  # a number that is no integer, if only by being written as 2.0
    ZERO_LED = auto()
    HUGE = auto()  # a whole number that a float cannot hold
    TIME = auto()
    TWO_CAPITALS = auto()  # a code of the kind that NA could be: EU, FR
    PROSE = auto()  # a word that is no code in capitals


@dataclass(frozen=True)
class Evidence:
    cells: Counter[str] = field(default_factory=Counter)  # of each sort: number, date, truth, word, placeholder
    examples: dict[str, tuple[str | float, ...]] = field(default_factory=dict)  # each sort's first distinct values
    signs: Sign = Sign.NONE
    marks: Votes = field(default_factory=Votes)
    orders: Votes = field(default_factory=Votes)
    words: Counter[str] | None = field(default_factory=Counter)  # cells of each, or None if there are too many

    def __add__(self, other: Self) -> Self:
        examples = {
            sort: tuple(dict.fromkeys(self.of(sort) + other.of(sort)))[:MANY] for sort in self.examples | other.examples
        }
        votes = self.marks + other.marks, self.orders + other.orders
        words = None if self.words is None or other.words is None else self.words + other.words
        words = None if words and len(words) > MOST_WORDS else words
        return type(self)(self.cells + other.cells, examples, self.signs | other.signs, *votes, words)

    def of(self, sort: str) -> tuple[str | float, ...]:
        return self.examples.get(sort, ())


class Examined(NamedTuple):
    """The evidence, and the column in the short form that examining left: its numbers, or `values[codes]`."""

    evidence: Evidence
    values: pl.Series
    codes: Codes | None = None


def examine(column: pl.Series, spelling: Spelling) -> Examined:
    if column.dtype != pl.String:
        return Examined(Evidence(signs=_huge(column)), column)
    if not spelling.is_untyped and _is_mostly_words(column, spelling):
        return Examined(Evidence(Counter(word=len(column))), column)
    if column.null_count() < len(column) and (numbers := spelling.plain_numbers(column)) is not None:
        floats = numbers.cast(pl.Float64).to_numpy()
        if not _code_signs(column, floats):
            return Examined(_of_numbers(floats, None, numbers.dtype.is_integer()), numbers)
    codes, values = distinct(column)
    return Examined(_of_texts(unpadded(values), np.bincount(codes, minlength=len(values)), spelling), values, codes)


def _huge(integers: pl.Series) -> Sign:
    if integers.dtype not in LONG_INTEGERS:
        return Sign.NONE
    # In a long frame a full search would be much of the fit's time, and codes that are long are so throughout.
    some = integers if len(integers) <= LONG_FRAME else _probe(integers)
    return Sign.HUGE if any(isinstance(n, int) and abs(n) > EXACT for n in (some.min(), some.max())) else Sign.NONE


def _probe(column: pl.Series) -> pl.Series:
    return column.gather(np.linspace(0, len(column) - 1, min(len(column), PROBE)).astype(np.uint32))


def _is_mostly_words(column: pl.Series, spelling: Spelling) -> bool:
    """A look at a few cells, which is all that an ordinary text column in a frame costs."""
    texts = [text.strip() for text in _probe(column).to_list() if text]
    texts = [text for text in texts if not is_placeholder(text, spelling.options.missing)]
    if sum(any(map(str.isdigit, text)) for text in texts) < len(texts) / 2:
        return True
    cells = _of_texts(pl.Series(texts, dtype=pl.String), np.ones(len(texts), np.intp), spelling).cells
    return cells["word"] > len(texts) / 2


def _of_numbers(numbers: Floats, rows: NDArray[np.intp] | None, is_whole: bool) -> Evidence:
    is_there = ~np.isnan(numbers)
    numbers = numbers if is_there.all() else numbers[is_there]
    some = np.unique(numbers[: 8 * MANY])
    some = np.unique(numbers) if len(some) < MANY else some
    cells = Counter(number=len(numbers) if rows is None else int(rows[is_there].sum()))
    signs = Sign.NONE if is_whole else Sign.FLOAT
    if not is_whole and np.any(numbers > np.floor(numbers)):
        signs |= Sign.FRACTION
    return Evidence(cells, {"number": tuple(some[:MANY].tolist())}, signs)


def _code_signs(texts: pl.Series, numbers: Floats) -> Sign:
    """What would be lost in reading the texts as these numbers."""
    signs = Sign.NONE
    if np.any(numbers > np.floor(numbers)):  # among fractions, 007 is only padded
        return signs
    if len(rows := np.flatnonzero(np.abs(numbers) >= EXACT)) and matching(texts.gather(rows), "^-?[0-9]+$").any():
        signs |= Sign.HUGE
    if is_worth_pool(texts):  # several times faster than the pattern alone
        texts = texts.filter(texts.str.starts_with("0"))
    return signs | Sign.ZERO_LED if matching(texts, ZERO_LED).any() else signs


def _of_texts(texts: pl.Series, rows: NDArray[np.intp], spelling: Spelling) -> Evidence:
    """`texts` have no padding, and `rows` says how many rows have each."""
    options = spelling.options
    is_left = matching(texts, "(?s).").copy()

    def sort_out(sort: str, is_sort: Flags) -> Evidence:
        if not len(found := np.flatnonzero(is_left & is_sort)):
            return Evidence()
        is_left[found] = False
        examples = tuple(dict.fromkeys(texts.gather(found[: 2 * MANY]).to_list()))[:MANY]
        return Evidence(Counter({sort: int(rows[found].sum())}), {sort: examples})

    is_blank = ~is_left & matching(texts, "^$")
    evidence = Evidence(Counter(placeholder=int(rows[is_blank].sum())))
    evidence += sort_out("placeholder", _among(texts, PLACEHOLDERS, options.missing or ()))
    evidence += sort_out("truth", _among(texts, frozenset({"true", "false"}), ()))
    if not matching(texts, r"(?i)\d|inf").any():
        return evidence + _of_words(texts, rows, is_left) + sort_out("word", is_left)

    dates = date_readings(texts, options.date_format)
    if (is_date := is_left & dates.readable).any():
        moments = dates.taken(FIRST)[is_date]
        signs = Sign.TIME if np.any(moments != moments.astype("datetime64[D]")) else Sign.NONE
        evidence += sort_out("date", is_date) + Evidence(signs=signs, orders=dates.votes(texts))
    readings = number_readings(texts, options.decimal, spelling.points_are_plain)
    if (is_number := is_left & readings.readable).any():
        numbers = np.where(is_number, readings.taken(FIRST), np.nan)
        evidence += _of_numbers(numbers, rows, are_integers(numbers, texts))
        evidence += Evidence(signs=_code_signs(texts, numbers), marks=readings.votes(texts))
        is_left &= ~is_number
    return evidence + _of_words(texts, rows, is_left) + sort_out("word", is_left)


def _among(texts: pl.Series, any_case: frozenset[str], exact: Sequence[str]) -> Flags:
    if is_worth_pool(texts):
        found = texts.str.to_lowercase().is_in(list(any_case)) | texts.is_in(list(exact))
        return found.fill_null(False).to_numpy()
    return np.array(
        [text is not None and (text.lower() in any_case or text in exact) for text in texts.to_list()], bool
    )


def _of_words(texts: pl.Series, rows: NDArray[np.intp], is_word: Flags) -> Evidence:
    words = texts.gather(np.flatnonzero(is_word))
    cells: Counter[str] = Counter()
    for word, count in zip(words, rows[is_word].tolist(), strict=True):
        cells[word] += count
        if len(cells) > MOST_WORDS:
            return Evidence(signs=_word_signs(words), words=None)
    return Evidence(signs=_word_signs(words), words=cells)


def _word_signs(words: pl.Series) -> Sign:
    if not matching(words, "^[A-Z]{2,5}$").all():
        return Sign.PROSE
    return Sign.TWO_CAPITALS if any(len(word) == 2 and word not in ("NO", "OK", "KO") for word in words) else Sign.NONE
