"""Intervals for the weighted method: cuts where the class clearly changes, and even steps between them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.kinds import Kind
from tablebayes.model.groups import Intervals
from tablebayes.training.cuts import nearest_gaps
from tablebayes.training.prebinning import Prebins
from tablebayes.training.splits import NEGLIGIBLE, best_splits, log_likelihood
from tablebayes.training.weighted.grouping import Grouping

USUAL_GROUPS, MOST_GROUPS = 10, 32  # the group for missing included
GROUPS_PER_CLASS = 2  # with many classes, the limit is what it may take to tell them all apart
ROWS_PER_GROUP = 5
# Holding rows out does not undo their part in placing a cut, so only cuts far beyond chance may follow the class.
STRICTNESS = 2.4
LEEWAY = 0.15  # of a group's rows: how far an even cut may move to land on a rounder number
# A special value has so many rows, is compared with at least so many on each side, and differs from them by so much
# log-likelihood for each of its rows.
SPECIAL_ROWS, NEIGHBOURING_ROWS, SPECIAL_DIFFERENCE = 20, 60, 0.02
NO_GAPS = np.empty(0, np.intp)
SPECIAL_MARGIN = 3.0  # log-likelihood, beyond what the luckiest of the common values would gain


def interval_choices(prebins: Prebins) -> list[Grouping]:
    """List ways to group the column, the simplest first."""
    counts = prebins.counts[: prebins.groups.missing_slot]
    if prebins.is_final:
        return [replace(Grouping.cut_after(prebins, np.arange(len(counts) - 1)), special=prebins.special)]
    has_missing, special = bool(prebins.counts[len(counts)].any()), _special_values(prebins)
    most = max(MOST_GROUPS, GROUPS_PER_CLASS * counts.shape[1]) - has_missing
    clear = best_splits(counts, most - 1).worthwhile(STRICTNESS, NEGLIGIBLE * (MOST_GROUPS / most) ** 2)
    if len(special):
        clear = np.union1d(clear, np.append(special - 1, special).clip(0, len(counts) - 2))
    wanted = min(max(2, int(counts.sum() // ROWS_PER_GROUP)), USUAL_GROUPS - has_missing)
    filled = _filled(prebins, clear, wanted + len(special))
    choices = [clear, filled] if len(special) * 2 < len(clear) < len(filled) else [filled]
    groupings = [Grouping.cut_after(prebins, _wide_enough(prebins, gaps)) for gaps in choices]
    return [replace(grouping, special=tuple(grouping.slots[special].tolist())) for grouping in groupings]


def _special_values(prebins: Prebins) -> Positions:
    """Find the common single values, such as 0 or 999, whose classes differ from those of their neighbours."""
    counts = prebins.counts[: prebins.groups.missing_slot]
    rows = counts.sum(axis=1)
    candidates = (spikes := prebins.spikes)[rows[spikes] >= SPECIAL_ROWS]
    others = np.setdiff1d(np.arange(len(rows)), candidates) if len(candidates) else candidates
    found = []
    for at in candidates.tolist() if len(others) > 1 else ():
        sides = others[others < at][::-1], others[others > at]
        wanted = max(NEIGHBOURING_ROWS, 2 * rows[at])
        near = [
            counts[side[: np.cumsum(rows[side]).searchsorted(wanted) + 1]].sum(axis=0) for side in sides if len(side)
        ]
        # Unlike either side, or it is a step; and unlike both together, or it is on a slope.
        if all(_differ(counts[at], around, len(candidates)) for around in (*near, np.sum(near, axis=0))):
            found.append(at)
    return np.array(found, np.intp)


def _differ(own: Floats, around: Floats, candidates: int) -> bool:
    gain = log_likelihood(own) + log_likelihood(around) - log_likelihood(own + around)
    by_chance = np.count_nonzero(own + around) - 1 + math.log(candidates) + SPECIAL_MARGIN
    return bool(gain > max(by_chance, SPECIAL_DIFFERENCE * min(own.sum(), around.sum())))


def even_intervals(prebins: Prebins, groups: int, gaps: Positions = NO_GAPS) -> Grouping:
    """Cut into so many groups, evenly between any given gaps."""
    return Grouping.cut_after(prebins, _wide_enough(prebins, _filled(prebins, _wide_enough(prebins, gaps), groups)))


def clear_intervals(prebins: Prebins, most: int) -> Grouping:
    """Only cuts that follow the class, which may set apart a range too small for even cuts to find."""
    splits = best_splits(prebins.counts[: prebins.groups.missing_slot], most - 1)
    return Grouping.cut_after(prebins, _wide_enough(prebins, splits.worthwhile(STRICTNESS)))


def _wide_enough(prebins: Prebins, gaps: Positions) -> Positions:
    """Drop each cut that would leave a group with too few rows."""
    if not prebins.least_rows:
        return gaps
    below, kept, last = np.cumsum(prebins.counts[: prebins.groups.missing_slot].sum(axis=1)), [], 0.0
    for gap in gaps.tolist():
        if min(below[gap] - last, below[-1] - below[gap]) >= min(prebins.least_rows, below[-1] / 3):
            kept.append(gap)
            last = below[gap]
    return np.array(kept, np.intp)


def _filled(prebins: Prebins, gaps: Positions, wanted: int) -> Positions:
    """Add cuts, always to the run whose parts are largest and most mixed, until there are enough groups."""
    rows = prebins.counts[: prebins.groups.missing_slot].sum(axis=1)
    runs = list(pairwise([0, *(gaps + 1).tolist(), len(rows)]))
    parts = [1] * len(runs)
    by_run = np.add.reduceat(prebins.counts[: len(rows)], [start for start, _ in runs]) + 0.5
    sizes = by_run.sum(axis=1)
    mixed = (sizes - (by_run**2).sum(axis=1) / sizes).tolist()  # rows × Gini impurity
    # Each further part of a run has a smaller claim.
    claims = sorted(
        (-mixed[at] / (held + 0.5), at)
        for at, (start, end) in enumerate(runs)
        for held in range(1, min(end - start, 1 + wanted - len(runs)))
    )
    for _, at in claims[: wanted - len(runs)]:
        parts[at] += 1
    added = (_even_gaps(prebins, rows, *run, count) for run, count in zip(runs, parts, strict=True) if count > 1)
    return np.array(sorted({*gaps.tolist(), *chain.from_iterable(added)}), np.intp)


def _even_gaps(prebins: Prebins, rows: Floats, start: int, end: int, parts: int) -> Sequence[int]:
    assert isinstance(prebins.groups, Intervals)
    if parts == end - start:
        return range(start, end - 1)
    gaps = nearest_gaps(rows[start:end], parts)
    if prebins.groups.input.cut_kind is not Kind.NUMBER:
        return [start + gap for gap in gaps.tolist()]
    cuts, below = prebins.groups.cuts[start : end - 1], rows[start:end].cumsum().tolist()
    leeway = LEEWAY * below[-1] / parts

    def roundest_near(gap: int) -> int:
        first, last = bisect_left(below, below[gap] - leeway), bisect_right(below, below[gap] + leeway, hi=len(cuts))
        return min([(_roundness(cuts[near]), abs(near - gap), near) for near in range(first, last)])[-1]

    return [start + roundest_near(gap) for gap in gaps.tolist()]


@lru_cache(maxsize=1024)
def _roundness(number: float) -> tuple[int, bool]:
    """Lower is rounder: 40, then 35, then 37."""
    digits = repr(abs(number)).partition("e")[0].replace(".", "").strip("0")
    return len(digits), not digits.endswith("5")
