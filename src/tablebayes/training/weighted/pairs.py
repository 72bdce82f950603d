"""Pairs of columns, added in rounds where they explain what the model so far gets wrong."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kernels import kernel
from tablebayes.base.threads import in_threads
from tablebayes.model.groups import Intervals
from tablebayes.training.weighted.columns import GroupedColumn
from tablebayes.training.weighted.grouping import Grouping
from tablebayes.training.weighted.held_out import HeldOutPoints, Singles, pair_points
from tablebayes.training.weighted.rows import Rows
from tablebayes.training.weighted.weights import PAIR_PRECISION, ROUNDING, Fit, with_features

MOST_PAIRS = 32
ROUNDS, TRIED_IN_A_ROUND, ADDED_IN_A_ROUND = 4, 24, 10
ROWS_PER_CELL = 8
CHANCE_MARGIN, CHANCE_MARGIN_ALONE = 2.0, 10.0  # log-likelihood; the second where no column tells alone
TRUSTED_WEIGHT = 2.5  # the quadratic model is not believed beyond it
WORTH_READING, LEAST_LOSS = 0.002, 0.01  # a pair must save this share of the log-loss plus so much a row
WORTH_TRYING = 0.5  # of the gain that is needed, which the screen must promise
BREVITY = -0.1  # power of a table's size: of two that explain about as much, the smaller is easier to read
LESSER = 0.1  # a pair with less than this share of the best one's gain waits for a round that knows that one
# The screen's groups: for numbers, few or more by the rows; for categories, as many as leave so many rows in a cell.
SCREENED_INTERVALS, MANY_ROWS, SCREENED_ROWS = (3, 5), 8_000, 30

Sides = tuple[Grouping, Grouping]


def with_pairs(fit: Fit, columns: Sequence[GroupedColumn], counted: Rows, n_jobs: int | None) -> Fit:
    found = {column: own for column in columns if (own := column.sides(counted))}
    columns, sides = list(found), list(found.values())
    if len(columns) < 2:
        return fit
    rows = fit.rows.total
    screened = [_for_screening(choices, rows) for choices in sides]
    slots = np.array([side.placed(fit.rows) for side in screened], np.uint8)
    untried = list(combinations(range(len(columns)), 2))
    # The gain that the luckiest of so many pairs stays under. Where no column tells alone, doubt more.
    chance = (CHANCE_MARGIN if fit.features else CHANCE_MARGIN_ALONE) + math.log(len(untried))
    room = MOST_PAIRS
    for _ in range(ROUNDS):
        dispersion = _dispersion(fit)
        enough = max(chance * dispersion**2, WORTH_READING * (fit.loss + LEAST_LOSS * rows))
        promise = _screen(fit, slots, dispersion, n_jobs)
        best = sorted(untried, key=lambda pair: -promise[pair])[:TRIED_IN_A_ROUND]
        candidates = [
            c for a, b in best if promise[a, b] > WORTH_TRYING * enough for c in _resolutions(sides[a], sides[b], rows)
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
    for column in (column for pair in pairs for column in pair if not column.sides(counted)):
        raise TableBayesError(f'"{column.name}" needs too many groups to be in a pair; take it out of pairs')
    candidates = [
        sides for first, second in pairs for sides in _resolutions(first.sides(counted), second.sides(counted), rows)
    ]
    return with_features(fit, _choose(fit, candidates, -1.0, len(pairs), n_jobs))


def _resolutions(first: Sequence[Grouping], second: Sequence[Grouping], rows: float) -> list[Sides]:
    """The distinct ways to group a pair that leave it enough rows in a cell. The coarsest always counts."""
    ways = {(a.groups, b.groups): (a, b) for a, b in zip(first, second, strict=True)}
    coarsest, *finer = list(ways.values())
    return [coarsest, *((a, b) for a, b in finer if len(a.groups) * len(b.groups) * ROWS_PER_CELL <= rows)]


def _for_screening(sides: Sequence[Grouping], rows: float) -> Grouping:
    # Categories that are alike on their own may differ in a pair, so they are kept as fine as the rows allow.
    few, more = SCREENED_INTERVALS
    is_cut = isinstance(sides[0].groups, Intervals)
    most = (few if rows < MANY_ROWS else more) if is_cut else max(few, math.sqrt(rows / SCREENED_ROWS))
    return max((side for side in sides[:-1] if side.groups.missing_slot <= most), key=lambda side: len(side.groups))


def _dispersion(fit: Fit) -> float:
    """How far chance moves the residuals, against what the probabilities imply.

    It is near 1 on noisy data. It is far less where the model is nearly always right, and there a small
    gain is no accident.
    """
    misses = np.sum((fit.probabilities - fit.rows.is_class) ** 2, axis=0) @ fit.rows.weights
    implied = np.sum(fit.probabilities * (1 - fit.probabilities), axis=0) @ fit.rows.weights
    return min(1.0, float(misses / max(implied, 1e-300)))


def _choose(fit: Fit, candidates: Sequence[Sides], enough: float, most: int, n_jobs: int | None) -> list[HeldOutPoints]:
    """Forward selection on the quadratic model of the loss, so that no candidate needs a fit of its own."""
    if not candidates:
        return []
    free = fit.is_free
    tried = in_threads(lambda sides: fit.slope_and_root(pair_points(*sides, fit.rows)), candidates, n_jobs)
    slopes, roots = map(np.array, zip(*tried, strict=True))
    shared = (fit.roots @ roots.T).astype(np.float64)[free]
    # What is left of the candidates' curvature once the present weights have adapted to them.
    curvature = roots @ roots.T - shared.T @ np.linalg.solve(fit.curvature[np.ix_(free, free)], shared)
    curvature += np.diag(PAIR_PRECISION + 10 * ROUNDING * np.einsum("cr,cr->c", roots, roots))
    names = [(first.groups.name, second.groups.name) for first, second in candidates]
    brevity = np.array([len(first.groups) * len(second.groups) for first, second in candidates]) ** BREVITY
    is_open = np.ones(len(candidates), bool)
    chosen: list[Sides] = []
    while len(chosen) < most and is_open.any():
        bends = np.diag(curvature).clip(min=1e-9)
        weights = np.clip(-slopes / bends, 0, TRUSTED_WEIGHT)
        gains = np.where(is_open, -slopes * weights - bends * weights**2 / 2, -np.inf)
        best = int((gains * brevity).argmax())
        if gains[best] < enough:
            break
        if not chosen and enough > 0:
            enough = max(enough, LESSER * gains[best])
        chosen.append(candidates[best])
        is_open &= [name != names[best] for name in names]
        shift = curvature[best] / curvature[best, best]
        slopes, curvature = slopes - shift * slopes[best], curvature - np.outer(shift, curvature[best])
    return [pair_points(*sides, fit.rows) for sides in chosen]


def _screen(fit: Fit, slots: NDArray[np.uint8], dispersion: float, n_jobs: int | None) -> Floats:
    """For every two columns, how far the residuals in their cells are from chance (an excess chi-square)."""
    classes = slice(1 if fit.rows.classes == 2 else 0, None)  # two classes mirror each other
    variances = fit.probabilities * (1 - fit.probabilities) * fit.rows.weights
    by_row = np.ascontiguousarray(np.vstack([fit.residuals[classes], variances[classes]]).T, np.float32)
    return np.array(list(in_threads(partial(_promise, slots, by_row, dispersion), range(len(slots)), n_jobs)))


def _promise(slots: NDArray[np.uint8], by_row: Singles, dispersion: float, first: int) -> Floats:
    size = int(slots.max()) + 1
    sums = np.zeros((len(slots), size * size, by_row.shape[1]), np.float32)
    _sum_by_cell(slots, first, size, by_row, sums)
    residuals, variances = np.split(sums, 2, axis=-1)
    return np.asarray(np.sum((residuals**2 - dispersion * variances) / (variances + 1), axis=(1, 2)), np.float64)


@kernel("void(const uint8[:, ::1], int64, int64, const float32[:, ::1], float32[:, :, ::1])")
def _sum_by_cell(slots: NDArray[np.uint8], first: int, size: int, by_row: Singles, sums: Singles) -> None:
    for second in range(first + 1, len(slots)):
        a, b, cells = slots[first], slots[second], sums[second]
        if by_row.shape[1] == 2:  # the commonest case, and twice as fast without the inner loop
            for row in range(len(by_row)):
                cell = np.uint64(a[row] * size + b[row])
                cells[cell, 0] += by_row[row, 0]
                cells[cell, 1] += by_row[row, 1]
        else:
            for row in range(len(by_row)):
                cell = np.uint64(a[row] * size + b[row])
                for c in range(by_row.shape[1]):
                    cells[cell, c] += by_row[row, c]
