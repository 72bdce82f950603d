"""Coarser groups for a column of the sample, and how to count by them with each row held out in turn."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.model.groups import Groups, Intervals
from tablebayes.training.prebinning import Prebins


@dataclass(frozen=True, eq=False)
class Grouping:
    prebins: Prebins
    groups: Groups
    slots: Positions  # by finest slot
    # By finest slot and class: where a row would fall had it not itself helped to choose the groups.
    # Without this, sorting noise by class would look like skill.
    held_out_slots: Positions

    @classmethod
    def of(cls, prebins: Prebins, groups: Groups, slots: Positions, held_out: Positions | None = None) -> Self:
        """`slots` and `held_out` cover the ordinary finest groups. Missing and unseen are added here."""
        groups = replace(groups, missing=bool(prebins.counts[prebins.groups.missing_slot].any()))
        slots = np.append(slots, [groups.missing_slot, groups.unseen_slot])
        everywhere = np.repeat(slots[:, None], prebins.counts.shape[1], axis=1)
        if held_out is not None:
            everywhere[: len(held_out)] = held_out
        return cls(prebins, groups, slots, everywhere)

    @classmethod
    def cut_after(cls, prebins: Prebins, gaps: Positions) -> Self:
        assert isinstance(prebins.groups, Intervals)
        groups = replace(prebins.groups, cuts=tuple(prebins.groups.cuts[gap] for gap in gaps))
        return cls.of(prebins, groups, gaps.searchsorted(np.arange(prebins.groups.missing_slot)))

    @cached_property
    def counts(self) -> Floats:
        """Groups × classes."""
        return self._summed(self.prebins.counts, self.slots[:, None])

    @cached_property
    def held_out_counts(self) -> Floats:
        return self._summed(self.prebins.counts, self.held_out_slots)

    @cached_property
    def own(self) -> Floats:
        squares = self.prebins.squares
        return own_weight(self.counts, self.counts if squares is None else self._summed(squares, self.slots[:, None]))

    @cached_property
    def moves_rows(self) -> bool:
        return bool(np.any(self.held_out_slots != self.slots[:, None]))

    def held_out(self, prebin_slots: Codes, labels: Codes) -> Positions:
        if not self.moves_rows:
            return self.slots.take(prebin_slots)
        return self.held_out_slots[prebin_slots, labels]

    def _summed(self, by_prebin: Floats, slots: Positions) -> Floats:
        classes = by_prebin.shape[1]
        cells = (slots * classes + np.arange(classes)).ravel()
        sums = np.bincount(cells, by_prebin.ravel(), self.groups.slots * classes)
        return np.asarray(sums, np.float64).reshape(-1, classes)[: len(self.groups)]


def own_weight(counts: Floats, squares: Floats) -> Floats:
    """What one row puts in its cell, and so what to take away to hold it out: 1 unless weights are fractional."""
    return np.asarray(squares / np.where(counts > 0, counts, 1.0))
