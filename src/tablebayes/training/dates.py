"""What the weighted method learns from dates: the parts that come round again, and the gaps between two.

A date's own level rarely carries into the future. It is kept, as a date of birth needs, but only in large groups
and only as far as the training rows reach.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.kinds import Kind
from tablebayes.model.inputs import Column, Input
from tablebayes.model.state import Recipe
from tablebayes.model.transforms import DATES, DAY, TRANSFORMS
from tablebayes.scoring.values import InputValues
from tablebayes.training.cuts import nearest_gaps, value_counts
from tablebayes.training.inputs import InputSpec
from tablebayes.training.sample import Sample

# A part is derived only if the rows span so many days: about two of its periods, or it is the level in disguise.
SPANS = {"time of day": 0, "weekday": 13, "month": 700}
BULK = (1, 99)  # percentiles, so that a stray date does not count as a span
LIFETIME = 12 * 365  # days; dates that span more, as births do, will mostly stay within their range
PERIODS = 40
MOST_GAPS = 28  # which is every two of eight dates


def with_date_features(specs: Sequence[InputSpec], sample: Sample, recipe: Recipe) -> list[InputSpec]:
    # A part of a monotone date would undo its trend, and so would a limit.
    dated = [s for s in specs if s.input.kind in DATES and not s.is_categorical and not recipe.trend_of(s.input)]
    values = InputValues(sample.batch)
    days = {spec.input.columns[0]: _days(values, spec.input) for spec in dated}
    days = {column: own for column, own in days.items() if len(own) and own.min() < own.max()}
    spans = {column: np.ptp(np.percentile(own, BULK)) for column, own in days.items()}
    derived = [
        InputSpec(Input((column,), TRANSFORMS[part]), is_categorical=part != "time of day", is_named=True)
        for column, span in spans.items()
        for part, least in SPANS.items()
        if column.kind in TRANSFORMS[part].takes[0] and span >= least
    ]
    if recipe.pairs != ():
        in_order: list[Column] = sorted(days, key=lambda column: np.median(days[column]))
        for pair in islice(combinations(in_order, 2), MOST_GAPS):
            derived.append(InputSpec(Input(pair, TRANSFORMS["days between"]), is_categorical=False, is_named=True))
    taken = {*sample.batch.columns, *recipe.not_derived}
    passing = {Input((column,)) for column, span in spans.items() if span < LIFETIME}
    levels = (
        replace(s, is_level=True, is_passing=s.input in passing) if s in dated and s.bins is None else s for s in specs
    )
    return [*levels, *(spec for spec in derived if spec.input.name not in taken)]


def in_periods(sample: Sample, date: Input | None) -> Sample:
    """Hold out the rows of each period together, since what is peculiar to those days will not come again."""
    if date is None or (sample.unit and sample.unit.is_entity):
        return sample
    days = np.floor(InputValues(sample.batch).numbers(date) / (DAY if date.kind is Kind.TIMESTAMP else 1))
    counts = value_counts(days, sample.weights)
    if len(counts.values) < PERIODS:
        return sample
    ends = counts.values[nearest_gaps(counts.rows, PERIODS)]
    periods = ends.searchsorted(days)  # rows without a date join the last
    return replace(sample, periods=np.unique(periods, return_inverse=True)[1].astype(np.int32))


def _days(values: InputValues, date: Input) -> Floats:
    numbers = values.numbers(date)
    return numbers[np.isfinite(numbers)] / (1 if date.kind is Kind.DATE else DAY)
