"""One feature: an input, a pair of inputs or a set of segments, with its part of the feature table."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.model.conventions import floored_log
from tablebayes.model.groups import Groups, Segments, Terms, by_slot, is_correction, without_collisions
from tablebayes.model.inputs import Column, Input
from tablebayes.model.smoothing import Smoothing

NO_EVIDENCE_LABEL = "(no evidence)"


@dataclass(frozen=True, eq=False)
class Feature:
    """Every array has an axis per input, and then, except for `share`, one for the class."""

    name: str
    groups: tuple[Groups, ...]  # one input's, or a pair's two
    probability: Floats  # P(group | class)
    share: Floats  # P(group)
    weight: float = 1.0
    counts: Floats | None = None
    smoothing: Smoothing | None = None  # None where the probabilities were typed in, not counted
    no_evidence: Floats | None = None  # by class only: the points of a row that is in none of the groups
    term_weights: Floats | None = None  # by group only: in a text, each multiplies `weight`
    expected: Floats | None = None  # of segments: P(group | class) by the other tables, when the model was fitted

    @classmethod
    def counted(
        cls,
        name: str,
        groups: tuple[Groups, ...],
        counts: Floats,
        smoothing: Smoothing,
        weight: float = 1.0,
        row_weight: Floats | float = 1.0,
        *,
        no_evidence: Floats | None = None,
        term_weights: Floats | None = None,
        expected: Floats | None = None,
    ) -> Self:
        """`row_weight` is how much of a count makes one observation's worth of evidence, perhaps by class."""
        rows = counts.sum(axis=-1)
        probability = smoothing.probabilities(groups, counts / row_weight, expected)
        share = rows / (rows.sum() or 1.0)
        return cls(name, groups, probability, share, weight, counts, smoothing, no_evidence, term_weights, expected)

    @property
    def terms(self) -> Terms | None:
        """Its groups, if they are the terms of a text."""
        return self.groups[0] if isinstance(self.groups[0], Terms) else None

    @property
    def weights(self) -> Floats:
        """The weight of each group."""
        return self.weight * (np.ones(self.share.shape) if self.term_weights is None else self.term_weights)

    @property
    def is_pair(self) -> bool:
        return len(self.groups) == 2

    @property
    def segments(self) -> Segments | None:
        return self.groups[0] if isinstance(self.groups[0], Segments) else None

    @property
    def is_correction(self) -> bool:
        return is_correction(self.groups)

    @property
    def is_constant(self) -> bool:
        """Whether it has only one group. It is then not shown, but a later batch may add to its counts."""
        return self.share.size <= 1

    @cached_property
    def labels(self) -> list[str]:
        """A label per group. A pair's second column varies fastest, as in `points.reshape(-1, classes)`."""
        if self.terms:
            return self.terms.labels
        return without_collisions(map(" & ".join, product(*(groups.labels for groups in self.groups))))

    @cached_property
    def baseline(self) -> Floats | None:
        """The P(group | class) that earns no points: P(a | class) × P(b | class) in a pair, or else `expected`."""
        if self.is_pair:
            return np.asarray(self.probability.sum(axis=1, keepdims=True) * self.probability.sum(axis=0, keepdims=True))
        return self.expected

    @cached_property
    def points(self) -> Floats:
        """What each group adds to ln G."""
        if (baseline := self.baseline) is None:
            weight = self.weight if self.term_weights is None else self.weights[:, None]
            return floored_log(self.probability, weight)
        lift = np.divide(self.probability, baseline, out=np.ones_like(baseline), where=baseline > 0)
        return floored_log(lift, self.weight)

    @cached_property
    def no_evidence_points(self) -> Floats | None:
        """The "(no evidence)" line of the feature table, or None if such a row gets no points."""
        return self.no_evidence if self.weight and self.no_evidence is not None and self.no_evidence.any() else None

    @cached_property
    def lines(self) -> list[str]:
        """The labels of its lines in the feature table: each group, and then "(no evidence)" if that has points."""
        return without_collisions([*self.labels, *[NO_EVIDENCE_LABEL] * (self.no_evidence_points is not None)])

    @property
    def slot_points(self) -> Floats:
        """The points as slots × classes."""
        return by_slot(self.groups, self.points, 0.0 if self.no_evidence_points is None else self.no_evidence_points)

    def by_slot(self, by_group: Floats) -> Floats:
        return by_slot(self.groups, by_group)


def inputs_of(features: Iterable[Feature]) -> list[Input]:
    return list(dict.fromkeys(input_ for feature in features for groups in feature.groups for input_ in groups.inputs))


def columns_of(features: Iterable[Feature]) -> list[Column]:
    return list(dict.fromkeys(column for input_ in inputs_of(features) for column in input_.columns))
