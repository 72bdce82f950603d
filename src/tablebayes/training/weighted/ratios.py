"""Ratios and differences of two numbers, added one at a time where they clearly save log-loss."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.model.groups import Intervals
from tablebayes.model.inputs import Input
from tablebayes.model.transforms import NUDGE, TRANSFORMS
from tablebayes.scoring.values import NUMPY, InputValues
from tablebayes.training.inputs import InputSpec
from tablebayes.training.prebinning import Prebins, placed_in, prebin_chunk
from tablebayes.training.sample import Sample
from tablebayes.training.weighted.columns import GroupedColumn, group_numbers
from tablebayes.training.weighted.held_out import HeldOutPoints, column_points
from tablebayes.training.weighted.pairs import gain_of_pair
from tablebayes.training.weighted.residuals import (
    WORTH_DERIVING,
    Bytes,
    Quadratic,
    Residuals,
    if_clearly_better,
    luck,
    share_of_loss,
)
from tablebayes.training.weighted.rows import Rows
from tablebayes.training.weighted.weights import Fit

ROUNDS, TRIED = 10, 8  # a round adds at most one, the best of so many
WORTH_TRYING = 0.5  # of the gain that is needed, which the screen must promise
SCREENED_ROWS, SCREENED_GROUPS, ROWS_TO_CUT = 6_000, 8, 128
ALIKE = 10  # two numbers are subtracted only if their spreads are within this factor
MOST_ZEROS = 0.05  # of a divisor's values
LARGEST_CUT = 1e15  # beyond it, a ratio has a divisor of 0


def with_ratios(
    fit: Fit, columns: Sequence[GroupedColumn], width: int, sample: Sample, counted: Rows, taken: Collection[str]
) -> tuple[Fit, list[GroupedColumn]]:
    """Return the fit and the inputs that were added. Two columns get none if the name of one is `taken`.

    The columns are the best of `width`, and may owe that to luck.
    """
    values, screened = InputValues(sample.batch), fit.rows.positions[:SCREENED_ROWS]
    measured = {column.input.columns[0]: column for column in columns if _is_measured(column)}
    numbers = {own.input: values.numbers(own.input).take(screened) for own in measured.values()}
    candidates = [input_ for input_ in _candidates(numbers) if not any(name in taken for name in _names(input_))]
    if not candidates:
        return fit, []
    slots, whole = _rough_slots(candidates, numbers), np.zeros(len(screened), np.uint8)
    grouped: dict[Input, tuple[GroupedColumn, HeldOutPoints]] = {}
    chance = luck(fit, width**2)
    added: list[GroupedColumn] = []
    is_open = np.ones(len(candidates), bool)
    for _ in range(ROUNDS):
        residuals = Residuals.of(fit)
        enough = share_of_loss(fit, WORTH_DERIVING) + chance * residuals.dispersion**2
        residuals = residuals._replace(by_row=residuals.by_row[: len(screened)])
        promise = residuals.excess(residuals.sums(slots, SCREENED_GROUPS + 1, whole, 1)).sum(axis=(1, 2))
        # What is beyond luck will recur in the rows that were not screened. A chi-square is twice a log-likelihood.
        promise += (promise - 2 * chance * residuals.dispersion).clip(min=0) * (len(fit.rows) / len(screened) - 1)
        promise *= is_open
        tried = [candidates[at] for at in np.argsort(-promise)[:TRIED] if promise[at] > WORTH_TRYING * enough]
        if not tried:
            break
        new = _grouped([input_ for input_ in tried if input_ not in grouped], sample, counted)
        grouped |= {column.input: (column, points) for column, points in column_points(new, counted, fit.rows)}
        gains = Quadratic.of(fit, (fit.slope_and_root(grouped[input_][1]) for input_ in tried)).gains
        column, points = grouped[tried[gains.argmax()]]
        is_open &= [input_.columns != column.input.columns for input_ in candidates]
        # Where their pair does better, the two act together in some other way, and the ratio would only mislead.
        first, second = (measured[own] for own in column.input.columns)
        if enough / 2 < gains.max() < gain_of_pair(fit, first, second, counted):
            continue
        if not (better := if_clearly_better(fit, points, gains.max(), enough)):
            break
        fit = better
        added.append(column)
    return fit, added


def _names(input_: Input) -> list[str]:
    """List the names of every ratio and difference of its two columns, since each can stand in for the others."""
    orders = permutations(column.name for column in input_.columns)
    return [TRANSFORMS[key].name.format(*names) for names in orders for key in ("ratio", "difference")]


def _is_measured(column: GroupedColumn) -> bool:
    """Flags, codes, times and bounds such as <0.4 are not worth dividing."""
    groups = column.grouping.prebins.groups
    is_plain = column.input.is_number_as_read and not column.input.columns[0].rules.notation
    return is_plain and isinstance(groups, Intervals) and len(groups.cuts) > 1


def _candidates(numbers: dict[Input, Floats]) -> list[Input]:
    """For each two columns, list the ratio and the difference that could mean something."""
    known = {input_: finite for input_, own in numbers.items() if len(finite := own[np.isfinite(own)])}
    spread = {input_: float(np.abs(own - own.mean()).mean()) for input_, own in known.items()}
    divisors = {input_ for input_, own in known.items() if own.min() >= 0 and np.mean(own == 0) <= MOST_ZEROS}
    found = []
    for first, second in combinations(known, 2):
        if are_alike := spread[first] < ALIKE * spread[second] < ALIKE**2 * spread[first]:
            found.append(Input(first.columns + second.columns, TRANSFORMS["difference"]))
        # An amount for each item is easier to read than items for each unit of money.
        orders = [(first, second), (second, first)][:: 1 if are_alike or spread[first] > spread[second] else -1]
        found += [Input(a.columns + b.columns, TRANSFORMS["ratio"]) for a, b in orders if b in divisors][:1]
    return found


def _rough_slots(candidates: Sequence[Input], numbers: dict[Input, Floats]) -> Bytes:
    """Cut each candidate into even groups, as candidates × rows. Missing comes last."""
    by_column = {input_.columns[0]: own for input_, own in numbers.items()}
    with np.errstate(all="ignore"):
        derived = np.array([input_.compute(NUMPY, by_column.__getitem__) for input_ in candidates], np.float32)
    ordered = np.sort(derived[:, :ROWS_TO_CUT])
    ranks = np.count_nonzero(ordered == ordered, axis=1)[:, None] * np.arange(1, SCREENED_GROUPS) // SCREENED_GROUPS
    slots = np.isnan(derived) * np.uint8(SCREENED_GROUPS)
    for cuts in np.take_along_axis(ordered, ranks, axis=1).T:
        slots += derived > cuts[:, None]
    return np.asarray(slots)


def _grouped(inputs: Sequence[Input], sample: Sample, rows: Rows) -> list[GroupedColumn]:
    prebins = prebin_chunk(sample, [InputSpec(input_, is_categorical=False) for input_ in inputs])
    return group_numbers([_with_real_cuts(own, sample) for own in prebins.values()], rows)


def _with_real_cuts(prebins: Prebins, sample: Sample) -> Prebins:
    assert isinstance(prebins.groups, Intervals)
    assert prebins.edges is not None
    # No cut may part two values that differ only by rounding, or two that were divided by 0.
    cuts, below, above = np.array(prebins.groups.cuts), prebins.edges[:-1], prebins.edges[1:]
    is_real = (above - below > NUDGE * np.maximum(10, np.abs(cuts))) & (np.abs(cuts) < LARGEST_CUT)
    groups = replace(prebins.groups, cuts=tuple(cuts[is_real].tolist()), span=None)
    placed = prebins if is_real.all() else placed_in(sample, prebins, groups)
    return placed._replace(groups=groups, edges=None)
