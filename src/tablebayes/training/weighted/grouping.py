"""An input's prebins gathered into groups, and the counts of those groups with each fold held out."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.model.groups import Groups, Intervals, with_missing
from tablebayes.model.smoothing import group_sizes
from tablebayes.training.prebinning import Prebins
from tablebayes.training.weighted.rows import Rows

# Fewer rows than this cannot show what a blank means, and are often blank in many columns at once.
LEAST_MISSING_ROWS = 4.5
STACKED, SMALL_TABLE = 16, 100  # tables in one array, and the most groups × classes that each may have


@dataclass(frozen=True, eq=False)
class Grouping:
    prebins: Prebins
    groups: Groups
    slots: Positions  # by prebin
    slot_counts: Floats  # slots × classes
    special: tuple[int, ...] = ()  # groups of one value that is unlike its neighbours
    # By fold and prebin: where a row would fall had its fold not helped to choose the groups.
    # Without this, sorting noise by class would look like skill.
    held_out_slots: Codes | None = None
    _placed: dict[Rows, NDArray[Any]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, prebins: Prebins, groups: Groups, slots: Positions) -> Self:
        """`slots` covers the ordinary prebins. Missing and unseen are added here."""
        slots = np.concatenate([slots, [groups.missing_slot, groups.unseen_slot]])
        counts = summed(prebins.counts, slots, groups.slots)
        return cls(prebins, _as_counted(groups, counts), slots, counts)

    @classmethod
    def cut_after(cls, prebins: Prebins, gaps: Positions) -> Self:
        assert isinstance(prebins.groups, Intervals)
        groups = replace(prebins.groups, cuts=tuple(prebins.groups.cuts[gap] for gap in gaps.tolist()))
        return cls.of(prebins, groups, gaps.searchsorted(np.arange(prebins.groups.missing_slot)))

    def recounted(self, slot_counts: Floats) -> Self:
        return replace(self, groups=_as_counted(self.groups, slot_counts), slot_counts=slot_counts)

    @property
    def counts(self) -> Floats:
        """Groups × classes."""
        return self.slot_counts[: len(self.groups)]

    def placed(self, rows: Rows) -> Codes:
        """Return the slot that each row is counted in. Many steps ask, so the slots are kept, in few bytes."""
        if rows not in self._placed:
            slots = self.slots.astype(np.min_scalar_type(self.groups.slots))
            self._placed[rows] = slots.take(self.prebins.slots.take(rows.positions))
        return self._placed[rows].astype(np.int32)

    def held_out(self, rows: Rows) -> Codes:
        """Return the slot that each row is scored in while its fold is held out."""
        if self.held_out_slots is None:
            return self.placed(rows)
        cells = rows.folds * len(self.slots) + self.prebins.slots.take(rows.positions)
        return self.held_out_slots.take(cells)

    def without_each_fold(self, by_fold: Floats) -> Floats:
        """Take the rows of each fold from the counts, and return folds × groups × classes."""
        return np.asarray(np.maximum(self.counts - by_fold[:, : len(self.groups)], 0))

    @property
    def form(self) -> tuple[object, ...]:
        """All that smoothing asks of the groups. Tables of one form can be smoothed in one array."""
        return type(self.groups), self.groups.missing, self.special, group_sizes(self.groups).tobytes()


def _as_counted(groups: Groups, slot_counts: Floats) -> Groups:
    return with_missing(groups, bool(slot_counts[groups.missing_slot].sum() >= LEAST_MISSING_ROWS))


def stacks(groupings: Sequence[Grouping], kinds: Sequence[Hashable] | None = None) -> list[list[int]]:
    """Gather the positions of small tables of one form and kind, since each alone costs mostly NumPy's calls."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for at, grouping in enumerate(groupings):
        alike[(grouping.form, kinds and kinds[at]) if grouping.counts.size <= SMALL_TABLE else at].append(at)
    return [own[first : first + STACKED] for own in alike.values() for first in range(0, len(own), STACKED)]


def summed(counts: Floats, slots: Positions, size: int) -> Floats:
    """Add up the rows of `counts` that share a slot."""
    classes = counts.shape[1]
    cells = (slots[:, None] * classes + np.arange(classes)).ravel()
    return np.asarray(np.bincount(cells, counts.ravel(), size * classes), np.float64).reshape(size, classes)
