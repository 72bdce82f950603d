"""Whole numbers that are really codes, such as product numbers. Their order says little, and each value much."""

import numpy as np
import polars as pl

from tablebayes.base.arrays import MIXER, Codes
from tablebayes.io.distinct import distinct, number_hashes
from tablebayes.scoring.values import InputValues
from tablebayes.training.inputs import InputSpec
from tablebayes.training.prebinning import Prebins, prebin_chunk
from tablebayes.training.sample import Sample
from tablebayes.training.weighted.categories import CategoryTree
from tablebayes.training.weighted.columns import GroupedColumn, smoothed
from tablebayes.training.weighted.intervals import USUAL_GROUPS, even_intervals
from tablebayes.training.weighted.rows import Rows

# As categories a column loses its order, and says nothing of a new value. So it must tell this many times as much as
# even intervals do, and this much more log-likelihood than the intervals that follow the class.
TIMES_AS_MUCH, MORE = 2.0, 6.0
BEYOND_CHANCE = 3.0  # standard deviations of a chi-square


def possible_codes(prebins: Prebins, sample: Sample) -> Prebins | None:
    """Return the column's prebins as categories, unless a quick test rules that out."""
    if not prebins.may_be_codes or prebins.groups.missing_slot <= USUAL_GROUPS:
        return None
    codes, _ = distinct(pl.Series(InputValues(sample.batch).numbers(prebins.groups.input)))
    by_value, freedom = _chi_square(codes, sample)
    in_order, _ = _chi_square(even_intervals(prebins, USUAL_GROUPS).slots.astype(np.int32).take(prebins.slots), sample)
    if by_value - freedom < max(BEYOND_CHANCE * np.sqrt(2 * freedom), in_order):
        return None
    (found,) = prebin_chunk(sample, [InputSpec(prebins.groups.input, is_categorical=True)]).values()
    return found


def are_codes(codes: Prebins, as_numbers: GroupedColumn, rows: Rows) -> bool:
    """Say whether the column predicts far better as categories."""
    (in_order,) = smoothed([even_intervals(as_numbers.grouping.prebins, USUAL_GROUPS)], rows)
    blank = in_order.gains.special.max() if in_order.gains else 0.0
    return bool(CategoryTree(codes, rows).gain + blank > max(TIMES_AS_MUCH * in_order.gain, as_numbers.gain + MORE))


def _chi_square(codes: Codes, sample: Sample) -> tuple[float, int]:
    """Return the statistic of the codes against the classes, and its degrees of freedom."""
    cells, _ = number_hashes((codes.astype(np.int64) * sample.classes + sample.labels).view(np.uint64) * MIXER)
    weights = np.ones(len(codes)) if sample.weights is None else sample.weights
    in_cell, with_code, in_class = (np.bincount(each, weights) for each in (cells, codes, sample.labels))
    lift = in_cell[cells] / with_code[codes] / in_class[sample.labels]
    return float(sample.rows * (weights @ lift - 1)), int(np.count_nonzero(with_code) - 1) * (sample.classes - 1)
