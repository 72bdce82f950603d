"""How much to smooth a column: as much as best predicts each fold from the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats, Positions, Singles
from tablebayes.model.groups import Intervals
from tablebayes.model.smoothing import (
    Smoothing,
    class_shares,
    group_sizes,
    neighbour_shares,
    on_trend,
    pooled,
    usual_groups,
)
from tablebayes.training.weighted.grouping import Grouping
from tablebayes.training.weighted.rows import Rows

SHARES = np.array([0.1, 0.3, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1_024, 4_096, 16_000, 64_000])
NEIGHBOURS = np.array([0, 0.5, 1.5, 4, 10, 40])
TRENDS = np.array([0, 0.3, 0.6, 0.85, 1])
# Few rows cannot tell the amounts apart. So that chance does not pick an extreme, each pays for its distance from a
# middling one, in log-likelihood.
SHARES_COST = 0.1 * np.log(SHARES / 4) ** 2
SPECIAL_COST = 0.3 * np.log(SHARES / 8) ** 2
NEIGHBOURS_COST = 0.6 * np.log((NEIGHBOURS + 0.5) / 10) ** 2
TRENDS_COST = 1.0 * (TRENDS - 0.6) ** 2
COSTS = TRENDS_COST[:, None, None] + NEIGHBOURS_COST[:, None] + SHARES_COST
# How much each mix takes of a count's parts: the count itself, the class shares, the neighbours and the trend.
MIXES = np.array([(1 - t, s, n, t) for t in TRENDS for n in NEIGHBOURS for s in SHARES], np.float32)
PLAIN_MIXES = MIXES[: len(SHARES)]  # with no neighbours or trend
POOLED = 1.0  # without it, a class of three rows would be ruled out wherever those three did not fall
MOST_CELLS = 1_000  # of fold × group × class, on which every mix of the amounts is tried
TINY = 1e-9  # keeps a logarithm finite where a class has no rows outside a fold


class Gains(NamedTuple):
    """The held-out log-likelihood that a column gains over the class shares, for each smoothing."""

    usual: Floats  # trends × neighbours × shares
    special: Floats  # by shares, in the missing and special groups

    @property
    def kind(self) -> int:
        """The same for any two columns that choose among the same smoothings."""
        return self.usual.size


class SmoothingSearch:
    """Holds the parts of the smoothed count, for each fold, group and class that has rows.

    The groupings are of one form, and every array has an axis for them first.
    """

    def __init__(self, groupings: Sequence[Grouping], rows: Rows) -> None:
        groups, special = groupings[0].groups, groupings[0].special
        counted = [rows.count_by_fold(own.placed(rows), groups.slots) for own in groupings]
        rest = pooled(np.array(list(map(Grouping.without_each_fold, groupings, counted))), POOLED)
        scored = np.array(
            [
                by_fold if own.held_out_slots is None else rows.count_by_fold(own.held_out(rows), groups.slots)
                for own, by_fold in zip(groupings, counted, strict=True)
            ]
        )
        is_usual, shares = usual_groups(groups, special), class_shares(rest) + TINY
        self.is_ordered = isinstance(groups, Intervals) and is_usual.sum() > 1
        parts = np.zeros((4 if self.is_ordered else 2, *rest.shape))
        run = rest[:, :, is_usual]
        parts[0], parts[1] = rest, shares
        parts[1][:, :, is_usual] = (class_shares(run) + TINY) * group_sizes(groups)[is_usual, None]
        if self.is_ordered:
            parts[2][:, :, is_usual], parts[3][:, :, is_usual] = neighbour_shares(run), on_trend(run)
        # The counts may be of all rows, and the sample may have more of a rare class than they have.
        rates = (rows.class_rows / np.array([own.slot_counts for own in groupings]).sum(axis=1))[:, None, :, None]
        fold, group, class_ = np.nonzero(scored[:, :, : len(groups)].any(axis=0))
        expected = (parts @ rates)[:, :, fold, group, 0] * (shares / (shares @ rates))[:, fold, 0, class_]
        self.rows = scored[:, fold, group, class_].astype(np.float32)
        self.own = parts[:, :, fold, group, class_].astype(np.float32).swapaxes(0, 1)
        self.expected = expected.astype(np.float32).swapaxes(0, 1)
        self.usual_cells, self.special_cells = np.flatnonzero(is_usual[group]), np.flatnonzero(~is_usual[group])

    def gains(self) -> list[Gains]:
        cells = self.usual_cells
        if self.is_ordered and len(cells) > MOST_CELLS:
            cells = np.random.default_rng(0).choice(cells, MOST_CELLS, replace=False)
        if self.is_ordered:
            usual = self._gains(cells, MIXES).reshape(-1, *COSTS.shape)
        else:
            usual = self._gains(cells, PLAIN_MIXES)[:, None, None]
        usual *= len(self.usual_cells) / max(1, len(cells))
        return list(map(Gains, usual, self._gains(self.special_cells, PLAIN_MIXES)))

    def gain(self, smoothings: Sequence[Smoothing]) -> list[float]:
        """Return what each grouping gains with its own smoothing, over all its cells."""
        usual = np.array([[(1 - s.trend, s.shares, s.neighbours, s.trend)] for s in smoothings], np.float32)
        special = np.array([[(1, s.special_shares or s.shares, 0, 0)] for s in smoothings], np.float32)
        return list((self._gains(self.usual_cells, usual) + self._gains(self.special_cells, special))[:, 0].tolist())

    def _gains(self, cells: Positions, mixes: Singles) -> Floats:
        """Return groupings × mixes. The groupings may share the mixes, or each have its own."""
        gains = np.zeros((len(self.rows), mixes.shape[-2]))
        own, expected, rows = (each.take(cells, axis=-1) for each in (self.own, self.expected, self.rows))
        # One grouping at a time stays in the processor's cache.
        for at in range(len(gains) if len(cells) else 0):
            amounts = (mixes if mixes.ndim == 2 else mixes[at])[:, : own.shape[1]]
            ratios = amounts @ own[at]
            ratios /= amounts @ expected[at]
            gains[at] = np.log(ratios, out=ratios) @ rows[at]
        return gains


def best_smoothing(gains: Gains, grouping: Grouping) -> Smoothing:
    usual, special = gains
    trends, neighbours, _ = usual.shape
    trend, neighbour, share = np.unravel_index((usual - COSTS[:trends, :neighbours]).argmax(), usual.shape)
    has_special = grouping.special or grouping.groups.missing
    return Smoothing(
        shares=float(SHARES[share]),
        per_value=bool(group_sizes(grouping.groups).max() > 1),
        pooled=POOLED,
        neighbours=float(NEIGHBOURS[neighbour]),
        trend=float(TRENDS[trend]),
        special=grouping.special,
        special_shares=float(SHARES[(special - SPECIAL_COST).argmax()]) if has_special else None,
    )
