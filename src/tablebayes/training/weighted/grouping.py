"""An input's prebins gathered into groups, and the counts of those groups with each fold held out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.model.groups import Groups, Intervals, with_missing
from tablebayes.training.prebinning import Prebins
from tablebayes.training.weighted.rows import Rows

# Fewer rows than this cannot show what a blank means, and are often blank in many columns at once.
LEAST_MISSING_ROWS = 4.5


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

    @classmethod
    def of(cls, prebins: Prebins, groups: Groups, slots: Positions) -> Self:
        """`slots` covers the ordinary prebins. Missing and unseen are added here."""
        slots = np.concatenate([slots, [groups.missing_slot, groups.unseen_slot]])
        return cls(prebins, groups, slots, np.empty(0)).recounted(summed(prebins.counts, slots, groups.slots))

    @classmethod
    def cut_after(cls, prebins: Prebins, gaps: Positions) -> Self:
        assert isinstance(prebins.groups, Intervals)
        groups = replace(prebins.groups, cuts=tuple(prebins.groups.cuts[gap] for gap in gaps.tolist()))
        return cls.of(prebins, groups, gaps.searchsorted(np.arange(prebins.groups.missing_slot)))

    def recounted(self, slot_counts: Floats) -> Self:
        has_missing = bool(slot_counts[self.groups.missing_slot].sum() >= LEAST_MISSING_ROWS)
        return replace(self, groups=with_missing(self.groups, has_missing), slot_counts=slot_counts)

    @property
    def counts(self) -> Floats:
        """Groups × classes."""
        return self.slot_counts[: len(self.groups)]

    def placed(self, rows: Rows) -> Codes:
        """Return the slot that each row is counted in."""
        return self.slots.astype(np.int32).take(self.prebins.slots.take(rows.positions))

    def held_out(self, rows: Rows) -> Codes:
        """Return the slot that each row is scored in while its fold is held out."""
        if self.held_out_slots is None:
            return self.placed(rows)
        cells = rows.folds * len(self.slots) + self.prebins.slots.take(rows.positions)
        return self.held_out_slots.take(cells)

    def without_each_fold(self, by_fold: Floats) -> Floats:
        """Take the rows of each fold from the counts, and return folds × groups × classes."""
        return np.asarray(np.maximum(self.counts - by_fold[:, : len(self.groups)], 0))


def summed(counts: Floats, slots: Positions, size: int) -> Floats:
    """Add up the rows of `counts` that share a slot."""
    classes = counts.shape[1]
    cells = (slots[:, None] * classes + np.arange(classes)).ravel()
    return np.asarray(np.bincount(cells, counts.ravel(), size * classes), np.float64).reshape(size, classes)
