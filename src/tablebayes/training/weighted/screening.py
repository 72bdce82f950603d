"""Which columns tell more than chance would: some alone, and perhaps many others together."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.training.weighted.columns import GroupedColumn, smoothed_alike
from tablebayes.training.weighted.held_out import HeldOutPoints, column_points
from tablebayes.training.weighted.pairs import MOST_PAIRS
from tablebayes.training.weighted.rows import Rows
from tablebayes.training.weighted.weights import Fit, first_fit

WEIGHED, WEIGHED_CELLS = (64, 256), 5_000_000  # columns that get a weight of their own; fewer where rows are many
MOST_POINTS = 30_000_000  # rows × features × classes: this bounds the time and memory of weighing
FEW_WEAK = 3  # so few columns are not judged together
# These are in held-out log-likelihood.
LEAST_GAIN, LEAST_GAIN_A_ROW = 2.0, 0.0005  # the lesser of these
MANY_VALUES_GAIN = 2.5  # a column must not get its values stored by luck
HARM = -2.0
LEEWAY = 0.25  # below its bar, for a column in a table that is known to hold some signal
CLEAR_MARGIN = 1.0  # above what the luckiest of all the columns would gain
WEAK_MARGIN = 3.0  # that the weak columns must gain together, beyond the doubt that any column faces
DOUBT_RANGE = (-1.5, 6.0)
DOUBT_GROWTH, DOUBT_FROM = 1.5, 7  # it grows with the logarithm of the rows, and is 0 at so many


class Screened(NamedTuple):
    fit: Fit
    strong: list[GroupedColumn]  # each has a weight of its own, in this order
    weak: list[GroupedColumn]  # they share the weight of the last feature, which has no groups
    belief: float  # that the table holds any signal at all


def screen(columns: Sequence[GroupedColumn], rows: Rows, n_jobs: int | None, is_gentle: bool = False) -> Screened:
    """Choose the columns to weigh, and fit their weights.

    `is_gentle` is for monotone columns, which chance cannot bend far. In a narrow table that holds any signal, each
    then gets a weight of its own unless it clearly does harm.
    """
    ranked = sorted((column for column in columns if column.gains), key=lambda column: -column.gain)
    strong = _beyond_chance(ranked, rows)
    if is_gentle := is_gentle and bool(strong) and len(ranked) <= WEIGHED[0]:
        strong = [column for column in ranked if column.gain > (MANY_VALUES_GAIN if column.has_many_values else HARM)]
    best = _margins(ranked).max(initial=0)
    scored = rows.at_most(MOST_POINTS // ((len(strong) + MOST_PAIRS) * (rows.classes - 1)))
    points = dict(column_points(strong, rows, scored, n_jobs))
    originals = {crc32(points[column].points.data): column for column in reversed(strong)}.values()
    copies, strong = set(strong) - set(originals), [column for column in strong if column in originals]
    ranked = [column for column in ranked if column not in copies]
    # Among columns that are each near the bar, picking the luckier would overrate them and waste the others.
    clear = [column for column in strong if column.gain > math.log(len(ranked)) + CLEAR_MARGIN]
    if not is_gentle and len(weak := smoothed_alike(ranked[len(clear) :])) > FEW_WEAK:
        total = np.zeros((rows.classes - 1, len(scored)), np.float32)
        for _, own in column_points(weak, rows, scored, n_jobs):
            total += own.points
        together = HeldOutPoints((), total)
        margin = first_fit(scored, []).loss - first_fit(scored, [together]).loss - WEAK_MARGIN
        if margin > _doubt(rows):
            return Screened(
                first_fit(scored, [*(points[column] for column in clear), together]),
                clear,
                weak,
                _belief(max(margin, best), rows),
            )
    return Screened(first_fit(scored, [points[column] for column in strong]), strong, [], _belief(best, rows))


def _beyond_chance(ranked: Sequence[GroupedColumn], rows: Rows) -> list[GroupedColumn]:
    """List the columns that tell more than chance on their own, best first."""
    margins = _margins(ranked)
    if not np.any(margins > _doubt(rows)):
        return []
    least = min(LEAST_GAIN, LEAST_GAIN_A_ROW * rows.total)
    passed = int(np.flatnonzero(margins > -LEEWAY).max(initial=0)) + 1
    return [
        column
        for column in ranked[: min(passed, int(np.clip(WEIGHED_CELLS // len(rows), *WEIGHED)))]
        if column.gain > (MANY_VALUES_GAIN if column.has_many_values else least)
    ]


def _margins(ranked: Sequence[GroupedColumn]) -> Floats:
    """The k-th best of d columns must gain about ln(d / k), which bounds false finds as Benjamini and Hochberg do."""
    return np.array([column.gain - math.log(len(ranked) / rank) for rank, column in enumerate(ranked, 1)])


def _belief(margin: float, rows: Rows) -> float:
    """A table that only just passes is as likely to be noise as not."""
    return 1 / (1 + math.exp(min(0, _doubt(rows) - margin)))


def _doubt(rows: Rows) -> float:
    """Return how far some column must clear its bar, or the table is taken for noise.

    The more rows there are outside the commonest class, the more plainly a real signal would show.
    """
    return float(np.clip(DOUBT_GROWTH * math.log((rows.total - rows.class_rows.max()) / DOUBT_FROM), *DOUBT_RANGE))
