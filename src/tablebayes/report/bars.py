"""The bars of a feature's chart: one for each group, segment or telling term."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tablebayes.base.kinds import Kind
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Segments
from tablebayes.model.importance import effects
from tablebayes.model.state import ModelState
from tablebayes.report.formatting import PALETTE, effect_text, scale_for
from tablebayes.report.labels import Clause, clause_of, plain_labels
from tablebayes.report.rates import Rates, class_sizes, largest, rates_of

MOST_BARS = 30
LIKELIEST = 3  # classes named in a bar
COMMON = 0.1  # a rarer positive class would be lost on a scale to 100%


class Bar(NamedTuple):
    label: str
    rates: Rates
    effect: str = ""  # in points, where the rates alone do not show it
    effect_on: int | None = None  # the class that the effect is on
    clauses: Sequence[Clause] = ()  # of a segment

    @property
    def named_classes(self) -> list[int]:
        """The likeliest classes: in their own order if they have colours, and otherwise from the likeliest."""
        rows = self.rates.by_class
        likeliest = [at for at in sorted(range(len(rows)), key=lambda at: -rows[at])[:LIKELIEST] if rows[at]]
        return sorted(likeliest) if len(rows) <= len(PALETTE) else likeliest


def group_bars(model: ModelState, feature: Feature) -> list[Bar]:
    """Draw the largest groups. Words have no order of their own, so they go by their share of the positive class."""
    (groups,), shown = feature.groups, largest(feature.share, MOST_BARS)
    labels = plain_labels(groups)
    bars = [Bar(labels[at], rates) for at, rates in zip(shown, rates_of(model, feature, shown), strict=True)]
    if groups.kind is Kind.TEXT and (positive := model.positive) is not None:
        bars.sort(key=lambda bar: -(bar.rates.of(positive) or 0))
    return bars


def segment_bars(model: ModelState, feature: Feature, segments: Segments) -> list[Bar]:
    """Draw the segments, first those that move most rows furthest."""
    strengths = effects(feature.points).max(axis=-1) * np.sqrt(feature.share)
    shown = np.argsort(-strengths, kind="stable")[:MOST_BARS].tolist()
    return [
        _with_effect(model, feature, at, rates)._replace(clauses=[*map(clause_of, segments.rules[at])])
        for at, rates in zip(shown, rates_of(model, feature, shown), strict=True)
    ]


def term_bars(model: ModelState, feature: Feature, shown: Sequence[int]) -> list[Bar]:
    rates = rates_of(model, feature, shown)
    return [_with_effect(model, feature, at, own) for at, own in zip(shown, rates, strict=True)]


def _with_effect(model: ModelState, feature: Feature, group: int, rates: Rates) -> Bar:
    """The effect is that on the positive class, or of more than two, on the class that the group helps most."""
    points = feature.points[group]
    class_ = int(points.argmax()) if model.positive is None else model.positive
    return Bar(feature.labels[group], rates, effect_text(points, class_), class_)


def scale_of(model: ModelState, bars: Sequence[Bar]) -> float:
    """Return the share at which a bar of the positive class is full."""
    sizes, positive = class_sizes(model), model.positive
    if positive is None or (overall := sizes[positive] / sizes.sum()) >= COMMON:
        return 1.0
    return scale_for(max(overall, *(bar.rates.of(positive) or 0 for bar in bars)))
