"""Each column on its own: its groups, its smoothing, and whether it tells more than chance would."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tablebayes.model.groups import Categories
from tablebayes.model.smoothing import Smoothing
from tablebayes.training.prebinning import Prebins
from tablebayes.training.weighted.categories import CategoryTree
from tablebayes.training.weighted.grouping import Grouping
from tablebayes.training.weighted.intervals import clear_intervals, even_intervals, interval_choices
from tablebayes.training.weighted.smoothing import best_smoothing

MOST_WEIGHED = 256  # columns; of a wider table, only the most telling are weighed


@dataclass(frozen=True, eq=False)
class GroupedColumn:
    grouping: Grouping
    smoothing: Smoothing
    gain: float  # held-out log-likelihood over the class shares

    @property
    def name(self) -> str:
        return self.grouping.groups.name

    def sides(self) -> list[Grouping]:
        """The groupings that the column may have in a pair: four from coarse to fine, and one more by the class."""
        prebins = self.grouping.prebins
        if isinstance(prebins.groups, Categories):
            # A pair's groups are not held out, so no single row may have much say in where its value goes.
            tree = CategoryTree(prebins, least_rows=15)
            return [tree.at_most(size) for size in (2, 3, 5, 12, 4)]
        even = [even_intervals(prebins, size) for size in (2, 3, 5, 10)]
        clear = clear_intervals(prebins, 4)
        return [*even, clear if clear.groups.missing_slot > 1 else even[1]]


def group_column(prebins: Prebins, smoothing: float | None) -> GroupedColumn:
    tree = CategoryTree(prebins) if isinstance(prebins.groups, Categories) else None
    choices = [tree.best()] if tree else interval_choices(prebins)
    if len(choices[0].groups) < 2:
        return GroupedColumn(choices[0], Smoothing(smoothing or 0.0), 0.0)
    scored = [(grouping, *best_smoothing(grouping)) for grouping in choices]
    # More groups must be clearly better to be worth reading.
    grouping, learned, gain = scored[-1] if scored[-1][2] > scored[0][2] + 0.5 else scored[0]
    if tree and grouping is not tree.alone:
        gain = tree.gain  # groups that were merged by their classes always seem to tell something
    return GroupedColumn(grouping, learned if smoothing is None else Smoothing(smoothing), gain)


def beyond_chance(columns: Sequence[GroupedColumn], rows: float) -> list[GroupedColumn]:
    """The columns worth weighing, best first.

    Among many columns some tell by chance. The k-th best of d must gain about ln(d / k), which holds down
    the share of false finds as Benjamini and Hochberg's rule does. And unless some column clears that bar
    well, the table is taken for noise: the more rows there are, the more plainly a real signal would show.
    """
    ranked = sorted((c for c in columns if len(c.grouping.groups) > 1), key=lambda column: -column.gain)
    margins = np.array([column.gain - math.log(len(ranked) / rank) for rank, column in enumerate(ranked, 1)])
    if not np.any(margins > np.clip(1.5 * math.log(rows / 40), -1.5, 6)):
        return []
    passed = max(np.flatnonzero(margins > -0.25), default=0) + 1
    return [column for column in ranked[: min(passed, MOST_WEIGHED)] if column.gain > 0.01]
