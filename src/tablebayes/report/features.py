"""What the page shows of each feature, cut to a size that a person can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from tablebayes.base.kinds import Kind
from tablebayes.model.conventions import FLOOR
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Segments
from tablebayes.model.importance import effects
from tablebayes.model.state import ModelState
from tablebayes.model.summary import FeatureSummary, Summary
from tablebayes.report.formatting import PALETTE, fixed, scale_for
from tablebayes.report.labels import Clause, clause_of, long_sets, outer_values, plain_labels
from tablebayes.report.rates import Rates, class_sizes, is_counted, largest, rows_by_group
from tablebayes.scoring.scorecard import Card

MOST_FEATURES = 300
MOST_BARS = 30  # groups in a chart, or along a side of a heat map
MOST_CLASSES = 39  # in a table
MOST_ROWS, LEAST_ROWS = 150, 5  # in a table
MOST_CELLS = 40_000  # groups × classes, in all the tables together
MOST_TERMS = 30  # of a text, for all the classes together
LIKELIEST = 3  # classes named in a bar
FULL_EFFECT = 2.0  # in points: a cell with this effect always has the full colour
COMMON = 0.1  # a rarer positive class would be lost on a scale to 100%
NEUTRAL = 0.005  # points, which would be written as 0.00


class Bar(NamedTuple):
    label: str
    rates: Rates
    effect: str = ""  # in points, where the rates alone do not show it
    effect_on: int | None = None
    clauses: Sequence[Clause] = ()  # of a segment

    @property
    def named_classes(self) -> list[int]:
        """The likeliest classes: in their own order if they have colours, and otherwise from the likeliest."""
        rows = self.rates.by_class
        likeliest = [at for at in sorted(range(len(rows)), key=lambda at: -rows[at])[:LIKELIEST] if rows[at]]
        return sorted(likeliest) if len(rows) <= len(PALETTE) else likeliest


class HeatCell(NamedTuple):
    favoured: int | None  # the class that it helps most, or None if it is neutral
    effect: str
    strength: float  # from 0 to 1
    rates: Rates


@dataclass(frozen=True)
class HeatMap:
    columns: list[str]  # the one that runs down, and the one that runs across
    across: list[str]
    rows: list[tuple[str, list[HeatCell]]]


@dataclass(frozen=True)
class FeatureView:
    """A feature has bars, a pair a heat map, and a text a list of bars for each class."""

    summary: FeatureSummary
    rows: list[tuple[int, str]]  # of its table: each group's position and label
    classes: list[int]  # the positions of those in its table
    bars: Sequence[Bar] = ()
    heat_map: HeatMap | None = None
    terms: Sequence[Sequence[Bar]] = ()
    scale: float = 1.0  # the share at which a bar of the positive class is full
    are_segments: bool = False
    note: str = ""
    sets: Sequence[str] = ()  # all the values of each group that has many

    @property
    def drawn(self) -> int:
        """How many of its groups are in the chart."""
        return len(self.heat_map.across) * len(self.heat_map.rows) if self.heat_map else len(self.bars)


def feature_views(model: ModelState, summary: Summary) -> list[FeatureView]:
    """Describe the features that can move an answer, most important first."""
    used = [own for own in summary.features if own.weight][:MOST_FEATURES]
    features = {feature.name: feature for feature in model.scored}
    classes = sorted(largest(class_sizes(model), MOST_CLASSES), key=lambda at: at != model.positive)
    most_rows = int(np.clip(MOST_CELLS / (len(classes) * len(used) or 1), LEAST_ROWS, MOST_ROWS))
    return [_view(model, features[own.name], own, classes, most_rows) for own in used]


def scorecard_lines(card: Card) -> dict[str, list[tuple[str, int]]]:
    """List each feature's groups with their whole points, and last those of a row that is in none of them."""
    found = {}
    for feature, _, points in card.summands[:MOST_FEATURES]:
        by_group = points.reshape([side.slots for side in feature.groups])[tuple(map(slice, feature.share.shape))]
        labels, shown = _labels(feature), largest(feature.share.ravel(), MOST_ROWS)
        found[feature.name] = [
            *((labels[at], int(by_group.flat[at])) for at in shown),
            ("(not known)", int(points[-1, 0])),
        ]
    return found


def _labels(feature: Feature) -> list[str]:
    return [" & ".join(sides) for sides in product(*map(plain_labels, feature.groups))]


def _view(model: ModelState, feature: Feature, own: FeatureSummary, classes: list[int], most_rows: int) -> FeatureView:
    by_group, share = rows_by_group(model, feature), feature.share.ravel()
    labels = own.groups if feature.terms else _labels(feature)

    def bar(at: int) -> Bar:
        return Bar(labels[at], Rates(by_group[at].tolist(), is_counted(feature)))

    def with_effect(at: int, class_: int) -> Bar:
        """Of two classes, the effect is that on the positive one."""
        class_ = class_ if model.positive is None else model.positive
        return bar(at)._replace(effect=_signed(own.effect(at, class_)), effect_on=class_)

    if own.telling_terms:
        each = max(LEAST_ROWS, MOST_TERMS // len(classes))
        terms = [[with_effect(at, class_) for at in own.telling_terms[class_][:each]] for class_ in classes]
        return FeatureView(own, [], classes, terms=terms)
    rows = [(at, labels[at]) for at in largest(share, most_rows)]
    if feature.is_pair:
        return FeatureView(own, rows, classes, heat_map=_heat_map(model, feature))
    if isinstance(groups := feature.groups[0], Segments):
        strongest = np.argsort(-effects(feature.points).max(axis=-1) * np.sqrt(share), kind="stable")[:MOST_BARS]
        bars = [with_effect(at, int(feature.points[at].argmax())) for at in strongest.tolist()]
        bars = [
            each._replace(clauses=[*map(clause_of, groups.rules[at])]) for each, at in zip(bars, strongest, strict=True)
        ]
        return FeatureView(own, rows, classes, bars, scale=_scale(model, bars), are_segments=True)
    bars = [*map(bar, largest(share, MOST_BARS))]
    if groups.kind is Kind.TEXT and (positive := model.positive) is not None:  # words have no order of their own
        bars.sort(key=lambda own: -(own.rates.of(positive) or 0))
    return FeatureView(
        own, rows, classes, bars, scale=_scale(model, bars), note=outer_values(groups), sets=long_sets(groups)
    )


def _signed(points: float) -> str:
    return "0" if abs(points) < NEUTRAL else "+" * (points > 0) + fixed(points, 2)


def _scale(model: ModelState, bars: Sequence[Bar]) -> float:
    sizes, positive = class_sizes(model), model.positive
    if positive is None or (overall := sizes[positive] / sizes.sum()) >= COMMON:
        return 1.0
    return scale_for(max(overall, *(bar.rates.of(positive) or 0 for bar in bars)))


def _heat_map(model: ModelState, feature: Feature) -> HeatMap:
    """The column with more groups runs down the page. Of two classes, an effect is that on the positive one."""
    groups, share, points = feature.groups, feature.share, feature.points
    rows = rows_by_group(model, feature).reshape(points.shape)
    if share.shape[1] > share.shape[0]:
        groups, share, points, rows = groups[::-1], share.T, points.swapaxes(0, 1), rows.swapaxes(0, 1)
    down, across = largest(share.sum(axis=1), MOST_BARS), largest(share.sum(axis=0), MOST_BARS)
    favoured, effect = points.argmax(axis=-1), effects(points).max(axis=-1)
    is_decisive = (points.min(axis=-1) <= FLOOR) & (effect > 0)  # some class is ruled out
    full = min(FULL_EFFECT, effect[~is_decisive & (share > 0)].max(initial=FULL_EFFECT / 4))

    def cell(*at: int) -> HeatCell:
        rates = Rates(rows[at].tolist(), is_counted(feature))
        if effect[at] < NEUTRAL:
            return HeatCell(None, "0", 0.0, rates)
        sign = "+" if model.positive in (None, favoured[at]) else "−"
        size = "∞" if is_decisive[at] else fixed(effect[at], 2)
        return HeatCell(int(favoured[at]), sign + size, min(1, effect[at] / full), rates)

    labels = [plain_labels(side) for side in groups]
    cells = [(labels[0][row], [cell(row, column) for column in across]) for row in down]
    return HeatMap([side.name for side in groups], [labels[1][column] for column in across], cells)
