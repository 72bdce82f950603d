"""What a column's cells look like. Profiles add up over batches, so a type is inferred from all the rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Flag, auto
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Codes, Flags, Floats
from tablebayes.base.missing import PLACEHOLDERS, is_placeholder
from tablebayes.io.convert import is_whole_decimal, plain_numbers
from tablebayes.io.dates import date_readings, short_dates
from tablebayes.io.distinct import distinct
from tablebayes.io.numbers import BOUND, EXACT, TIME_OF_DAY, are_integers, number_readings
from tablebayes.io.pool import is_worth_pool, matching, taken, trimmed
from tablebayes.io.readings import Votes
from tablebayes.io.schema import ColumnSchema, Schema
from tablebayes.io.unstable import WIDE_INTEGER

CELL_TYPES = ("word", "bound", "boolean", "date", "time", "number")
AS_WRITTEN = r"^[-+]?[0-9]+(?:[.,](?:0+|[0-9]*[1-9]))?$"  # a label that loses nothing by being a number
MANY = 21  # distinct values, from which numbers are measurements and not a few codes
MOST_WORDS = 2_000  # distinct words that are counted; a column with more is free text
PROBE_ROWS = 64  # enough to see that a frame's column holds words
LONG_FRAME = 100_000  # rows, past which a search for the largest integer would be much of a fit's time


class Trait(Flag):
    """Something that at least one cell shows."""

    NONE = 0
    FRACTION = auto()
    FLOAT = auto()  # a number that is no integer, if only by being written as 2.0
    BARE_INTEGER = auto()  # a number with no mark beside one whose mark is ambiguous, as 500 is beside 2.990
    THOUSANDS_POINT = auto()  # beyond doubt, as in 1.234,5 and 1.200.000
    FORMATTED = auto()  # a label that would be spelled otherwise as a number, such as 3.10 or $5
    LEADING_ZERO = auto()
    HUGE = auto()  # a whole number that a float cannot hold
    TIME = auto()  # a date with a time other than midnight


@dataclass(frozen=True)
class ColumnProfile:
    cells: Counter[str] = field(default_factory=Counter)  # of each of CELL_TYPES, and of the type "placeholder"
    examples: dict[str, tuple[str | float, ...]] = field(default_factory=dict)  # each type's first distinct values
    traits: Trait = Trait.NONE
    decimal_votes: Votes = field(default_factory=Votes)
    order_votes: Votes = field(default_factory=Votes)
    short_dates: frozenset[str] = frozenset()  # such as 23/01/05
    blanks: int = 0  # cells with nothing in them
    singles: int = 0  # numbers that occur once in their batch. Only batches that are not all numbers count
    words: Counter[str] | None = field(default_factory=Counter)  # cells of each, or None if there are too many

    def __add__(self, other: Self) -> Self:
        types = self.examples | other.examples
        examples = {
            type_: tuple(dict.fromkeys(self.examples_of(type_) + other.examples_of(type_)))[:MANY] for type_ in types
        }
        words = None if self.words is None or other.words is None else self.words + other.words
        return type(self)(
            self.cells + other.cells,
            examples,
            self.traits | other.traits,
            self.decimal_votes + other.decimal_votes,
            self.order_votes + other.order_votes,
            self.short_dates | other.short_dates,
            self.blanks + other.blanks,
            self.singles + other.singles,
            None if words and len(words) > MOST_WORDS else words,
        )

    def examples_of(self, type_: str) -> tuple[str | float, ...]:
        return self.examples.get(type_, ())


class Profiled(NamedTuple):
    """A profile, and the column in the short form that profiling leaves: its numbers, or `values[codes]`."""

    profile: ColumnProfile
    values: pl.Series
    codes: Codes | None = None
    left: Mapping[str, int] = {}  # texts that the profile leaves to a `Profiler`, each with its rows


class Profiler:
    """Adds up one column's batches. Most repeat the same few texts, which are gathered and then profiled once."""

    def __init__(self, column: ColumnSchema) -> None:
        self._column, self._profile, self._left = column, ColumnProfile(), Counter[str]()

    def add(self, batch: Profiled) -> Self:
        if not batch.left or len(self._left) > MOST_WORDS:  # examples must stay in the order of the rows
            self.total()
        self._profile += batch.profile
        self._left.update(batch.left)
        return self

    def total(self) -> ColumnProfile:
        if self._left:
            texts, rows = pl.Series(list(self._left), dtype=pl.String), np.array(list(self._left.values()))
            self._profile += _profile_texts(trimmed(texts), rows, self._column)
            self._left.clear()
        return self._profile


def needs_profile(dtype: pl.DataType) -> bool:
    """Say whether a dtype leaves open what its column holds. Long integers may be codes."""
    return dtype in (pl.String, pl.Int64, pl.UInt64, WIDE_INTEGER) or is_whole_decimal(dtype)


def profile_column(cells: pl.Series, schema: Schema) -> ColumnProfile:
    """Profile some cells of a column. `schema` holds what the user said about it."""
    return Profiler(schema.of(cells.name)).add(profile_batch(cells, schema)).total()


def profile_batch(cells: pl.Series, schema: Schema) -> Profiled:
    """Do as much of `profile_column` as is best done batch by batch."""
    column = schema.of(cells.name)
    if cells.dtype != pl.String:
        return Profiled(_profile_integers(cells) if needs_profile(cells.dtype) else ColumnProfile(), cells)
    if not column.style.is_untyped and _is_mostly_words(cells, column):
        return Profiled(ColumnProfile(Counter(word=len(cells))), cells)
    blanks = cells.null_count()
    if blanks < len(cells) and (numbers := plain_numbers(cells, column)) is not None:
        floats = numbers.cast(pl.Float64).to_numpy()
        if not _code_traits(cells, floats) and not (column.is_label and numbers.dtype.is_float()):
            return Profiled(replace(_profile_numbers(floats, None, numbers.dtype.is_integer()), blanks=blanks), numbers)
    codes, values = distinct(cells)
    rows = np.bincount(codes, minlength=len(values))
    if len(values) > MOST_WORDS:
        return Profiled(replace(_profile_texts(trimmed(values), rows, column), blanks=blanks), values, codes)
    left = {text: count for text, count in zip(values.to_list(), rows.tolist(), strict=True) if text is not None}
    return Profiled(ColumnProfile(blanks=blanks), values, codes, left)


def _profile_integers(integers: pl.Series) -> ColumnProfile:
    some = integers if len(integers) <= LONG_FRAME else _probe(integers)  # codes that are long are so throughout
    is_huge = any(isinstance(end, int | Decimal) and abs(int(end)) > EXACT for end in (some.min(), some.max()))
    return ColumnProfile(traits=Trait.HUGE if is_huge else Trait.NONE)


def _probe(cells: pl.Series) -> pl.Series:
    return taken(cells, np.linspace(0, len(cells) - 1, min(len(cells), PROBE_ROWS), dtype=np.intp))


def _is_mostly_words(cells: pl.Series, column: ColumnSchema) -> bool:
    """Look at a few cells, which is all that an ordinary text column in a frame costs."""
    texts = [text.strip() for text in _probe(cells).to_list() if text]
    texts = [text for text in texts if not is_placeholder(text, column.rules.missing)]
    if sum(any(map(str.isdigit, text)) for text in texts) < len(texts) / 2:
        return True
    profile = _profile_texts(pl.Series(texts, dtype=pl.String), np.ones(len(texts), np.intp), column)
    return profile.cells["word"] > len(texts) / 2


def _profile_numbers(numbers: Floats, rows: NDArray[np.intp] | None, is_whole: bool) -> ColumnProfile:
    is_there = ~np.isnan(numbers)
    numbers = numbers if is_there.all() else numbers[is_there]
    some = np.unique(numbers[: 8 * MANY])  # spares most columns a sort of every cell
    some = np.unique(numbers) if len(some) < MANY else some
    cells = Counter(number=len(numbers) if rows is None else int(rows[is_there].sum()))
    traits = Trait.NONE if is_whole else Trait.FLOAT
    if not is_whole and np.any(numbers > np.floor(numbers)):
        traits |= Trait.FRACTION
    return ColumnProfile(cells, {"number": tuple(some[:MANY].tolist())}, traits)


def _code_traits(texts: pl.Series, numbers: Floats) -> Trait:
    """Find what would be lost in reading the texts as these numbers."""
    traits = Trait.NONE
    if np.any(numbers > np.floor(numbers)):  # among fractions, 007 is only padded
        return traits
    if len(rows := np.flatnonzero(np.abs(numbers) >= EXACT)) and matching(taken(texts, rows), "^-?[0-9]+$").any():
        traits |= Trait.HUGE
    if is_worth_pool(texts):  # several times faster than the pattern alone
        texts = texts.filter(texts.str.starts_with("0"))
    return traits | Trait.LEADING_ZERO if matching(texts, "^0[0-9]+$").any() else traits


def _spelling_traits(texts: pl.Series, numbers: Floats, votes: Votes, is_label: bool) -> Trait:
    """Find what the spelling of these numbers shows, where it could matter."""
    traits = Trait.NONE
    is_number = np.isfinite(numbers)
    if votes.ambiguous and np.any(is_number & matching(texts, "^[^.,]*[1-9][^.,]*$")):
        traits |= Trait.BARE_INTEGER
    if votes.for_second and np.any(is_number & matching(texts, r"\.[0-9]{3}[.,]")):
        traits |= Trait.THOUSANDS_POINT
    if is_label and np.any(is_number & ~matching(texts, AS_WRITTEN)):
        traits |= Trait.FORMATTED
    return traits


def _profile_texts(texts: pl.Series, rows: NDArray[np.intp], column: ColumnSchema) -> ColumnProfile:
    """Profile distinct, trimmed texts. `rows` says how many rows have each."""
    is_left = matching(texts, "(?s).").copy()

    def take(type_: str, is_of_type: Flags) -> ColumnProfile:
        if not len(found := np.flatnonzero(is_left & is_of_type)):
            return ColumnProfile()
        is_left[found] = False
        examples = tuple(dict.fromkeys(taken(texts, found[: 2 * MANY]).to_list()))[:MANY]
        return ColumnProfile(Counter({type_: int(rows[found].sum())}), {type_: examples})

    profile = ColumnProfile(Counter(placeholder=int(rows[matching(texts, "^$")].sum())))
    profile += take("placeholder", _is_among(texts, PLACEHOLDERS, column.rules.missing or ()))
    profile += take("boolean", _is_among(texts, frozenset({"true", "false"}), ()))
    if has_digits := matching(texts, r"(?i)\d|inf").any():
        dates = date_readings(texts, column.rules.date_format)
        if (is_date := is_left & dates.readable).any():
            moments = dates.values()[is_date]
            traits = Trait.TIME if np.any(moments != moments.astype("datetime64[D]")) else Trait.NONE
            profile += take("date", is_date) + ColumnProfile(
                traits=traits, order_votes=dates.votes(texts), short_dates=short_dates(texts)
            )
    if has_digits and is_left.any():
        readings = number_readings(texts, column.only_decimal, column.style.points_are_plain)
        if (is_number := is_left & readings.readable).any():
            numbers = np.where(is_number, readings.values(), np.nan)
            profile += _profile_numbers(numbers, rows, are_integers(numbers, texts))
            votes, singles = readings.votes(texts), int(np.count_nonzero(rows[is_number] == 1))
            traits = _code_traits(texts, numbers) | _spelling_traits(texts, numbers, votes, column.is_label)
            profile += ColumnProfile(traits=traits, decimal_votes=votes, singles=singles)
            is_left &= ~is_number
    if is_left.any():
        profile += take("time", matching(texts, TIME_OF_DAY)) + take("bound", matching(texts, BOUND))
    words = _count_words(taken(texts, np.flatnonzero(is_left)), rows[is_left])
    return profile + ColumnProfile(words=words) + take("word", is_left)


def _is_among(texts: pl.Series, any_case: frozenset[str], exact: Sequence[str]) -> Flags:
    spellings = [f"(?i:{'|'.join(map(re.escape, sorted(any_case)))})", *map(re.escape, exact)]
    return matching(texts, f"^(?:{'|'.join(spellings)})$")


def _count_words(words: pl.Series, rows: NDArray[np.intp]) -> Counter[str] | None:
    cells: Counter[str] = Counter()
    for word, count in zip(words, rows.tolist(), strict=True):
        cells[word] += count
        if len(cells) > MOST_WORDS:
            return None
    return cells
