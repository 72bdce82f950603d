"""The bounded, seeded sample on which groups, pairs and weights are chosen."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from tablebayes.base.arrays import MIXER, Codes, Flags, Floats, Hashes
from tablebayes.base.errors import quoted
from tablebayes.base.kinds import Value
from tablebayes.base.threads import in_threads
from tablebayes.io.batch import Batch
from tablebayes.io.labelled import Labelled, Labelling
from tablebayes.model.groups import Groups
from tablebayes.scoring.binning import Binner
from tablebayes.scoring.values import InputValues
from tablebayes.training.class_counts import ClassCounts

SAMPLE_ROWS = 65_536
RARE_CLASS_ROWS = 2_000  # a class is topped up to this many rows, so that a rare one is not lost
SEED = 20_270_101
COLUMNS_AT_ONCE = 32  # a row-major table is read fastest a few cache lines at a time
THREAD_CELLS = 100_000  # fewer are not worth a thread

T = TypeVar("T")
R = TypeVar("R")


class Unit(NamedTuple):
    """What makes rows one observation: the same values in these columns. With no columns, each row is one."""

    columns: tuple[str, ...]
    is_entity: bool = False

    @property
    def description(self) -> str:
        return f"the rows that agree in {quoted(self.columns, 4)}" if self.is_entity else "the copies of a row"


EACH_ROW = Unit(())


@dataclass(frozen=True)
class Sample:
    batch: Batch
    labels: Codes  # positions among the classes
    classes: int
    population: int  # the rows that it was drawn from
    share: float  # of those rows that were drawn
    weights: Floats | None  # in observations' worth of evidence
    row_weights: Floats  # by class: the sample weight that makes one observation's worth
    unit: Unit | None = None  # None where each row is as many observations as its weight
    observations: Codes | None = None  # rows with the same number are held out together; None if none need be
    periods: Codes | None = None  # of time, which are held out in place of the observations within them
    boost: Callable[[Batch], Floats] | None = None  # how many times as often the draw took each of some rows

    @cached_property
    def rows(self) -> float:
        """How many observations' worth of evidence it holds."""
        return self.batch.height if self.weights is None else float(self.weights.sum())

    @property
    def is_whole(self) -> bool:
        return self.share == 1

    @property
    def given_weights(self) -> Floats:
        return self.row_weights[self.labels] * (1.0 if self.weights is None else self.weights)

    def in_chunks(self, work: Callable[[Sequence[T]], Iterable[R]], inputs: Sequence[T], n_jobs: int | None) -> list[R]:
        """Work on portions of the inputs, on threads if there is enough to do, and join the results in order."""
        size = min(COLUMNS_AT_ONCE, math.ceil(max(len(inputs) / 4, THREAD_CELLS / max(1, self.batch.height))))
        chunks = [inputs[at : at + size] for at in range(0, len(inputs), size)]
        n_jobs = n_jobs if size * self.batch.height >= THREAD_CELLS else 1
        return list(chain.from_iterable(in_threads(work, chunks, n_jobs)))

    def heaviest(self, slots: Codes, size: int) -> Floats | float:
        """Return the most that one observation puts in each of the first `size` slots."""
        if self.observations is None:
            return 1.0
        cells, which = np.unique(slots.astype(np.int64) * len(slots) + self.observations, return_inverse=True)
        weights = np.bincount(which, self.weights)
        most = np.zeros(max(size, slots.max() + 1))
        np.maximum.at(most, cells // len(slots), weights)
        return np.where(most > 0, most, weights.max())[:size]


def row_hashes(batch: Batch, columns: Sequence[str], labels: Codes | None = None) -> Hashes:
    """Hash each row's cells in these columns, and its label if those are given."""
    hashes = np.zeros(batch.height, np.uint64) if labels is None else labels.astype(np.uint64)
    for column in columns:
        hashes = (hashes ^ (hashes >> np.uint64(29))) * MIXER + batch.hashes(column)
    return hashes * MIXER


def has_key(batch: Batch, columns: Sequence[str]) -> Flags:
    """Mark the rows that have a value in any of these columns."""
    keys = [batch.raw(column) for column in columns]
    if not all(key.null_count() for key in keys):
        return np.ones(batch.height, bool)
    return np.asarray(np.any([key.is_not_null().to_numpy() for key in keys], axis=0))


@dataclass(frozen=True)
class Draw:
    """How to draw a sample. A row's lot depends on nothing but its position or cells, so batches make no difference."""

    columns: Sequence[str]
    top_up: bool = True  # draw more rows of a rare class
    together: Sequence[str] = ()  # rows that agree in these columns are all drawn, or none
    # How many times as often to draw the rows in each slot of some groups. It leaves the odds of the classes alone.
    boosts: Mapping[Groups, Floats] = field(default_factory=dict)

    def sample(self, data: Labelled, class_counts: ClassCounts, n_jobs: int | None) -> Sample:
        by_class, sums = class_counts.rows, class_counts.weight_sums
        population = by_class.total()
        least = min(RARE_CLASS_ROWS, SAMPLE_ROWS // len(by_class)) if self.top_up else 0
        rates = {label: min(1.0, max(SAMPLE_ROWS / population, least / rows)) for label, rows in by_class.items()}
        source, share = data.source.thinned(1.0 if self.boosts or self.together else max(rates.values()))
        source = source.in_batches_of(self._binner.batch_rows)
        work = partial(self._draw, data.labelling, {label: rate / share for label, rate in rates.items()})
        names = list(dict.fromkeys([*self.columns, *data.labelling.columns]))
        rows = data.labelling.rows(Batch.concat(source.total(work, names, n_jobs)))
        labels, height = rows.labels_among(class_counts.classes), rows.batch.height
        weights = None if rows.weights is None else rows.weights / sums.row_weight
        row_weights = np.full(len(by_class), sums.row_weight)
        sample = Sample(rows.batch, labels, len(by_class), population, height / population, weights, row_weights)
        sample = replace(sample, boost=partial(self._boost, rates)) if self.boosts else sample
        return (
            replace(sample, unit=EACH_ROW, observations=np.arange(height, dtype=np.int32))
            if sums.fractional
            else sample
        )

    @cached_property
    def _binner(self) -> Binner:
        return Binner([(groups,) for groups in self.boosts])

    def _boost(self, rates: Mapping[Value, float], batch: Batch) -> Floats:
        slots = self._binner.bin(InputValues(batch))
        boost = np.max([by_slot.take(own) for by_slot, own in zip(self.boosts.values(), slots, strict=True)], axis=0)
        return np.asarray(boost.clip(max=1 / max(rates.values())))

    def _draw(self, labelling: Labelling, rates: Mapping[Value, float], batch: Batch) -> list[Batch]:
        if min(rates.values()) == 1:
            rows = labelling.rows(batch)
            return [rows.batch if rows.kept is None else rows.batch.detached()]
        lots = np.random.Generator(np.random.PCG64(SEED).advance(batch.start)).random(batch.height)
        if self.together:
            lots = np.where(has_key(batch, self.together), row_hashes(batch, self.together) / 2.0**64, lots)
        if self.boosts:
            lots /= self._boost(rates, batch)
        candidates = np.flatnonzero(lots < max(rates.values()))
        rows = labelling.rows(batch.take(candidates))
        lots = lots[candidates if rows.kept is None else candidates[rows.kept]]
        drawn = lots < np.array([rates[label] for label in rows.classes])[rows.labels]
        return [rows.batch.take(np.flatnonzero(drawn)).detached()]
