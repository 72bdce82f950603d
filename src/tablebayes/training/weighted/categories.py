"""Groups of categories for the weighted method: similar values together, and rare ones as any other value."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Flags, Floats, Positions
from tablebayes.base.kinds import Value
from tablebayes.model.groups import Categories
from tablebayes.model.smoothing import class_shares
from tablebayes.training.prebinning import Prebins
from tablebayes.training.splits import log_likelihood
from tablebayes.training.weighted.grouping import Grouping, summed
from tablebayes.training.weighted.rows import FOLDS, Rows
from tablebayes.training.weighted.smoothing import SHARES, SHARES_COST

FEW_VALUES = 8  # so few are easier to read each alone
STARTING_GROUPS, MOST_MERGED = 64, 128  # merging takes time in the square of the groups
MOST_CELLS = 1_000_000  # groups × classes, in a table that keeps each value alone
# Merging may lose the first share of what the values tell of the class, or the second of all there is to tell,
# but never more than the third share of the log-loss that they leave.
LOST_OF_GAIN, LOST_OF_ALL, LOST_OF_REST = 0.01, 0.0002, 0.0007
# Groups that clearly differ stay apart, however small: by so much log-likelihood in all, and for each row.
CLEAR_LOSS, CLEAR_LOSS_PER_ROW = 10.0, 0.2
SPARSE_ROWS, SPARSE_VALUES = 12, 50  # for each class: the rows of a value, and the values, past which merging is safe
TRIFLE = 0.5  # of log-likelihood, which any merge may lose
LEAST_SAY = 1 / 8  # a value's rows over the smoothing for each class; with less, its classes cannot place it
TIE = 1e-6  # of log-likelihood: in a tie, a value stays in its group
OUTSTANDING_MARGIN = 5.0  # log-likelihood, beyond what the luckiest of the values would gain


class FoldCounts(NamedTuple):
    """The rows of each fold, value and class that has any, ordered so."""

    fold: Positions
    value: Positions
    class_: Positions
    rows: Floats
    starts: Positions  # of each run that shares a fold and a value


class CategoryTree:
    """A column's values, merged two at a time from the most alike. Any stage of that is a grouping."""

    def __init__(self, prebins: Prebins, rows: Rows, least_rows: float = 1.5) -> None:
        assert isinstance(prebins.groups, Categories)
        self.prebins, self.values, self.rows, self._fewest = prebins, prebins.groups, rows, least_rows
        self.counts = prebins.counts[: self.values.missing_slot]
        self.sizes, self.shares = self.counts.sum(axis=1), class_shares(prebins.counts)[0]

    @property
    def has_few_values(self) -> bool:
        return len(self.counts) <= FEW_VALUES

    @property
    def can_merge(self) -> bool:
        return bool(self._tree[0].max() < MOST_MERGED)

    def alone(self) -> Grouping:
        return Grouping.of(self.prebins, self.values, np.arange(len(self.counts)))

    def best(self) -> Grouping:
        """Merge as far as loses next to nothing."""
        if self.has_few_values:
            return self.alone()
        if self._is_sparse:
            return self._unmerged()
        labels, merges = self._tree
        each_alone = log_likelihood(self._believed).sum()
        gain = each_alone - log_likelihood(self._believed.sum(axis=0))
        room = min(
            max(LOST_OF_GAIN * gain, -LOST_OF_ALL * log_likelihood(self.prebins.counts.sum(axis=0))),
            -LOST_OF_REST * each_alone,
        )
        lost = each_alone - log_likelihood(summed(self._believed, labels, labels.max() + 1)).sum()
        if lost > max(room, 2 * LOST_OF_GAIN * gain) + 1 and self._believed.size <= MOST_CELLS:
            return self._unmerged()
        steps = 0
        for loss, rows, _, _ in merges:
            lost += loss
            if (loss > TRIFLE and lost > room) or loss > max(CLEAR_LOSS, CLEAR_LOSS_PER_ROW * rows):
                break
            steps += 1
        return self._with_folds_held_out(*self._after(steps))

    def at_most(self, most: int) -> Grouping:
        """Merge down to so many groups, on all the rows."""
        if len(self.counts) <= most and not self._is_rare.any():
            return self.alone()
        return self._after(self._tree[0].max() + 1 + self._is_rare.any() - most)[0]

    @cached_property
    def gain(self) -> float:
        """What the values tell of the class before any are merged, as held-out log-likelihood."""
        return float(self._gains[self._usual_strength == SHARES].item() + self._excess[self._is_outstanding].sum())

    @cached_property
    def _by_fold(self) -> FoldCounts:
        rows, size = self.rows, self.values.slots
        cells = (rows.folds * size + self.prebins.slots.take(rows.positions)) * rows.classes + rows.labels
        if FOLDS * size * rows.classes <= 4 * len(rows):
            counts = np.bincount(cells, rows.weights)
            cells = np.flatnonzero(counts)
            counts = counts[cells]
        else:
            cells, which = np.unique(cells, return_inverse=True)
            counts = np.bincount(which, rows.weights)
        is_ordinary = cells // rows.classes % size < len(self.counts)
        run, class_ = np.divmod(cells[is_ordinary], rows.classes)
        starts = np.flatnonzero(np.diff(run, prepend=-1))
        return FoldCounts(run // size, run % size, class_, counts[is_ordinary].astype(np.float64), starts)

    @cached_property
    def _gains(self) -> Floats:
        """The held-out gain for each amount by which a value's counts may be drawn toward the class shares."""
        _, value, class_, rows, starts = self._by_fold
        if not len(rows):
            return np.zeros(len(SHARES))
        rates = self.rows.class_rows / self.prebins.counts.sum(axis=0)  # the sample may have more of a rare class
        rates /= self.shares @ rates
        in_fold = np.repeat(np.add.reduceat(rows * rates[class_], starts), np.diff(starts, append=len(rows)))
        own = (self.counts[value, class_] - rows).clip(min=0) / self.shares[class_]
        every = ((self.counts @ rates)[value] - in_fold).clip(min=0)
        return np.asarray(
            np.log((own + SHARES[:, None]) / (every + SHARES[:, None])) @ (rows * ~self._is_outstanding[value])
        )

    @cached_property
    def _usual_strength(self) -> float:
        """How many rows' worth the class shares count for, beside a value's own rows."""
        return float(SHARES[(self._gains - SHARES_COST).argmax()])

    @cached_property
    def _excess(self) -> Floats:
        """How far each value's classes are from the shares, beyond chance and the usual spread among the values."""
        gain, freedom = log_likelihood(self.counts) - self.counts @ np.log(self.shares), len(self.shares) - 1
        spread = max(0, np.median(gain) / (freedom / 2) - 1) / np.median(self.sizes).clip(min=1)
        by_chance = freedom + math.log(len(self.counts)) + OUTSTANDING_MARGIN
        return np.asarray(gain - by_chance * (1 + spread * self.sizes))

    @cached_property
    def _is_outstanding(self) -> Flags:
        """One value may decide the class among thousands that do not. It is taken at its word."""
        return self._excess > 0

    @cached_property
    def _strength(self) -> Floats:
        return np.where(self._is_outstanding, min(1.0, self._usual_strength), self._usual_strength)

    @cached_property
    def _least_rows(self) -> Floats:
        """A value with fewer rows says too little of itself to be placed by its classes."""
        to_have_a_say = LEAST_SAY * self._strength / (len(self.shares) - 1)
        return np.asarray(np.maximum(self._fewest * self.prebins.heaviest, to_have_a_say))

    @cached_property
    def _is_rare(self) -> Flags:
        is_rare = self.sizes < self._least_rows
        commonest = np.argmax(self.sizes / self._least_rows)
        is_rare[commonest] = False
        return np.asarray(is_rare)

    @cached_property
    def _is_sparse(self) -> bool:
        """With few rows to a cell, values would be merged for the luck of sharing a class, which no fold can undo."""
        common, classes = self.sizes[~self._is_rare], len(self.shares)
        is_small = len(common) <= SPARSE_VALUES * classes and self._shrunk.size <= MOST_CELLS
        return bool(is_small and common.mean() < SPARSE_ROWS * classes)

    @cached_property
    def _shrunk(self) -> Floats:
        """The common values' counts, drawn toward the class shares."""
        return np.asarray(self.counts[~self._is_rare] + self._strength[~self._is_rare, None] * self.shares)

    @cached_property
    def _believed(self) -> Floats:
        """The same shares, scaled back to each value's own number of rows."""
        return np.asarray(self._shrunk * (self.sizes[~self._is_rare] / self._shrunk.sum(axis=1))[:, None])

    @cached_property
    def _tree(self) -> tuple[Positions, list[tuple[float, float, int, int]]]:
        """The starting group of each common value, and the merges from there."""
        labels = np.arange(len(self._shrunk))
        if len(labels) > STARTING_GROUPS:  # by the class that a value favours, and by how strongly
            lift = self._shrunk / self._shrunk.sum(axis=1, keepdims=True) / self.shares
            favourite = lift.argmax(axis=1)
            order = np.lexsort((lift.max(axis=1), favourite))
            labels[order] = np.arange(len(labels)) * STARTING_GROUPS // len(labels)
            labels = (labels * len(self.shares) + favourite) * 2 + self._is_outstanding[~self._is_rare]
            labels = np.unique(labels, return_inverse=True)[1]
        groups = labels.max() + 1
        return labels, _merges(summed(self._believed, labels, groups)) if groups <= MOST_MERGED else []

    def _unmerged(self) -> Grouping:
        """Give each common value a group of its own."""
        return self._with_folds_held_out(self._grouping(np.arange(len(self._shrunk))))

    def _after(self, steps: int) -> tuple[Grouping, Floats]:
        """Make so many merges, but leave two groups. Then put each value in the group that fits it best.

        Also return the logarithm of each group's class shares.
        """
        labels, merges = self._tree
        into = np.arange(labels.max() + 1)
        for _, _, kept, merged in merges[: max(0, min(steps, len(merges) - 1 + int(self._is_rare.any())))]:
            into[into == merged] = kept
        labels = np.unique(into, return_inverse=True)[1][labels]
        centres = summed(self._believed, labels, labels.max() + 1)
        log_shares = np.log(centres / centres.sum(axis=1, keepdims=True))
        fits = self._shrunk @ log_shares.T
        fits[np.arange(len(labels)), labels] += TIE
        used = list(dict.fromkeys(fits.argmax(axis=1).tolist()))  # in the order of their first values
        return self._grouping(fits[:, used].argmax(axis=1)), log_shares[used]

    def _grouping(self, labels: Positions) -> Grouping:
        """`labels` are the groups of the common values. The rare ones go in a last group, as any other value."""
        common = np.flatnonzero(~self._is_rare)
        members: list[list[Value]] = [[] for _ in range(labels.max() + 1 + self._is_rare.any())]
        for at, label in zip(common.tolist(), labels.tolist(), strict=True):
            members[label] += self.values.members[at]
        slots = np.full(len(self.counts), len(members) - 1)
        slots[common] = labels
        return Grouping.of(self.prebins, replace(self.values, members=tuple(map(tuple, members))), slots)

    def _with_folds_held_out(self, grouping: Grouping, log_shares: Floats | None = None) -> Grouping:
        """Add where each value goes without each fold, and which groups stand out. Merged ones have `log_shares`."""
        fold, value, class_, rows, starts = self._by_fold
        fold, value, slots = fold[starts], value[starts], grouping.slots[: len(self.counts)]
        moved = slots[value]
        if log_shares is not None:
            fits = np.zeros((len(self.counts), len(log_shares)))
            fits[~self._is_rare] = self._shrunk @ log_shares.T
            fits[~self._is_rare, slots[~self._is_rare]] += TIE
            moved = (fits[value] - np.add.reduceat(rows[:, None] * log_shares.T[class_], starts)).argmax(axis=1)
        held_out = np.tile(grouping.slots.astype(np.int32), (FOLDS, 1))
        rest = self.sizes[value] - np.add.reduceat(rows, starts)
        if self._is_rare.any():
            is_rare = self._is_rare[value] | (rest < self._least_rows[value])
            held_out[fold, value] = np.where(is_rare, grouping.groups.missing_slot - 1, moved)
        else:
            held_out[fold, value] = np.where(rest < 1e-9, grouping.groups.unseen_slot, moved)
        outstanding = np.bincount(slots, self.sizes * self._is_outstanding) > np.bincount(slots, self.sizes) / 2
        return replace(grouping, held_out_slots=held_out, special=tuple(np.flatnonzero(outstanding).tolist()))


def _merges(counts: Floats) -> list[tuple[float, float, int, int]]:
    """Merge groups down to one. A step is the log-likelihood lost, the smaller group's rows, and the two groups."""
    fit, rows = log_likelihood(counts), counts.sum(axis=1).tolist()
    loss = fit[:, None] + fit - log_likelihood(counts[:, None] + counts)
    np.fill_diagonal(loss, np.inf)
    merges = []
    for _ in range(len(counts) - 1):
        kept, merged = divmod(int(loss.argmin()), len(counts))
        merges.append((float(loss[kept, merged]), min(rows[kept], rows[merged]), kept, merged))
        rows[kept] += rows[merged]
        counts[kept] += counts[merged]
        counts[merged] = 0
        with_kept = log_likelihood(counts[kept] + counts)
        fit[kept], fit[merged] = with_kept[merged], np.inf  # so merging with a group that is gone loses everything
        loss[kept] = loss[:, kept] = fit[kept] + fit - with_kept
        loss[kept, kept] = loss[merged] = loss[:, merged] = np.inf
    return merges
