"""Where a model meets data: the slot that each row falls in for each feature, and how many rows each slot gets.

Counting and scoring both start here, so they cannot disagree about a row's group.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Codes, Floats
from tablebayes.base.kernels import kernel
from tablebayes.base.kinds import Kind
from tablebayes.io.batch import Batch, Coded
from tablebayes.model.groups import Categories, Groups, Intervals

TILE = 256  # rows searched together: their values stay in cache, and their searches overlap
FEW_CUTS = 9  # so few are compared all at once with vector instructions, which is faster than halving


class Search(NamedTuple):
    """One search for the kernel to run."""

    column: int  # of the values
    start: int  # of its cuts, which are padded with infinity
    stride: int  # between the few that are compared first; a power of two
    missing_slot: int
    row: int  # of the output


class Binner:
    """Finds slots for a fixed list of features, each given by its one or two columns' groups."""

    def __init__(self, features: Sequence[tuple[Groups, ...]]) -> None:
        # A row of slots per feature. A pair's second column goes in a spare row, and is then folded in.
        self.height = len(features)
        self.sides = [feature[0] for feature in features]
        self.pairs = []
        for row, feature in enumerate(features):
            if len(feature) == 2:
                self.pairs.append((row, len(self.sides)))
                self.sides.append(feature[1])
        self.kinds = {side.column: side.kind for side in self.sides}
        self.categories = {row: side for row, side in enumerate(self.sides) if isinstance(side, Categories)}
        self.named = {row: side for row, side in enumerate(self.sides) if isinstance(side, Intervals) and side.names}
        self.searches: dict[str, list[Search]] = {}
        cuts: list[float] = []
        for row, side in enumerate(self.sides):
            if isinstance(side, Intervals):
                stride = 1 << (len(side.cuts) // (FEW_CUTS + 1)).bit_length()
                search = Search(0, len(cuts), stride, side.missing_slot, row)
                self.searches.setdefault(side.column, []).append(search)
                cuts += [*side.cuts, *[np.inf] * ((FEW_CUTS + 2) * stride - len(side.cuts))]
        self.cuts = np.array(cuts, np.float64)

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    def code(self, batch: Batch) -> dict[str, Coded]:
        """The batch's categorical columns."""
        sides = {side.column: side for side in self.categories.values()}
        return {column: batch.coded(column, side.kind, side.slot_of) for column, side in sides.items()}

    def bin(self, batch: Batch, coded: Mapping[str, Coded] | None = None) -> Codes:
        """Slots as features × rows. A pair's slot is first slot × second column's slots + second slot."""
        slots = np.empty((len(self.sides), batch.height), np.int32)
        ordered: dict[str, Kind] = {column: self.kinds[column] for column in self.searches}
        for block, positions in batch.number_blocks(ordered):
            searches = [(at, *search[1:]) for name, at in positions.items() for search in self.searches[name]]
            _search_cuts(block, self.cuts, np.array(searches, np.int64), slots)
        for row, intervals in self.named.items():
            _place_names(batch, intervals, slots[row])
        coded = self.code(batch) if coded is None else coded
        for row, side in self.categories.items():
            codes, values = coded[side.column]
            np.array([side.slot(value) for value in values], np.int32).take(codes, out=slots[row], mode="clip")
        for row, second in self.pairs:
            slots[row] *= self.sides[second].slots
            slots[row] += slots[second]
        return slots[: self.height]


def count_slots(
    slots: Codes, sizes: Sequence[int], labels: Codes, classes: int, weights: Floats | None
) -> list[Floats]:
    """For each row of `slots`, its counts as slots × classes."""
    starts = np.cumsum([0, *sizes]) * classes
    counts = np.zeros(starts[-1])
    _count(slots, labels, np.ones(len(labels)) if weights is None else weights, classes, starts, counts)
    ends = starts.tolist()
    return [counts[ends[at] : ends[at + 1]].reshape(-1, classes) for at in range(len(sizes))]


def _place_names(batch: Batch, intervals: Intervals, slots: Codes) -> None:
    """Rows that hold an interval's name, and not a number, are in that interval."""
    unreadable = batch.unreadable.get(intervals.column, 0)
    codes, texts = batch.coded(intervals.column, Kind.TEXT)
    named = np.array([intervals.named_slot(text) for text in texts], np.int32)[codes]
    were_missing = np.count_nonzero(slots[named >= 0] == intervals.missing_slot)
    batch.unreadable[intervals.column] = max(0, unreadable - int(were_missing))
    np.copyto(slots, named, where=named >= 0)


@kernel("void(const float64[:, :], const float64[::1], const int64[:, ::1], int32[:, ::1])")
def _search_cuts(values: Floats, cuts: Floats, searches: NDArray[np.int64], slots: Codes) -> None:
    """Count the cuts below each value, without a branch: first a few at once, then by halving the stride.

    NaN is above no cut, so it stays in the missing slot. Unsigned indexes spare Numba a sign check.
    """
    tile, few = np.empty(TILE, np.float64), np.empty(FEW_CUTS, np.float64)
    for first in range(0, values.shape[0], TILE):
        size = min(TILE, values.shape[0] - first)
        for search in range(len(searches)):
            column, out = values[first:, searches[search, 0]], slots[searches[search, 4], first:]
            start, stride, missing_slot = searches[search, 1], searches[search, 2], searches[search, 3]
            for i in range(size):
                tile[i] = column[i]
            for k in range(FEW_CUTS):
                few[k] = cuts[start + (k + 1) * stride - 1]
            for i in range(size):
                passed = 0
                for k in range(FEW_CUTS):
                    passed += few[k] < tile[i]
                out[i] = passed * stride if tile[i] == tile[i] else missing_slot
            half = stride >> 1
            while half:
                middles, step = cuts[start + half - 1 :], np.int32(half)
                for i in range(size):
                    out[i] += step * np.int32(middles[np.uint32(out[i])] < tile[i])
                half >>= 1


@kernel("void(const int32[:, ::1], const int32[::1], const float64[::1], int64, const int64[::1], float64[::1])")
def _count(
    slots: Codes, labels: Codes, weights: Floats, classes: int, starts: NDArray[np.int64], counts: Floats
) -> None:
    """Two features at a time, since adding to a cell must wait for the row before if that fell in the same one."""
    for first in range(0, len(slots), 2):
        second = min(first + 1, len(slots) - 1)
        a, b, cells_a, cells_b = slots[first], slots[second], counts[starts[first] :], counts[starts[second] :]
        for row in range(len(labels)):
            label, weight = labels[row], weights[row]
            cells_a[np.uint64(a[row] * classes + label)] += weight
            if second > first:
                cells_b[np.uint64(b[row] * classes + label)] += weight
