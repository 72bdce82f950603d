"""What the page shows of each feature, cut to a size that a person can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from tablebayes.model.feature import Feature
from tablebayes.model.groups import Segments
from tablebayes.model.state import ModelState
from tablebayes.model.summary import FeatureSummary, Summary
from tablebayes.report.bars import Bar, group_bars, scale_of, segment_bars, term_bars
from tablebayes.report.heat_map import HeatMap, heat_map
from tablebayes.report.labels import long_sets, outer_values, plain_labels
from tablebayes.report.rates import class_sizes, is_flattered, largest
from tablebayes.scoring.scorecard import Card

MOST_FEATURES = 300
MOST_CLASSES = 39  # in a table
MOST_ROWS, LEAST_ROWS = 150, 5  # in a table
MOST_CELLS = 40_000  # groups × classes, in all the tables together
MOST_TERMS = 30  # of a text, for all the classes together
FLATTERED = (
    "Rare values were put in groups by the classes of their few training rows, "
    "so on new rows these groups will differ less than they do here."
)


@dataclass(frozen=True)
class FeatureView:
    """A feature has bars, a pair a heat map, and a text a list of bars for each class."""

    summary: FeatureSummary
    rows: list[tuple[int, str]]  # of its table: each group's position and label
    classes: list[int]  # the positions of those in its table
    bars: Sequence[Bar] = ()
    scale: float = 1.0  # the share at which a bar of the positive class is full
    note: str = ""
    sets: Sequence[str] = ()  # all the values of each group that has many
    heat_map: HeatMap | None = None
    terms: Sequence[Sequence[Bar]] = ()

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
    for feature, _, points in card.summands:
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
    if own.telling_terms:
        each = max(LEAST_ROWS, MOST_TERMS // len(classes))
        terms = [term_bars(model, feature, own.telling_terms[class_][:each]) for class_ in classes]
        return FeatureView(own, [], classes, terms=terms)
    groups, labels = feature.groups[0], _labels(feature)
    rows = [(at, labels[at]) for at in largest(feature.share.ravel(), most_rows)]
    note = FLATTERED if is_flattered(model, feature).any() else ""
    if feature.is_pair:
        return FeatureView(own, rows, classes, note=note, heat_map=heat_map(model, feature))
    bars = segment_bars(model, feature, groups) if isinstance(groups, Segments) else group_bars(model, feature)
    return FeatureView(own, rows, classes, bars, scale_of(model, bars), note or outer_values(groups), long_sets(groups))
