"""Small trees, grown a level at a time on what a model still gets wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Flags, Floats, Positions, Singles
from tablebayes.training.weighted.residuals import Bytes, Residuals

DEPTH = 4
SMOOTHING = 2.0  # added to a side's variance, so that a few surprising rows make no split


class Split(NamedTuple):
    column: int
    left: Flags  # by slot

    @property
    def opposite(self) -> "Split":
        return Split(self.column, ~self.left)


class Tree(NamedTuple):
    paths: list[list[Split]]  # to each leaf, whose rows go left at all of these splits
    leaves: Positions  # of each row
    gain: float  # in log-likelihood, less the price of the splits


class BestSplits(NamedTuple):
    """Of each column in each node."""

    gains: Floats  # columns × nodes
    ranks: Positions  # columns × nodes × slots: the order in which the slots join the left side
    last: Positions  # the last rank that goes left, counted past the slots if missing goes left too

    def split(self, column: int, node: int) -> Split:
        has_missing, last = divmod(self.last[column, node], self.ranks.shape[-1])
        return Split(column, np.append(self.ranks[column, node] <= last, bool(has_missing)))


@dataclass(frozen=True)
class Grower:
    slots: Bytes  # columns × rows, with the last slot for missing
    size: int
    are_categories: Flags

    def first_splits(self, residuals: Residuals) -> list[Split]:
        """List each column's best split of all the rows, the best first. A column that is best left whole has none."""
        best = self._best_splits(residuals, np.zeros(self.slots.shape[1], np.uint8), 1)
        splits = (best.split(column, 0) for column in np.argsort(-best.gains[:, 0], kind="stable").tolist())
        return [split for split in splits if 0 < split.left.take(self.slots[split.column]).mean() < 1]

    def grow(self, residuals: Residuals, root: Split, price: float) -> Tree:
        """Grow to the full depth, since a poor split may open the way to a good one. Then prune what does not pay."""
        # Node n has the children 2n and 2n + 1, and the root is 1.
        splits, gains = {1: root}, np.zeros(2 ** (DEPTH + 1))
        rows = np.arange(self.slots.shape[1])
        nodes = (~root.left).take(self.slots[root.column]).view(np.uint8)  # counted within a level
        for level in range(1, DEPTH):
            count = 2**level
            best = self._best_splits(residuals, nodes, count)
            columns = best.gains.argmax(axis=0)
            found = [best.split(column, node) for node, column in enumerate(columns.tolist())]
            splits |= enumerate(found, count)
            gains[count : 2 * count] = best.gains.max(axis=0) - price
            slots = self.slots.take((columns * len(rows)).take(nodes) + rows)
            nodes = 2 * nodes + (~np.array([split.left for split in found])).take(
                nodes.astype(np.intp) * self.size + slots
            )
        for node in reversed(splits):
            gains[node] = max(0, gains[node] + gains[2 * node] + gains[2 * node + 1])

        def paths(node: int, path: list[Split]) -> Iterator[list[Split]]:
            if gains[node]:
                yield from paths(2 * node, [*path, splits[node]])
                yield from paths(2 * node + 1, [*path, splits[node].opposite])
            else:
                yield path

        kept = list(paths(1, []))
        leaves = np.repeat(np.arange(len(kept)), [2 ** (DEPTH - len(path)) for path in kept])
        return Tree(kept, leaves.take(nodes), float(gains[1]))

    def _best_splits(self, residuals: Residuals, nodes: Bytes, count: int) -> BestSplits:
        sums = residuals.sums(self.slots, self.size, nodes, count)
        present, missing, whole = sums[:, :, :-1], sums[:, :, -1:], sums[:1].sum(axis=2, keepdims=True)
        order = np.broadcast_to(np.arange(self.size - 1), present.shape[:-1]).copy()
        if self.are_categories.any():
            order[self.are_categories] = _by_residual(present[self.are_categories], whole)
            present = np.take_along_axis(present, order[..., None], axis=2)
        left = np.cumsum(present, axis=2)
        left = np.concatenate([left, left + missing], axis=2) if missing.any() else left
        gains = sum(residuals.excess(side, SMOOTHING) for side in (left, whole - left))
        gains -= residuals.excess(whole, SMOOTHING)
        return BestSplits(gains.max(axis=-1) / 2, order.argsort(), gains.argmax(axis=-1))


def _by_residual(sums: Singles, whole: Singles) -> Positions:
    """Order each node's categories by their residual in the class in which they differ most."""
    (residuals, variances), (all_residuals, all_variances) = np.split(sums, 2, axis=-1), np.split(whole, 2, axis=-1)
    apart = residuals - variances * all_residuals / (all_variances + SMOOTHING)
    means = apart / (variances + SMOOTHING)
    class_ = np.sum(apart * means, axis=2, keepdims=True).argmax(axis=3, keepdims=True)
    return np.asarray(np.take_along_axis(means, class_, axis=3)[..., 0].argsort(kind="stable"))
