"""Pairs of columns, added in rounds where they explain what the model so far gets wrong."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import combinations, islice, tee

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.threads import in_threads
from tablebayes.model.groups import Intervals
from tablebayes.training.weighted.columns import EVEN_SIDES, GroupedColumn
from tablebayes.training.weighted.grouping import Grouping
from tablebayes.training.weighted.held_out import HeldOutPoints, pair_points
from tablebayes.training.weighted.residuals import Bytes, Quadratic, Residuals, luck, share_of_loss
from tablebayes.training.weighted.rows import Rows
from tablebayes.training.weighted.weights import Fit, with_features

MOST_PAIRS = 32
ROUNDS, TRIED_IN_A_ROUND, ADDED_IN_A_ROUND = 4, 24, 10
ROWS_PER_CELL = 8
WORTH_READING = 0.002  # a pair must save this share of the log-loss
WORTH_TRYING = 0.5  # of the gain that is needed, which the screen must promise
BREVITY = -0.1  # power of a table's size: of two that explain about as much, the smaller is easier to read
LESSER = 0.1  # a pair with less than this share of the best one's gain waits for a round that knows that one
# The screen's groups: for numbers, few or more by the rows; for categories, as many as leave so many rows in a cell.
SCREENED_INTERVALS, MANY_ROWS, SCREENED_ROWS = (3, 5), 8_000, 30

Sides = tuple[Grouping, Grouping]


def with_pairs(fit: Fit, columns: Sequence[GroupedColumn], counted: Rows, n_jobs: int | None) -> Fit:
    rows = fit.rows.total
    # Only the pairs that pass the screen need their finer sides, so those are made when first asked for.
    to_screen = {column: tee(column.sides(counted)) for column in columns}
    screened = {column: side for column, (own, _) in to_screen.items() if (side := _for_screening(own, rows))}
    columns = list(screened)
    if len(columns) < 2:
        return fit
    sides = cache(lambda at: list(to_screen[columns[at]][1]))
    slots = np.array([side.placed(fit.rows) for side in screened.values()], np.uint8)
    untried = list(combinations(range(len(columns)), 2))
    chance = luck(fit, len(untried))
    room = MOST_PAIRS
    for _ in range(ROUNDS):
        residuals = Residuals.of(fit)
        enough = max(chance * residuals.dispersion**2, share_of_loss(fit, WORTH_READING))
        promise = np.array(list(in_threads(partial(_promise, residuals, slots), range(len(slots)), n_jobs)))
        best = sorted(untried, key=lambda pair: -promise[pair])[:TRIED_IN_A_ROUND]
        candidates = [
            c for a, b in best if promise[a, b] > WORTH_TRYING * enough for c in _resolutions(sides(a), sides(b), rows)
        ]
        added = _choose(fit, candidates, enough, min(room, ADDED_IN_A_ROUND), n_jobs)
        if not added:
            break
        fit = with_features(fit, added)
        room -= len(added)
        taken = {tuple(groups.name for groups in pair.groups) for pair in added}
        untried = [(a, b) for a, b in untried if (columns[a].name, columns[b].name) not in taken]
        if not room:
            break
    return fit


def with_named_pairs(
    fit: Fit, pairs: Sequence[tuple[GroupedColumn, GroupedColumn]], counted: Rows, n_jobs: int | None
) -> Fit:
    """Every one of these pairs, each at the resolution that suits it."""
    rows = fit.rows.total
    for column in (column for pair in pairs for column in pair if not any(column.sides(counted))):
        raise TableBayesError(f'"{column.name}" needs too many groups to be in a pair; take it out of pairs')
    candidates = [
        sides for first, second in pairs for sides in _resolutions(first.sides(counted), second.sides(counted), rows)
    ]
    return with_features(fit, _choose(fit, candidates, -1.0, len(pairs), n_jobs))


def gain_of_pair(fit: Fit, first: GroupedColumn, second: GroupedColumn, counted: Rows) -> float:
    """Estimate what these columns would save as a pair, at the resolution that suits them."""
    ways = _resolutions(first.sides(counted), second.sides(counted), fit.rows.total)
    return float(Quadratic.of(fit, (fit.slope_and_root(pair_points(*sides, fit.rows)) for sides in ways)).gains.max())


def _resolutions(first: Iterable[Grouping], second: Iterable[Grouping], rows: float) -> list[Sides]:
    """The distinct ways to group a pair that leave it enough rows in a cell. The coarsest always counts."""
    ways = {(a.groups, b.groups): (a, b) for a, b in zip(first, second, strict=True)}
    coarsest, *finer = list(ways.values())
    return [coarsest, *((a, b) for a, b in finer if len(a.groups) * len(b.groups) * ROWS_PER_CELL <= rows)]


def _for_screening(sides: Iterable[Grouping], rows: float) -> Grouping | None:
    """Return the finest of the even sides that the screen allows, or None if the column can be in no pair."""
    few, more = SCREENED_INTERVALS
    allowed = []
    for side in islice(sides, len(EVEN_SIDES)):
        # Categories that are alike on their own may differ in a pair, so they are kept as fine as the rows allow.
        is_cut = isinstance(side.groups, Intervals)
        most = (few if rows < MANY_ROWS else more) if is_cut else max(few, int(math.sqrt(rows / SCREENED_ROWS)))
        if side.groups.missing_slot <= most:
            allowed.append(side)
        if side.groups.missing_slot >= most:
            break
    return max(allowed, key=lambda side: len(side.groups), default=None)


def _choose(fit: Fit, candidates: Sequence[Sides], enough: float, most: int, n_jobs: int | None) -> list[HeldOutPoints]:
    """Forward selection on the quadratic model of the loss."""
    if not candidates:
        return []
    tried = in_threads(lambda sides: fit.slope_and_root(pair_points(*sides, fit.rows)), candidates, n_jobs)
    quadratic = Quadratic.of(fit, tried)
    names = [(first.groups.name, second.groups.name) for first, second in candidates]
    brevity = np.array([len(first.groups) * len(second.groups) for first, second in candidates]) ** BREVITY
    is_open = np.ones(len(candidates), bool)
    chosen: list[Sides] = []
    while len(chosen) < most and is_open.any():
        gains = np.where(is_open, quadratic.gains, -np.inf)
        best = int((gains * brevity).argmax())
        if gains[best] < enough:
            break
        if not chosen and enough > 0:
            enough = max(enough, LESSER * gains[best])
        chosen.append(candidates[best])
        is_open &= [name != names[best] for name in names]
        quadratic = quadratic.after(best)
    return [pair_points(*sides, fit.rows) for sides in chosen]


def _promise(residuals: Residuals, slots: Bytes, first: int) -> Floats:
    """For this column with each later one, how far the residuals in their cells are from chance."""
    size = int(slots.max()) + 1
    later = residuals.excess(residuals.sums(slots[first + 1 :], size, slots[first], size)).sum(axis=(1, 2))
    return np.append(np.zeros(first + 1), later)
