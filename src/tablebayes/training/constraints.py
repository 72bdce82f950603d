"""Intervals under the user's constraints: a monotone trend, and special codes that stay outside it.

A constrained column gets its final cuts here, whatever the method. It is in no pair and has no derived feature, and
its smoothing pools any groups that go against the trend. So no other feature and no later count can undo the trend.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.kinds import Value
from tablebayes.model.classes import class_meant
from tablebayes.model.groups import Intervals, just_below
from tablebayes.model.smoothing import monotone_blocks
from tablebayes.model.state import Recipe
from tablebayes.scoring.values import InputValues
from tablebayes.training.classic import classic_groups
from tablebayes.training.cuts import nearest_gaps
from tablebayes.training.prebinning import Prebins, placed_in
from tablebayes.training.sample import Sample
from tablebayes.training.splits import best_splits, log_likelihood
from tablebayes.training.tables import Table
from tablebayes.training.weighted.grouping import summed
from tablebayes.training.weighted.intervals import even_intervals, interval_choices

MOST_GROUPS = 10  # in a trend, which a committee must be able to read
LEAST_SHARE, LEAST_ROWS = 0.02, 10  # in each group of a trend
STRICTNESS = 1.5  # less than for free cuts, since the trend already rules out most of those that chance suggests
DIRECTION_GROUPS = 20  # on which the two directions are compared, so that a few rows at one end cannot decide


def constrained(
    prebins: Prebins, sample: Sample, recipe: Recipe, classes: Sequence[Value], is_weighted: bool
) -> Prebins:
    """Return the prebins with their final cuts, if the recipe constrains them."""
    groups = prebins.groups
    asked, codes = recipe.trend_of(groups.input), recipe.special.get(groups.name, ())
    if not isinstance(groups, Intervals) or not (asked or codes):
        return prebins
    usual = _without_codes(prebins, sample, codes, groups.name in recipe.given_cuts) if codes else prebins
    counts = usual.counts[: usual.groups.missing_slot]
    assert isinstance(usual.groups, Intervals)

    direction = 0
    if asked and len(classes) == 2:  # a fold may have only one
        up = 1 if class_meant(recipe.positive, classes) == classes[1] else -1
        direction = _likelier_direction(counts) if asked == "auto" else {"up": up, "down": -up}[asked]
    if usual.is_final:
        cuts = usual.groups.cuts
    elif direction:
        cuts = tuple(usual.groups.cuts[gap] for gap in _monotone_gaps(usual, direction))
    else:
        cuts = _usual_cuts(usual, is_weighted)
    cuts = tuple(sorted({*cuts, *codes, *map(just_below, codes)}))
    final = placed_in(sample, prebins, replace(groups, cuts=cuts))
    return final._replace(
        is_final=True, may_be_codes=False, edges=None, special=tuple(map(cuts.index, codes)), monotone=direction
    )


def with_constraints(tables: Sequence[Table], prebins: Sequence[Prebins]) -> list[Table]:
    """Write each column's constraints into the smoothing of its table, where they hold for any counts."""
    columns = {each.groups.input: each for each in prebins if each.is_constrained}
    return [
        table._replace(smoothing=replace(table.smoothing, special=own.special, monotone=own.monotone))
        if (own := columns.get(table.cells.groups[0].input))
        else table
        for table in tables
    ]


def _without_codes(prebins: Prebins, sample: Sample, codes: Sequence[float], keep_cuts: bool) -> Prebins:
    """Count only the rows that hold no code, and join each interval that this empties to a neighbour."""
    groups = prebins.groups
    assert isinstance(groups, Intervals)
    is_usual = ~np.isin(InputValues(sample.batch).numbers(groups.input), codes)
    weights = is_usual * (1.0 if sample.weights is None else sample.weights)
    counts = summed(
        np.eye(sample.classes)[sample.labels] * weights[:, None], prebins.slots.astype(np.intp), groups.slots
    )
    if keep_cuts:
        return prebins._replace(counts=counts)
    gaps = np.flatnonzero(counts[: groups.missing_slot].any(axis=1))[:-1]
    joined = np.vstack([_between(counts[: groups.missing_slot], gaps), counts[groups.missing_slot :]])
    groups = replace(groups, cuts=tuple(groups.cuts[gap] for gap in gaps))
    return prebins._replace(groups=groups, counts=joined, edges=None)


def _usual_cuts(prebins: Prebins, is_weighted: bool) -> tuple[float, ...]:
    groups = interval_choices(prebins)[-1].groups if is_weighted else classic_groups(prebins)
    assert isinstance(groups, Intervals)
    return groups.cuts


def _likelier_direction(counts: Floats) -> int:
    """Return 1 if a rising share of the second class fits the rows better than a falling one, and otherwise -1."""
    counts = _between(counts, nearest_gaps(counts.sum(axis=1), DIRECTION_GROUPS))
    return max((1, -1), key=lambda sign: log_likelihood(np.add.reduceat(counts, monotone_blocks(counts, sign))).sum())


def _monotone_gaps(prebins: Prebins, direction: int) -> Positions:
    """Cut into a few large groups, and join the neighbours whose rates go against the direction."""
    counts = prebins.counts[: prebins.groups.missing_slot]
    rows = counts.sum(axis=1)
    # A clear step is sought only where a monotone fit has one.
    steps = monotone_blocks(counts, direction)[1:] - 1
    clear = steps[best_splits(_between(counts, steps), MOST_GROUPS - 1).worthwhile(STRICTNESS)]
    wide = even_intervals(prebins._replace(least_rows=max(LEAST_ROWS, LEAST_SHARE * rows.sum())), MOST_GROUPS, clear)
    gaps = np.flatnonzero(np.diff(wide.slots[: len(rows)]))
    gaps = gaps[monotone_blocks(_between(counts, gaps), direction)[1:] - 1]
    # Without a cut the column would pass for a constant, and later rows would have nothing to count into.
    return gaps if len(gaps) else nearest_gaps(rows, 2)


def _between(counts: Floats, gaps: Positions) -> Floats:
    return np.add.reduceat(counts, np.append(0, gaps + 1))
