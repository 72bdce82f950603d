"""Finding the slot of each row in each feature, and counting the rows in each slot.

Counting and scoring both start here, so they cannot disagree about a row's group.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Codes, Floats
from tablebayes.base.kernels import kernel
from tablebayes.base.kinds import Kind
from tablebayes.io.batch import Batch
from tablebayes.model.groups import Groups, Intervals
from tablebayes.model.inputs import Input
from tablebayes.scoring.plan import Conditions, Cuts, Exact, Matcher
from tablebayes.scoring.values import InputValues

TILE = 256  # rows searched together: their values stay in cache, and their searches overlap
FEW_CUTS = 9  # so few are compared all at once with vector instructions, which is faster than halving
ROWS_A_CATEGORY = 10  # in a batch, or visiting its categories in Python takes longer than its rows


class Search(NamedTuple):
    """One search for the kernel to run, on the column of values that is put before these fields."""

    start: int  # of its cuts, which are padded with infinity
    stride: int  # between the few that are compared first; a power of two
    missing_slot: int
    row: int  # of the output


class Binner:
    """Finds slots for a fixed list of features, each given by the groups of its one or two inputs."""

    def __init__(self, features: Sequence[tuple[Groups, ...]]) -> None:
        # A row of slots per feature. A pair's second input goes in a spare row, and is then folded in.
        self.height = len(features)
        self.matchers = [Matcher(feature[0]) for feature in features]
        self.pairs = []
        for row, feature in enumerate(features):
            if len(feature) == 2:
                self.pairs.append((row, len(self.matchers)))
                self.matchers.append(Matcher(feature[1]))
        # So do the inputs of segments.
        self.segments: dict[int, list[tuple[int, Codes]]] = {}
        for row, matcher in enumerate(self.matchers[: self.height]):
            if isinstance(rule := matcher.first, Conditions):
                self.segments[row] = list(enumerate(rule.bits, len(self.matchers)))
                self.matchers += rule.matchers

        self.kinds = {column.name: column.kind for matcher in self.matchers for column in matcher.input.columns}
        self.categories: dict[int, Matcher] = {}
        self.named: dict[int, Intervals] = {}
        self.cut_inputs: dict[str, Input] = {}
        self.searches: dict[str, list[Search]] = {}
        cuts: list[float] = []
        for row, matcher in enumerate(self.matchers):
            if isinstance(matcher.first, Exact):
                self.categories[row] = matcher
            if not isinstance(rule := matcher.first, Cuts):
                continue
            stride = 1 << (len(rule.cuts) // (FEW_CUTS + 1)).bit_length()
            self.cut_inputs[matcher.input.name] = matcher.input
            self.searches.setdefault(matcher.input.name, []).append(
                Search(len(cuts), stride, matcher.missing_slot, row)
            )
            cuts += [*rule.cuts, *[np.inf] * ((FEW_CUTS + 2) * stride - len(rule.cuts))]
            if isinstance(matcher.groups, Intervals) and matcher.groups.names and not matcher.input.transform:
                self.named[row] = matcher.groups
        self.cuts = np.array(cuts, np.float64)

    @property
    def columns(self) -> list[str]:
        return list(self.kinds)

    @property
    def batch_rows(self) -> int:
        """The rows that a batch should have."""
        return ROWS_A_CATEGORY * sum(matcher.slots for matcher in self.categories.values())

    def bin(self, values: InputValues) -> Codes:
        """Return the slots as features × rows."""
        slots = np.empty((len(self.matchers), values.batch.height), np.int32)
        for block, positions in values.number_blocks(self.cut_inputs.values()):
            searches = [(at, *search) for name, at in positions.items() for search in self.searches[name]]
            _search_cuts(block, self.cuts, np.array(searches, np.int64), slots)
        for row, intervals in self.named.items():
            _place_names(values.batch, intervals, slots[row])
        for row, matcher in self.categories.items():
            codes, distinct = values.coded(matcher.input, matcher.known)
            matcher.slots_of(distinct).take(codes, out=slots[row], mode="clip")
        for row, second in self.pairs:
            slots[row] *= self.matchers[second].slots
            slots[row] += slots[second]
        for row, inputs in self.segments.items():
            fitting = reduce(np.bitwise_and, (bits.take(slots[own]) for own, bits in inputs))
            first = np.frexp((fitting & -fitting).astype(np.float32))[1] - 1  # the lowest bit that is set
            slots[row] = np.where(fitting, first, self.matchers[row].missing_slot)
        return slots[: self.height]


def count_slots(
    slots: Codes, sizes: Sequence[int], labels: Codes, classes: int, weights: Floats | None
) -> list[Floats]:
    """Count each feature's rows, as slots × classes."""
    starts = np.cumsum([0, *sizes]) * classes
    counts = np.zeros(starts[-1])
    _count(slots, labels, np.ones(len(labels)) if weights is None else weights, classes, starts, counts)
    ends = starts.tolist()
    return [counts[ends[at] : ends[at + 1]].reshape(-1, classes) for at in range(len(sizes))]


def _place_names(batch: Batch, intervals: Intervals, slots: Codes) -> None:
    """Rows that hold an interval's name, and not a number, are in that interval."""
    unreadable = batch.unreadable.get(intervals.name, 0)
    codes, texts = batch.coded(intervals.name, Kind.TEXT)
    named = np.array([intervals.named_slot(text) for text in texts], np.int32)[codes]
    were_missing = np.count_nonzero(slots[named >= 0] == intervals.missing_slot)
    batch.unreadable[intervals.name] = max(0, unreadable - int(were_missing))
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
