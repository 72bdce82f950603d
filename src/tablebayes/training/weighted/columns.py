"""Each column on its own: its groups, its smoothing, and how much it tells of the class."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.model.groups import Categories
from tablebayes.model.inputs import Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.training.prebinning import Prebins
from tablebayes.training.weighted.categories import CategoryTree
from tablebayes.training.weighted.grouping import Grouping, stacks
from tablebayes.training.weighted.intervals import clear_intervals, even_intervals, interval_choices
from tablebayes.training.weighted.rows import Rows
from tablebayes.training.weighted.smoothing import Gains, SmoothingSearch, best_smoothing

MANY_VALUES = 20  # more may be names or addresses, so they are stored only where they move a score
CLEARLY_BETTER = 0.5  # log-likelihood that more groups must gain to be worth reading
# A pair's groups are not held out, so no single row may have much say in where its value goes.
ROWS_TO_PLACE_IN_A_PAIR = 15
SIDE_BY_CLASS = 4  # groups
EVEN_SIDES, SIDES_OF_CATEGORIES = (2, 3, 5, 10), (2, 3, 5, 12, SIDE_BY_CLASS)
# Its peers together have the say of so many columns in a column's smoothing, each with at most so much log-likelihood.
PEERS, MOST_REGRET = 2.0, 3.0


@dataclass(frozen=True, eq=False)
class GroupedColumn:
    grouping: Grouping
    smoothing: Smoothing
    gain: float = 0.0  # held-out log-likelihood over the class shares
    gains: Gains | None = None  # the same for each smoothing; None for a constant column

    @property
    def name(self) -> str:
        return self.grouping.groups.name

    @property
    def input(self) -> Input:
        return self.grouping.groups.input

    @property
    def has_many_values(self) -> bool:
        values = self.grouping.prebins.groups
        return isinstance(values, Categories) and len(values.members) > MANY_VALUES

    def sides(self, rows: Rows) -> Iterator[Grouping]:
        """Yield the groupings that the column may have in a pair: four from coarse to fine, and one by the class."""
        prebins = self.grouping.prebins
        if prebins.is_constrained or (isinstance(prebins.groups, Categories) and prebins.groups.has_others):
            return
        if isinstance(prebins.groups, Categories):
            tree = CategoryTree(prebins, rows, ROWS_TO_PLACE_IN_A_PAIR)
            yield from map(tree.at_most, SIDES_OF_CATEGORIES if tree.can_merge else ())
            return
        yield from (even_intervals(prebins, size) for size in EVEN_SIDES)
        clear = clear_intervals(prebins, SIDE_BY_CLASS)
        yield clear if clear.groups.missing_slot > 1 else even_intervals(prebins, EVEN_SIDES[1])


def group_numbers(columns: Sequence[Prebins], rows: Rows) -> list[GroupedColumn]:
    choices = [interval_choices(prebins) for prebins in columns]
    tried = iter(smoothed(list(chain.from_iterable(choices)), rows))
    return [_simplest_of_best(*islice(tried, len(own))) for own in choices]


def _simplest_of_best(simplest: GroupedColumn, *others: GroupedColumn) -> GroupedColumn:
    return next((other for other in others if other.gain > simplest.gain + CLEARLY_BETTER), simplest)


def group_categories(prebins: Prebins, rows: Rows) -> GroupedColumn:
    tree = CategoryTree(prebins, rows)
    if prebins.is_final:
        return smoothed([tree.alone()], rows)[0]
    (column,) = smoothed([tree.best()], rows)
    if tree.has_few_values or column.gains is None:
        return column
    # Groups that were merged by their classes always seem to tell something.
    blank = 0.0 if column.grouping.special else float(column.gains.special.max())
    return replace(column, gain=tree.gain + blank)


def smoothed(groupings: Sequence[Grouping], rows: Rows) -> list[GroupedColumn]:
    """Give each grouping the smoothing that suits it best."""
    alike = ([groupings[at] for at in stack] for stack in stacks(groupings))
    found = {column.grouping: column for stack in alike for column in _smoothed_stack(stack, rows)}
    return [found[grouping] for grouping in groupings]


def _smoothed_stack(groupings: Sequence[Grouping], rows: Rows) -> list[GroupedColumn]:
    if len(groupings[0].groups) < 2:
        return [GroupedColumn(grouping, Smoothing()) for grouping in groupings]
    search = SmoothingSearch(groupings, rows)
    gains = search.gains()
    smoothings = list(map(best_smoothing, gains, groupings))
    return list(map(GroupedColumn, groupings, smoothings, search.gain(smoothings), gains))


def smoothed_with_peers(columns: Sequence[GroupedColumn]) -> list[GroupedColumn]:
    """Draw each column's smoothing toward what suits the others of its kind."""
    regrets = _by_kind(columns, lambda gains: np.maximum(gains.usual - gains.usual.max(), -MOST_REGRET))
    pull = {kind: np.sum(each, axis=0) * PEERS / (len(each) + PEERS) for kind, each in regrets.items()}
    return [_resmoothed(column, lambda own: own._replace(usual=own.usual + pull[own.kind])) for column in columns]


def smoothed_alike(columns: Sequence[GroupedColumn]) -> list[GroupedColumn]:
    """Give weak columns of one kind the smoothing that suits them together. Each alone would fit its own luck."""
    usual, special = _by_kind(columns, lambda gains: gains.usual), _by_kind(columns, lambda gains: gains.special)
    together = {kind: Gains(np.sum(usual[kind], axis=0), np.sum(special[kind], axis=0)) for kind in usual}
    return [_resmoothed(column, lambda own: together[own.kind]) for column in columns]


def _by_kind(columns: Sequence[GroupedColumn], part: Callable[[Gains], Floats]) -> dict[int, list[Floats]]:
    found = defaultdict(list)
    for gains in filter(None, (column.gains for column in columns)):
        found[gains.kind].append(part(gains))
    return found


def _resmoothed(column: GroupedColumn, change: Callable[[Gains], Gains]) -> GroupedColumn:
    """A constant column, and a smoothing that the user gave, stay as they are."""
    if column.gains is None or not column.smoothing.shares:
        return column
    return replace(column, smoothing=best_smoothing(change(column.gains), column.grouping))
