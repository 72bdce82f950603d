"""Each column of the sample in its finest groups, from which its real groups are then chosen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.kinds import Kind
from tablebayes.base.threads import in_threads
from tablebayes.model.groups import Categories, Groups, Intervals
from tablebayes.scoring.binning import Binner, count_slots
from tablebayes.scoring.values import InputValues
from tablebayes.training.candidate_cuts import Candidates, candidate_cuts
from tablebayes.training.cuts import ValueCounts, equal_frequency_cuts, value_counts
from tablebayes.training.identifiers import IDENTIFIER, is_running_number, why_not_categories
from tablebayes.training.inputs import InputSpec
from tablebayes.training.sample import SAMPLE_ROWS, Sample

CELLS = 255  # single rare values can carry a signal, so candidate cuts must be fine
COARSE_CELLS, MANY_VALUES = 63, 10_000_000  # among hundreds of columns, one cut's exact place matters little
COLUMNS_AT_ONCE = 32  # a row-major table is read fastest a few cache lines at a time


class Prebins(NamedTuple):
    groups: Groups
    counts: Floats  # slots × classes
    squares: Floats | None  # the same for the squares of the weights, if they are fractional
    is_final: bool  # the user gave the cuts, or their number


def prebin(sample: Sample, specs: Sequence[InputSpec], n_jobs: int | None) -> dict[str, Prebins | str]:
    """By column. Text in place of groups says why the column is left out."""
    size = min(COLUMNS_AT_ONCE, math.ceil(len(specs) / 4)) or 1
    cells = COARSE_CELLS if min(sample.rows, SAMPLE_ROWS) * len(specs) > MANY_VALUES else CELLS
    chunks = [specs[at : at + size] for at in range(0, len(specs), size)]
    return dict(chain.from_iterable(in_threads(partial(_chunk, sample, cells), chunks, n_jobs)))


def _chunk(sample: Sample, cells: int, specs: Sequence[InputSpec]) -> list[tuple[str, Prebins | str]]:
    values = InputValues(sample.batch)
    candidates = candidate_cuts(values, [s.input for s in specs if not s.is_categorical], sample.weights, cells)
    found = {
        spec.input.name: _categories(sample, values, spec)
        if spec.is_categorical
        else _intervals(sample, values, spec, candidates[spec.input.name])
        for spec in specs
    }
    kept = [groups for groups in found.values() if not isinstance(groups, str)]
    slots = Binner([(groups,) for groups in kept]).bin(values)
    summed = partial(count_slots, slots, [groups.slots for groups in kept], sample.labels, sample.classes)
    squares = [None] * len(kept) if sample.squares is None else summed(sample.squares)
    is_final = {spec.input.name: not spec.is_categorical and spec.bins is not None for spec in specs}
    prebins = map(Prebins, kept, summed(sample.weights), squares, (is_final[groups.name] for groups in kept))
    return [(column, groups if isinstance(groups, str) else next(prebins)) for column, groups in found.items()]


def _categories(sample: Sample, values: InputValues, spec: InputSpec) -> Groups | str:
    codes, distinct = values.coded(spec.input)
    if spec.input.kind is Kind.TEXT and not spec.is_named:
        by_code = np.bincount(codes, minlength=len(distinct))
        rows = by_code[[value is not None for value in distinct]].astype(np.float64)
        if reason := why_not_categories(rows, sample.population * rows.sum() / sample.batch.height):
            return reason
    return Categories.each_alone(spec.input, (value for value in distinct if value is not None))


def _intervals(sample: Sample, values: InputValues, spec: InputSpec, candidates: Candidates) -> Groups | str:
    span = _span(candidates.edges)
    if isinstance(spec.bins, Intervals):
        return replace(spec.bins, input=spec.input, span=spec.bins.span or span, missing=False)

    def spread(weights: Floats | None) -> ValueCounts:
        return value_counts(values.numbers(spec.input), weights)

    may_be_identifier = spec.input.kind is Kind.NUMBER and candidates.is_whole and not spec.is_named
    if may_be_identifier and is_running_number(spread(None), sample.population):
        return IDENTIFIER
    cuts = (
        candidates.cuts
        if spec.bins is None
        else equal_frequency_cuts(spread(sample.weights), spec.bins, spec.input.kind)
    )
    return Intervals(spec.input, tuple(cuts.tolist()), span)


def _span(ordered: Floats) -> tuple[float, float] | None:
    """The range of the values, rounded outward."""
    if not len(ordered):
        return None
    low, high = float(ordered[0]), float(ordered[-1])
    if not 1e-300 < high - low < 1e300:
        return low, high
    step = 10.0 ** math.floor(math.log10(high - low) - 1)
    return float(f"{math.floor(low / step) * step:.15g}"), float(f"{math.ceil(high / step) * step:.15g}")
