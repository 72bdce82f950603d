"""The bounded, seeded sample on which groups, pairs and weights are chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from tablebayes.base.arrays import Codes, Floats
from tablebayes.base.kinds import Value
from tablebayes.io.batch import Batch
from tablebayes.io.labelled import Labelled, Labelling
from tablebayes.training.class_counts import ClassCounts

SAMPLE_ROWS = 65_536
RARE_CLASS_ROWS = 2_000  # a class is topped up to this many rows, so that a rare one is not lost
SEED = 20_270_101


@dataclass(frozen=True)
class Sample:
    batch: Batch
    labels: Codes  # positions in the census's classes
    classes: int
    weights: Floats | None  # in rows' worth of evidence
    is_frequencies: bool  # whether a weight of 3 is three rows, not one row that counts for more
    population: int  # the rows that it was drawn from

    @property
    def rows(self) -> float:
        """How many rows it stands for, with a weight of 3 as three rows."""
        is_repeated = self.weights is not None and self.is_frequencies
        return float(np.sum(self.weights)) if is_repeated else self.batch.height  # type: ignore[arg-type]

    @cached_property
    def squares(self) -> Floats | None:
        """Of the weights, if they are fractional."""
        return None if self.weights is None or self.is_frequencies else np.square(self.weights)


def draw_sample(
    data: Labelled, columns: Sequence[str], class_counts: ClassCounts, n_jobs: int | None, top_up: bool = True
) -> Sample:
    """Each row is drawn by its position alone, so batches and threads make no difference."""
    population = class_counts.rows.total()
    least = min(RARE_CLASS_ROWS, SAMPLE_ROWS // len(class_counts.rows)) if top_up else 0
    rates = {label: min(1.0, max(SAMPLE_ROWS / population, least / rows)) for label, rows in class_counts.rows.items()}
    names = [*columns, *data.labelling.columns]
    source, share = data.source.thinned(max(rates.values()))
    rates = {label: rate / share for label, rate in rates.items()}
    parts = source.total(partial(_draw, data.labelling, rates), names, n_jobs)
    rows = data.labelling.rows(Batch.concat(parts))
    sums = class_counts.weight_sums
    weights = None if rows.weights is None else rows.weights / sums.row_weight
    labels = rows.labels_among(class_counts.classes)
    return Sample(rows.batch, labels, len(class_counts.rows), weights, not sums.fractional, population)


def _draw(labelling: Labelling, rates: Mapping[Value, float], batch: Batch) -> list[Batch]:
    if min(rates.values()) == 1:
        rows = labelling.rows(batch)
        return [rows.batch if rows.kept is None else rows.batch.detached()]
    lots = np.random.Generator(np.random.PCG64(SEED).advance(batch.start)).random(batch.height)
    candidates = np.flatnonzero(lots < max(rates.values()))
    rows = labelling.rows(batch.take(candidates))
    lots = lots[candidates if rows.kept is None else candidates[rows.kept]]
    drawn = lots < np.array([rates[label] for label in rows.classes])[rows.labels]
    return [rows.batch.take(np.flatnonzero(drawn)).detached()]
