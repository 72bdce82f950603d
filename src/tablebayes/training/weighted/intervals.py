"""Intervals for the weighted method: cuts where the class clearly changes, and even steps between them."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.kinds import Kind
from tablebayes.model.groups import Intervals
from tablebayes.training.cuts import nearest_gaps
from tablebayes.training.prebinning import Prebins
from tablebayes.training.splits import best_splits
from tablebayes.training.weighted.grouping import Grouping

USUAL_GROUPS, MOST_GROUPS = 10, 32  # the group for missing included
ROWS_PER_GROUP = 12
# Holding a row out does not undo its part in placing a cut, so only cuts far beyond chance may follow the class.
STRICTNESS = 2.4
LEEWAY = 0.15  # of a group's rows: how far an even cut may move to land on a rounder number


def interval_choices(prebins: Prebins) -> list[Grouping]:
    """Ways to group the column, the simplest first."""
    counts = prebins.counts[: prebins.groups.missing_slot]
    if prebins.is_final:
        return [Grouping.cut_after(prebins, np.arange(len(counts) - 1))]
    has_missing = bool(prebins.counts[len(counts)].any())
    clear = best_splits(counts, MOST_GROUPS - 1 - has_missing).worthwhile(STRICTNESS)
    wanted = int(np.clip(counts.sum() // ROWS_PER_GROUP, 2, USUAL_GROUPS - has_missing))
    filled = _filled(prebins, clear, wanted)
    choices = [clear, filled] if 0 < len(clear) < len(filled) else [filled]
    return [Grouping.cut_after(prebins, gaps) for gaps in choices]


def even_intervals(prebins: Prebins, groups: int) -> Grouping:
    return Grouping.cut_after(prebins, _filled(prebins, np.empty(0, np.intp), groups))


def clear_intervals(prebins: Prebins, most: int) -> Grouping:
    """Only cuts that follow the class, which may set apart a range too small for even cuts to find."""
    splits = best_splits(prebins.counts[: prebins.groups.missing_slot], most - 1)
    return Grouping.cut_after(prebins, splits.worthwhile(STRICTNESS))


def _filled(prebins: Prebins, gaps: Positions, wanted: int) -> Positions:
    """Add cuts, always to the run whose parts are largest and most mixed, until there are enough groups."""
    rows = prebins.counts[: prebins.groups.missing_slot].sum(axis=1)
    runs = list(pairwise([0, *(gaps + 1).tolist(), len(rows)]))
    parts = [1] * len(runs)
    by_run = np.add.reduceat(prebins.counts[: len(rows)], [start for start, _ in runs]) + 0.5
    mixed = by_run.sum(axis=1) - np.sum(by_run**2, axis=1) / by_run.sum(axis=1)  # rows × Gini impurity
    for _ in range(wanted - len(runs)):
        if divisible := [at for at, (start, end) in enumerate(runs) if end - start > parts[at]]:
            parts[max(divisible, key=lambda at: mixed[at] / (parts[at] + 0.5))] += 1
    added = [_even_gaps(prebins, rows, *run, count) for run, count in zip(runs, parts, strict=True) if count > 1]
    return np.unique(np.concatenate([gaps, *added]))


def _even_gaps(prebins: Prebins, rows: Floats, start: int, end: int, parts: int) -> Positions:
    assert isinstance(prebins.groups, Intervals)
    if parts == end - start:
        return np.arange(start, end - 1)
    gaps = nearest_gaps(rows[start:end], parts)
    if prebins.groups.kind is not Kind.NUMBER:
        return start + gaps
    cuts, below = prebins.groups.cuts[start : end - 1], np.cumsum(rows[start:end])
    leeway = LEEWAY * below[-1] / parts
    firsts, lasts = below.searchsorted(below[gaps] - leeway), below[:-1].searchsorted(below[gaps] + leeway, "right")
    return np.array(
        [
            start + min(range(first, last), key=lambda near: (_roundness(cuts[near]), abs(near - gap)))
            for gap, first, last in zip(gaps.tolist(), firsts.tolist(), lasts.tolist(), strict=True)
        ]
    )


@lru_cache(maxsize=1024)
def _roundness(number: float) -> tuple[int, bool]:
    """Lower is rounder: 40, then 35, then 37."""
    digits = repr(abs(number)).partition("e")[0].replace(".", "").strip("0")
    return len(digits), not digits.endswith("5")
