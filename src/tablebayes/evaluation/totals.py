"""One pass over data, which gathers all that an evaluation needs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from tablebayes.base.arrays import Codes, Floats
from tablebayes.base.kinds import Value
from tablebayes.evaluation.metrics import Metrics, actual_classes, measure
from tablebayes.evaluation.parts import Part, Parts, check_parts
from tablebayes.evaluation.score_drift import ScoreCounts
from tablebayes.io.batch import Batch
from tablebayes.io.labelled import Labelling
from tablebayes.model.conventions import FLOOR
from tablebayes.model.feature import Feature
from tablebayes.model.state import ModelState, WeightSums
from tablebayes.scoring.batch import Scorer, probabilities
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
    rows: float  # with a class or without, by weight
    scores: ScoreCounts | None  # of two classes
    unused: UnusedValues = field(default_factory=UnusedValues)
    unknown: frozenset[Value] = frozenset()  # some of the classes that the model does not know
    unlabelled: int = 0
    parts: Mapping[Part, "Totals"] = field(default_factory=dict)

    def __add__(self, other: Self) -> Self:
        parts = dict(self.parts)
        parts |= {part: parts[part] + own if part in parts else own for part, own in other.parts.items()}
        check_parts(len(parts))
        return type(self)(
            [a + b for a, b in zip(self.counts, other.counts, strict=True)],
            self.weight_sums + other.weight_sums,
            self.metrics + other.metrics if self.metrics and other.metrics else None,
            self.rows + other.rows,
            self.scores + other.scores if self.scores and other.scores else None,
            self.unused + other.unused,
            frozenset(sorted(self.unknown | other.unknown)[:SOME]),
            self.unlabelled + other.unlabelled,
            parts,
        )

    def without_counts(self) -> "Totals":
        """Leave out what is in one model's groups, so that the totals of different models can be added."""
        return replace(self, counts=[], parts={part: own.without_counts() for part, own in self.parts.items()})


@dataclass(frozen=True)
class BatchEvaluator:
    model: ModelState
    labelling: Labelling | None
    classes: Sequence[Value]  # a fold's model may know only some of them
    positive: int | None  # among `classes`
    decide: Decision
    parts: Parts | None

    @cached_property
    def features(self) -> list[Feature]:
        """Those whose shares are compared with training."""
        return [feature for feature in self.model.shown if not feature.is_correction]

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
        by = [self.parts.column] if self.parts else []
        return [*self.model.columns, *by, *(self.labelling.columns if self.labelling else ())]

    def __call__(self, batch: Batch) -> Totals:
        whole, parts = self._totals(batch), self.parts.rows(batch) if self.parts else ()
        return replace(whole, parts={part: self._totals(batch.take(rows)) for part, rows in parts})

    def _totals(self, batch: Batch) -> Totals:
        """Rows without a class are not measured, but still show drift."""
        known = len(self.classes)
        weights = self.labelling.weights(batch) if self.labelling else None
        labels = np.full(batch.height, known, np.int32)
        slots, unused = self._scorer.bin(batch)
        scores = self._scorer.scores(slots)
        if len(self.model.classes) < known:
            scores, own = np.full((len(scores), known), scores.min(initial=0) + FLOOR), scores
            scores[:, [self.classes.index(label) for label in self.model.classes]] = own
        stated, predicted = probabilities(scores), self.decide(scores)
        spread = None if self.positive is None else ScoreCounts.of(scores, stated, predicted, self.positive, weights)
        sums = WeightSums.of(weights, batch.height)
        if self.labelling is None:
            counts = self._counts(batch, labels, None)
            return Totals(counts, sums, None, sums.total, spread, UnusedValues(unreadable=+Counter(batch.unreadable)))
        rows = self.labelling.rows(batch)
        kept = slice(None) if rows.kept is None else rows.kept
        labels[kept] = actual = actual_classes(rows, self.classes)
        return Totals(
            self._counts(batch, labels, weights),
            WeightSums.of(rows.weights, rows.batch.height),
            measure(stated[kept], predicted[kept], actual, rows.weights, self.positive),
            sums.total,
            spread,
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
