"""Each column of the sample in its finest groups, from which its real groups are then chosen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Kind, Value
from tablebayes.model.groups import Categories, Groups, Intervals
from tablebayes.model.inputs import Input
from tablebayes.scoring.binning import Binner, count_slots
from tablebayes.scoring.values import InputValues
from tablebayes.training.candidate_cuts import Candidates, candidate_cuts
from tablebayes.training.counting import check_size
from tablebayes.training.cuts import ValueCounts, equal_frequency_cuts, value_counts
from tablebayes.training.inputs import InputSpec
from tablebayes.training.sample import SAMPLE_ROWS, Sample

CELLS = 255  # single rare values can carry a signal, so candidate cuts must be fine
COARSE_CELLS, MANY_VALUES = 63, 10_000_000  # among hundreds of columns, one cut's exact place matters little
MANY_CLASSES = 12  # from here on, even cuts are too coarse to fall where each class starts and ends
# A value stands out if it has so many times the rows of those around it, or is so many usual steps from the next.
SPIKE_ROWS, SPIKE_GAP, AROUND = 3.0, 10.0, 5
LEVEL_ROWS, LEVEL_SHARE = 20, 0.04  # a date's groups have at least so many rows, and this share of all rows
NO_SPIKES = np.empty(0, np.intp)


class Prebins(NamedTuple):
    """An input in its finest groups: a group for each category, or between each two candidate cuts."""

    groups: Groups
    counts: Floats  # slots × classes
    slots: NDArray[np.unsignedinteger[Any]]  # of each row of the sample
    heaviest: Floats | float = 1.0  # the most that one observation puts in each category
    is_final: bool = False  # the user gave the groups, their number or a constraint on them
    may_be_codes: bool = False  # it holds only whole numbers
    least_rows: float = 0.0  # in a group
    edges: Floats | None = None  # a value in each interval
    special: tuple[int, ...] = ()  # the intervals that are the user's special codes
    monotone: int = 0  # as in a smoothing

    @property
    def is_constrained(self) -> bool:
        return bool(self.special or self.monotone)

    @property
    def spikes(self) -> Positions:
        """The intervals that are a single value, and a much commoner or more distant one than those around."""
        rows = self.counts[: self.groups.missing_slot].sum(axis=1)
        if self.edges is None or len(rows) < AROUND:
            return NO_SPIKES
        windows = (np.arange(len(rows)) - AROUND).clip(0, max(0, len(rows) - 2 * AROUND - 1))[:, None]
        around = np.sort(rows.take(windows + np.arange(2 * AROUND + 1), mode="clip"))[:, AROUND]
        stands_out = rows >= SPIKE_ROWS * around
        if len(rows) < COARSE_CELLS:  # then each interval is a single value
            gaps = np.diff(self.edges, prepend=-np.inf, append=np.inf)
            stands_out |= np.minimum(gaps[1:], gaps[:-1]) > SPIKE_GAP * np.sort(gaps)[len(rows) // 2 - 1]
        return np.flatnonzero(stands_out)


def prebin(sample: Sample, specs: Sequence[InputSpec], by_class: bool, n_jobs: int | None) -> list[Prebins]:
    """Return each input's prebins. `by_class` allows for a cut at each end of each class."""
    cells = COARSE_CELLS if min(sample.rows, SAMPLE_ROWS) * len(specs) > MANY_VALUES else CELLS
    work = partial(prebin_chunk, sample, cells=cells, by_class=by_class and sample.classes >= MANY_CLASSES)
    return sample.in_chunks(lambda some: work(some).values(), specs, n_jobs)


def prebin_chunk(
    sample: Sample, specs: Sequence[InputSpec], cells: int = CELLS, by_class: bool = False
) -> dict[str, Prebins]:
    values = InputValues(sample.batch)
    cut = [spec.input for spec in specs if not spec.is_categorical]
    candidates = candidate_cuts(values, cut, sample.weights, cells, sample.labels if by_class else None)
    groups = [
        _categories(values, spec)
        if spec.is_categorical
        else _intervals(sample, values, spec, candidates[spec.input.name])
        for spec in specs
    ]
    prebins = _placed(sample, values, groups)
    for spec in specs:
        name = spec.input.name
        if spec.is_categorical:
            prebins[name] = prebins[name]._replace(is_final=isinstance(spec.bins, Categories))
        elif spec.is_level:
            prebins[name] = prebins[name]._replace(least_rows=max(LEVEL_ROWS, LEVEL_SHARE * sample.rows))
        elif spec.bins is None:
            _, edges, is_whole = candidates[name]
            may_be_codes = is_whole and spec.input.cut_kind is Kind.NUMBER and not spec.input.transform
            prebins[name] = prebins[name]._replace(may_be_codes=may_be_codes, edges=edges)
        else:
            prebins[name] = prebins[name]._replace(is_final=True)
    return prebins


def placed_in(sample: Sample, prebins: Prebins, groups: Groups) -> Prebins:
    """Return the prebins for another sample, or with more categories."""
    placed = _placed(sample, InputValues(sample.batch), [groups])[groups.name]
    return prebins._replace(groups=groups, counts=placed.counts, slots=placed.slots, heaviest=placed.heaviest)


def _placed(sample: Sample, values: InputValues, inputs: Sequence[Groups]) -> dict[str, Prebins]:
    for groups in inputs:
        check_size(groups, sample.classes)
    slots = Binner([(groups,) for groups in inputs]).bin(values)
    counts = count_slots(slots, [groups.slots for groups in inputs], sample.labels, sample.classes, sample.weights)
    return {
        groups.name: Prebins(
            groups,
            table,
            own.astype(np.min_scalar_type(groups.slots)),
            sample.heaviest(own, groups.missing_slot) if isinstance(groups, Categories) else 1.0,
        )
        for groups, table, own in zip(inputs, counts, slots, strict=True)
    }


def _categories(values: InputValues, spec: InputSpec) -> Categories:
    if isinstance(spec.bins, Categories):
        return _given_categories(replace(spec.bins, input=spec.input, missing=False), values)
    return Categories.each_alone(spec.input, (value for value in values.coded(spec.input).values if value is not None))


def _given_categories(given: Categories, values: InputValues) -> Categories:
    """Spell the listed values as the data does. Each other value is a group, unless one group takes all others."""
    present = {value for value in values.coded(given.input, given.slot_of).values if value is not None}
    spellings, others = by_folded(present - given.slot_of.keys()), [()] * given.has_others
    absent = (value for value in given.slot_of if isinstance(value, str) and value not in present)
    respelled: dict[Value, Value] = {value: spellings.pop(fold(value), value) for value in absent}
    members = [tuple(respelled.get(value, value) for value in own) for own in given.members if own]
    alone = [] if others else [(value,) for value in present.difference(*members)]
    return replace(given, members=(*sorted([*members, *alone]), *others))


def _intervals(sample: Sample, values: InputValues, spec: InputSpec, candidates: Candidates) -> Intervals:
    span, whole = _span(candidates.edges), whole_range(spec.input, candidates.edges) if candidates.is_whole else None
    if isinstance(spec.bins, Intervals):
        return replace(spec.bins, input=spec.input, span=spec.bins.span or span, missing=False, whole=whole)

    def spread(weights: Floats | None) -> ValueCounts:
        return value_counts(values.numbers(spec.input), weights)

    if spec.is_level and len(candidates.cuts):
        last = math.ceil(spread(None).values[-1])
        return Intervals(spec.input, tuple(candidates.cuts.tolist()), span, limit=float(last))
    assert not isinstance(spec.bins, Categories)
    cuts = (
        candidates.cuts
        if spec.bins is None
        else equal_frequency_cuts(spread(sample.weights), spec.bins, spec.input.cut_kind)
    )
    return Intervals(spec.input, tuple(cuts.tolist()), span, whole=whole)


def whole_range(input_: Input, numbers: Floats) -> tuple[float, float] | None:
    """Return the span of a column's numbers, in whole numbers, or None unless they are all whole."""
    if input_.transform or input_.cut_kind is not Kind.NUMBER or np.any(numbers % 1):
        return None
    span = _span(np.sort(numbers))
    return span and (float(math.ceil(span[0])), float(math.floor(span[1])))


def _span(ordered: Floats) -> tuple[float, float] | None:
    """The range of the values, rounded outward."""
    if not len(ordered):
        return None
    low, high = float(ordered[0]), float(ordered[-1])
    if not 1e-300 < high - low < 1e300:
        return low, high
    step = 10.0 ** math.floor(math.log10(high - low) - 1)
    return float(f"{math.floor(low / step) * step:.15g}"), float(f"{math.ceil(high / step) * step:.15g}")
