"""Groups of categories for the weighted method: similar values together, and rare ones pooled."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tablebayes.base.arrays import Flags, Floats, Positions
from tablebayes.base.kinds import Value
from tablebayes.model.groups import Categories
from tablebayes.model.smoothing import Smoothing, class_shares
from tablebayes.training.prebinning import Prebins
from tablebayes.training.weighted.grouping import Grouping, own_weight
from tablebayes.training.weighted.smoothing import best_smoothing

FEW_VALUES = 8  # so few are easier to read each alone
MOST_GROUPS = 32
STARTING_GROUPS = 64  # merging takes time in the square of this


class CategoryTree:
    """A column's values, merged two at a time from the most alike. Any stage of that is a grouping."""

    def __init__(self, prebins: Prebins, least_rows: float = 1.5) -> None:
        assert isinstance(prebins.groups, Categories)
        self.prebins, self.values = prebins, prebins.groups
        self.alone = Grouping.of(prebins, self.values, np.arange(len(self.values)))
        self._fewest = least_rows
        self.counts = prebins.counts[: len(self.values)]

    def best(self) -> Grouping:
        if len(self.values) <= FEW_VALUES:
            return self.alone
        # Merge only values that differ by less than chance alone would make them differ.
        return self.at_most(MOST_GROUPS, tolerance=max(2, self.counts.shape[1] - 1) / 4)

    def at_most(self, most: int, tolerance: float = -1.0) -> Grouping:
        """Merging goes on below `most` groups while a merge loses no more log-likelihood than `tolerance`."""
        if len(self.values) <= most and tolerance < 0:
            return self.alone
        has_rare = bool(self._is_rare.any())
        labels, merges = self._tree
        labels, groups = labels.copy(), labels.max() + 1
        for loss, kept, merged in merges:
            if groups + has_rare <= max(2, most if loss > tolerance else 0):
                break
            labels[labels == merged] = kept
            groups -= 1
        return self._grouping(labels)

    @property
    def gain(self) -> float:
        """What the values tell of the class before any are merged."""
        return self._smoothed_alone[1]

    @property
    def _strength(self) -> float:
        """How many rows' worth the class shares count for, beside a value's own rows."""
        return self._smoothed_alone[0].shares

    @cached_property
    def _smoothed_alone(self) -> tuple[Smoothing, float]:
        return best_smoothing(self.alone)

    @cached_property
    def _least_rows(self) -> float:
        """A value with fewer rows says too little of itself to be placed by its classes."""
        return max(self._fewest, self._strength / 4)

    @cached_property
    def _is_rare(self) -> Flags:
        rows = self.counts.sum(axis=1)
        is_rare = rows / self._own.max(axis=1).clip(min=1) < self._least_rows  # one heavy row is still one row
        is_rare[rows.argmax()] = False
        return np.asarray(is_rare)

    @cached_property
    def _own(self) -> Floats:
        squares = self.prebins.squares
        return own_weight(self.counts, self.counts if squares is None else squares[: len(self.counts)])

    @cached_property
    def _shrunk(self) -> Floats:
        """The common values' counts, drawn toward the class shares."""
        return np.asarray(self.counts[~self._is_rare] + self._strength * class_shares(self.prebins.counts))

    @cached_property
    def _believed(self) -> Floats:
        """The same shares, scaled back to each value's own number of rows."""
        rows = self.counts[~self._is_rare].sum(axis=1, keepdims=True)
        return np.asarray(self._shrunk * rows / (rows + self._strength))

    @cached_property
    def _tree(self) -> tuple[Positions, list[tuple[float, int, int]]]:
        labels = np.arange(len(self._shrunk))
        if len(labels) > STARTING_GROUPS:
            shares = self._shrunk / self._shrunk.sum(axis=1, keepdims=True)
            favourite = (shares / class_shares(self._shrunk)).argmax(axis=1)
            order = np.lexsort((shares[labels, favourite], favourite))
            labels[order] = np.arange(len(labels)) * STARTING_GROUPS // len(labels)
        return labels, _merges(_sums(self._believed, labels))

    def _grouping(self, labels: Positions) -> Grouping:
        """Put each value in the group that fits it best, and likewise with each of its rows held out."""
        common = np.flatnonzero(~self._is_rare)
        labels = np.unique(labels, return_inverse=True)[1]
        centres = _sums(self._believed, labels)
        log_shares = np.log(centres / centres.sum(axis=1, keepdims=True))
        fits = self._shrunk @ log_shares.T
        fits[np.arange(len(labels)), labels] += 1e-6  # in a tie, a value stays where it is
        # Number the groups by their first values, so that they read in order.
        used = list(dict.fromkeys(fits.argmax(axis=1).tolist()))
        fits, log_shares = fits[:, used], log_shares[used]
        slots = np.full(len(self.counts), len(used))
        slots[common] = fits.argmax(axis=1)

        held_out = np.repeat(slots[:, None], self.counts.shape[1], axis=1)
        value, class_ = np.nonzero(self.counts[common])
        own = self._own[common[value], class_]
        held_out[common[value], class_] = (fits[value] - own[:, None] * log_shares.T[class_]).argmax(axis=1)
        others = self.counts.sum(axis=1, keepdims=True) - self._own
        if self._is_rare.any():
            held_out[others < self._least_rows] = len(used)
        groups = replace(self.values, members=self._members(slots))
        held_out[others < 1e-9] = groups.unseen_slot
        return Grouping.of(self.prebins, groups, slots, held_out)

    def _members(self, slots: Positions) -> tuple[tuple[Value, ...], ...]:
        members: list[list[Value]] = [[] for _ in range(slots.max() + 1)]
        for slot, (value,) in zip(slots.tolist(), self.values.members, strict=True):
            members[slot].append(value)
        return tuple(map(tuple, members))


def _sums(counts: Floats, labels: Positions) -> Floats:
    sums = np.zeros((labels.max() + 1, counts.shape[1]))
    np.add.at(sums, labels, counts)
    return sums


def _merges(counts: Floats) -> list[tuple[float, int, int]]:
    """Merge groups down to one. Each step is the log-likelihood lost, the group kept and the one merged into it."""
    fit = _log_likelihood(counts)
    loss = fit[:, None] + fit - _log_likelihood(counts[:, None] + counts)
    np.fill_diagonal(loss, np.inf)
    is_left = np.ones(len(counts), bool)
    merges = []
    for _ in range(len(counts) - 1):
        kept, merged = divmod(int(loss.argmin()), len(counts))
        merges.append((float(loss[kept, merged]), kept, merged))
        counts[kept] += counts[merged]
        fit[kept], is_left[merged] = _log_likelihood(counts[kept]), False
        loss[kept] = loss[:, kept] = np.where(is_left, fit[kept] + fit - _log_likelihood(counts[kept] + counts), np.inf)
        loss[kept, kept] = loss[merged] = loss[:, merged] = np.inf
    return merges


def _log_likelihood(counts: Floats) -> Floats:
    return np.asarray(np.sum(counts * np.log(counts / counts.sum(axis=-1, keepdims=True)), axis=-1))
