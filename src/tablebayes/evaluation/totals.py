"""One pass over data, which gathers all that an evaluation needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from tablebayes.base.arrays import Codes, Floats
from tablebayes.base.kinds import Value
from tablebayes.evaluation.metrics import Metrics, actual_classes, measure
from tablebayes.io.batch import Batch
from tablebayes.io.labelled import Labelling
from tablebayes.model.conventions import FLOOR
from tablebayes.model.feature import Feature
from tablebayes.model.state import ModelState, WeightSums
from tablebayes.scoring.batch import Scorer
from tablebayes.scoring.binning import Binner, count_slots
from tablebayes.scoring.decide import Decision
from tablebayes.scoring.terms import TermMatcher
from tablebayes.scoring.unused import UnusedValues
from tablebayes.scoring.values import InputValues

SOME = 5


@dataclass(frozen=True)
class Totals:
    counts: list[Floats]  # per column: slots × classes, and a last class for rows of no known class
    weight_sums: WeightSums
    metrics: Metrics | None
    unused: UnusedValues = field(default_factory=UnusedValues)
    unknown: frozenset[Value] = frozenset()  # some of the classes that the model does not know
    unlabelled: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(
            [a + b for a, b in zip(self.counts, other.counts, strict=True)],
            self.weight_sums + other.weight_sums,
            self.metrics + other.metrics if self.metrics and other.metrics else None,
            self.unused + other.unused,
            frozenset(sorted(self.unknown | other.unknown)[:SOME]),
            self.unlabelled + other.unlabelled,
        )


@dataclass(frozen=True)
class BatchEvaluator:
    model: ModelState
    labelling: Labelling | None
    classes: Sequence[Value]  # a fold's model may know only some of them
    decide: Decision

    @cached_property
    def features(self) -> list[Feature]:
        """Those whose shares are compared with training."""
        return [feature for feature in self.model.shown if not feature.is_pair]

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.model)

    @cached_property
    def _binner(self) -> Binner:
        return Binner([feature.groups for feature in self.features if not feature.terms])

    @cached_property
    def _texts(self) -> dict[int, TermMatcher]:
        return {at: TermMatcher(feature.terms) for at, feature in enumerate(self.features) if feature.terms}

    @property
    def columns(self) -> list[str]:
        return [*self.model.columns, *(self.labelling.columns if self.labelling else ())]

    def __call__(self, batch: Batch) -> Totals:
        known = len(self.classes)
        if self.labelling is None:
            counts = self._counts(batch, np.full(batch.height, known, np.int32), None)
            return Totals(
                counts, WeightSums.of(None, batch.height), None, UnusedValues(unreadable=+Counter(batch.unreadable))
            )
        rows = self.labelling.rows(batch)
        actual = actual_classes(rows, self.classes)
        slots, unused = self._scorer.bin(rows.batch)
        scores = self._scorer.scores(slots)
        if len(self.model.classes) < known:
            scores, own = np.full((len(scores), known), scores.min(initial=0) + FLOOR), scores
            scores[:, [self.classes.index(label) for label in self.model.classes]] = own
        labels, weights = actual, rows.weights
        if rows.kept is not None:  # rows without a class still show drift
            labels, weights = np.full(batch.height, known, np.int32), self.labelling.weights(batch)
            labels[rows.kept] = actual
        return Totals(
            self._counts(batch, labels, weights),
            WeightSums.of(rows.weights, rows.batch.height),
            measure(scores, actual, rows.weights, self.decide),
            unused,
            frozenset(rows.classes[at] for at in np.unique(rows.labels[actual == known])[:SOME]),
            rows.unlabelled,
        )

    def _counts(self, batch: Batch, labels: Codes, weights: Floats | None) -> list[Floats]:
        sizes = [feature.groups[0].slots for feature in self.features if not feature.terms]
        counts = count_slots(self._binner.bin(InputValues(batch)), sizes, labels, len(self.classes) + 1, weights)
        for at, text in self._texts.items():
            counts.insert(at, text.count(batch, labels, len(self.classes) + 1, weights))
        return counts
