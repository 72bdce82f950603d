"""Finding the terms that each row holds. Counting and scoring both start here."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tablebayes.base.arrays import MIXER, Codes, Floats, Hashes, Positions
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kernels import kernel
from tablebayes.base.kinds import Kind
from tablebayes.io.batch import Batch
from tablebayes.io.convert import convert
from tablebayes.io.source import numbered_names
from tablebayes.io.sparse import unpacked
from tablebayes.model.groups import Terms
from tablebayes.model.terms import TermRule
from tablebayes.scoring.splitting import Characters, Spans, split

LONGEST_TERM = 200  # characters. A longer run of letters is encoded data, and too long for a database's index
KEY, SLOT = 0, 1  # the columns of a hash table, in which a key of 0 is an empty place
NO_AMOUNTS = np.empty(0)


class HeldTerms(NamedTuple):
    """The slots of the terms that each row holds. A row that holds none has the unseen slot, for no evidence."""

    starts: Positions  # of each row's entries, and then their end
    slots: Codes
    amounts: Floats = NO_AMOUNTS  # how many times each entry counts; empty if all count once

    @property
    def rows(self) -> Positions:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def take(self, rows: Positions) -> Self:
        sizes = np.diff(self.starts)[rows]
        starts = np.append(0, np.cumsum(sizes))
        slots = np.empty(starts[-1], np.int32)
        _copy_rows(self.starts[rows], starts, self.slots, slots)
        assert not len(self.amounts)
        return type(self)(starts, slots)

    def merged(self) -> Self:
        """Return the same with one entry for each term of a row, and with amounts."""
        size = int(self.slots.max(initial=0)) + 1
        cells, entries = np.unique(self.rows * size + self.slots, return_inverse=True)
        amounts = np.bincount(entries, self.amounts if len(self.amounts) else None).astype(np.float64)
        starts = cells.searchsorted(np.arange(len(self.starts)) * size)
        return type(self)(starts, (cells % size).astype(np.int32), amounts)

    def add_counts(self, labels: Codes, weights: Floats | None, counts: Floats) -> None:
        """Count the terms into an array of slots × classes."""
        _count(*self, labels, np.ones(len(labels)) if weights is None else weights, counts)

    def add_points(self, points: Floats, scores: Floats) -> None:
        """Add to each row's scores the points of its terms, which are given as slots × classes."""
        _add_points(*self, points, scores)


class Vocabulary:
    """Numbers terms in the order that they are met. As with categories, they are told apart by a 64-bit hash."""

    def __init__(self, terms: Sequence[str] = ()) -> None:
        self.size = 0
        self._table = np.zeros((1, 2), np.uint64)
        self.find(Spans.of(terms), grow=True)

    def find(self, spans: Spans, grow: bool = False) -> Codes:
        """Return each term's number. A new one gets the next if `grow`, and otherwise -1."""
        hashes, numbers = np.empty(len(spans.bounds), np.uint64), np.empty(len(spans.bounds), np.int32)
        _hash(spans.characters, spans.bounds, hashes)
        if grow and (needed := 2 * (self.size + len(hashes))) >= len(self._table):
            old = self._table[self._table[:, KEY] > 0]
            self._table = np.zeros((1 << needed.bit_length(), 2), np.uint64)
            _look_up(old[old[:, SLOT].argsort(), KEY], self._table, 0, True, np.empty(len(old), np.int32))
        size = _look_up(hashes, self._table, self.size, grow, numbers)
        if grow:
            self.size = size
        return numbers


class TermMatcher:
    """Takes a column's texts, or its sparse counts, to the slots of a feature's terms. Threads can share it."""

    def __init__(self, groups: Terms) -> None:
        self.groups, self.rule = groups, groups.rule
        if self.rule.is_sparse:
            slots = {term: slot for slot, term in enumerate(groups.terms)}
            columns = numbered_names(groups.input.width)
            self._by_column = np.array([slots.get(name, -1) for name in columns], np.int32)
        else:
            self._vocabulary = Vocabulary(groups.terms)

    def match(self, batch: Batch) -> HeldTerms:
        column = batch.raw(self.groups.column)
        return self._match_counts(column) if self.rule.is_sparse else self.match_texts(texts_of(column))

    def count(self, batch: Batch, labels: Codes, classes: int, weights: Floats | None) -> Floats:
        """Count the terms as slots × classes. Only terms are counted, and not the rows that have none."""
        counts = np.zeros((self.groups.slots, classes))
        self.match(batch).add_counts(labels, weights, counts)
        counts[self.groups.unseen_slot] = 0
        return counts

    def match_texts(self, texts: Sequence[str]) -> HeldTerms:
        last_rows = np.zeros(len(self.groups) if self.rule is TermRule.PHRASES else 0, np.int32)
        parts, rows = [], 0
        for spans in split(texts, self.rule):
            parts.append(
                known_terms(self._vocabulary.find(spans), spans.ends, self.groups.unseen_slot, last_rows, rows)
            )
            rows += len(spans.ends)
        return joined(parts)

    def _match_counts(self, column: pl.Series) -> HeldTerms:
        starts, columns, counts, width = unpacked(column)
        if len(column) and width != self.groups.input.width:
            raise TableBayesError(
                f"the sparse matrix has {width:,} columns, and the model was fitted on {self.groups.input.width:,}; "
                "make it with the same vectorizer"
            )
        slots = self._by_column[columns]
        held = known_terms(slots, starts[1:], self.groups.unseen_slot, np.empty(0, np.int32))
        if self.rule is TermRule.PRESENCE:
            return held
        amounts = np.ones(len(held.slots))
        amounts[held.slots != self.groups.unseen_slot] = counts[slots >= 0]
        return held._replace(amounts=amounts)


def texts_of(column: pl.Series) -> list[str]:
    """Return a column's cells as texts. A missing one is empty."""
    texts = column if column.dtype == pl.String else convert(column, Kind.TEXT).series
    return [text or "" for text in texts.to_list()] if texts.null_count() else texts.to_list()


def known_terms(numbers: Codes, ends: Positions, none: int, last_rows: Codes, first_row: int = 0) -> HeldTerms:
    """Leave out the numbers below 0, and give a row that has no other the slot `none`.

    Unless `last_rows` is empty, a row holds a term only once. It keeps the last row that held each, counting from 1.
    """
    starts, slots = np.zeros(len(ends) + 1, np.int64), np.empty(len(numbers) + len(ends), np.int32)
    _keep_known(numbers, ends, none, last_rows, first_row, starts, slots)
    return HeldTerms(starts, slots[: starts[-1]])


def joined(parts: Sequence[HeldTerms]) -> HeldTerms:
    if len(parts) == 1:
        return parts[0]
    sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    return HeldTerms(np.cumsum(sizes), np.concatenate([np.empty(0, np.int32), *(part.slots for part in parts)]))


@kernel("void(const uint32[::1], const int64[:, ::1], uint64[::1])")
def _hash(characters: Characters, bounds: Positions, hashes: Hashes) -> None:
    for term in range(len(bounds)):
        key = MIXER
        for at in range(bounds[term, 0], bounds[term, 1]):
            key = ((key << np.uint64(23) | key >> np.uint64(41)) ^ characters[np.uint64(at)]) * MIXER
        hashes[term] = key | np.uint64(1)


@kernel("int64(const uint64[::1], uint64[:, ::1], int64, boolean, int32[::1])")
def _look_up(hashes: Hashes, table: Hashes, size: int, grow: bool, numbers: Codes) -> int:
    """Open addressing. Returns how many keys the table then holds."""
    mask = np.uint64(len(table) - 1)
    for term in range(len(hashes)):
        key = hashes[term]
        place = key >> np.uint64(36) & mask
        while table[place, KEY] != key and table[place, KEY]:
            place = (place + np.uint64(1)) & mask
        if grow and not table[place, KEY]:
            table[place, KEY], table[place, SLOT] = key, size
            size += 1
        numbers[term] = np.int32(table[place, SLOT]) if table[place, KEY] else -1
    return size


@kernel("void(const int32[::1], const int64[::1], int64, int32[::1], int64, int64[::1], int32[::1])")
def _keep_known(
    numbers: Codes, ends: Positions, none: int, last_rows: Codes, first_row: int, starts: Positions, slots: Codes
) -> None:
    kept = 0
    for row in range(len(ends)):
        for number in numbers[ends[row - 1] if row else 0 : ends[row]]:
            slots[np.uint64(kept)] = number
            if number >= 0 and len(last_rows):
                kept += last_rows[np.uint32(number)] <= first_row + row
                last_rows[np.uint32(number)] = first_row + row + 1
            else:
                kept += number >= 0
        if kept == starts[row]:
            slots[kept] = none
            kept += 1
        starts[row + 1] = kept


@kernel("void(const int64[::1], const int64[::1], const int32[::1], int32[::1])")
def _copy_rows(old_starts: Positions, starts: Positions, old: Codes, new: Codes) -> None:
    for row in range(len(old_starts)):
        source, target = old[old_starts[row] :], new[starts[row] : starts[row + 1]]
        for at in range(len(target)):
            target[at] = source[at]


HELD = "const int64[::1], const int32[::1], const float64[::1]"


@kernel(f"void({HELD}, const int32[::1], const float64[::1], float64[:, ::1])")
def _count(starts: Positions, slots: Codes, amounts: Floats, labels: Codes, weights: Floats, counts: Floats) -> None:
    for row in range(len(labels)):
        own, weight, first = counts[:, labels[row]], weights[row], starts[row]
        for at, slot in enumerate(slots[first : starts[row + 1]]):
            own[np.uint32(slot)] += weight * amounts[first + at] if len(amounts) else weight


@kernel(f"void({HELD}, const float64[:, ::1], float64[:, ::1])")
def _add_points(starts: Positions, slots: Codes, amounts: Floats, points: Floats, scores: Floats) -> None:
    for row in range(len(scores)):
        if scores.shape[1] == 2 and not len(amounts):  # the commonest case, whose sums can stay in registers
            first, second = scores[row, 0], scores[row, 1]
            for slot in slots[starts[row] : starts[row + 1]]:
                first, second = first + points[np.uint32(slot), 0], second + points[np.uint32(slot), 1]
            scores[row, 0], scores[row, 1] = first, second
            continue
        for at in range(starts[row], starts[row + 1]):
            slot, amount = np.uint32(slots[at]), amounts[at] if len(amounts) else 1.0
            for c in range(scores.shape[1]):
                scores[row, c] += amount * points[slot, c]
