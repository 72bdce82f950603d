"""What the page shows of each feature, cut to a size that a person can read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from tablebayes.base.arrays import Floats
from tablebayes.model.conventions import FLOOR
from tablebayes.model.importance import effects
from tablebayes.model.summary import FeatureSummary, Summary
from tablebayes.report import charts
from tablebayes.report.formatting import colour, fixed, group_text

MOST_CARDS = 300
MOST_BARS = 30  # groups in a chart, or along a side of a heat map
MOST_CLASSES = 39  # in a table
MOST_ROWS, LEAST_ROWS = 150, 5  # in a table
MOST_CELLS = 80_000  # groups × classes, in all the tables together
MOST_TERMS = 40  # of a text, for all the classes together
FULL_EFFECT = 2.0  # in points: a cell with this effect always has the full colour


class HeatCell(NamedTuple):
    favoured: str
    colour: str
    effect: str
    strength: float  # from 0 to 1
    share: float


@dataclass(frozen=True)
class HeatMap:
    columns: list[str]  # the one that runs down, and the one that runs across
    across: list[str]
    rows: list[tuple[str, list[HeatCell]]]


@dataclass(frozen=True)
class Card:
    """A feature has a chart, a pair a heat map, and a text a list of terms for each class."""

    feature: FeatureSummary
    chart: Markup | None
    heat_map: HeatMap | None
    drawn: int  # how many of its groups they show
    rows: list[tuple[int, str]]  # of its table: each group's position and label
    classes: list[int]  # the positions of those in its table
    focus: int | None  # of two classes, the one that the chart is about


def feature_cards(summary: Summary, used: Sequence[FeatureSummary]) -> list[Card]:
    """`used` is the features that can move an answer, most important first."""
    features = used[:MOST_CARDS]
    priors = np.array([each.probability for each in summary.classes])
    classes = largest(priors, MOST_CLASSES)
    most_rows = int(np.clip(MOST_CELLS / (len(classes) * len(features) or 1), LEAST_ROWS, MOST_ROWS))
    names = [each.name for each in summary.classes]
    focus = summary.positive
    cards = []
    for feature in features:
        if feature.telling_terms:
            cards.append(Card(feature, None, None, max(LEAST_ROWS, MOST_TERMS // len(classes)), [], classes, None))
            continue
        sides = [[group_text(label, column.type) for label in column.groups] for column in feature.columns]
        labels = list(map(" & ".join, product(*sides)))
        rows = [(at, labels[at]) for at in largest(np.array(feature.share), most_rows)]
        if len(sides) == 2:
            heat = _heat_map(feature, sides, names)
            cards.append(Card(feature, None, heat, len(heat.across) * len(heat.rows), rows, classes, None))
        else:
            chart = _chart(feature, labels, priors, names, focus)
            cards.append(Card(feature, chart, None, min(len(labels), MOST_BARS), rows, classes, focus))
    return cards


def largest(amounts: Floats, most: int) -> list[int]:
    """Return the positions of the `most` largest amounts, in ascending order."""
    return sorted(np.argsort(-amounts, kind="stable")[:most].tolist())


def _chart(feature: FeatureSummary, labels: list[str], priors: Floats, names: list[str], focus: int | None) -> Markup:
    """P(class | group) by Bayes' rule. It comes from the tables and not the counts, so that an edit shows."""
    shown = largest(np.array(feature.share), MOST_BARS)
    joint = np.array([priors, *(priors * feature.probability[at] for at in shown)])
    chances = joint / joint.sum(axis=1, keepdims=True).clip(1e-300)
    labels = ["All rows", *(labels[at] for at in shown)]
    if feature.type != "category" and max(map(len, labels)) > charts.LABEL_CELLS:
        labels = [re.sub("^> .* to", "… to", label) for label in labels]  # each starts where the last one ended
    if focus is None:
        return charts.class_bars(labels, chances, names)
    return charts.chance_bars(labels, chances[:, focus], names[focus], focus)


def _heat_map(feature: FeatureSummary, sides: list[list[str]], names: list[str]) -> HeatMap:
    """Each cell names the class that it helps most. The column with more groups runs down the page."""
    shape = [len(side) for side in sides]
    share, points = np.reshape(feature.share, shape), np.reshape(feature.points, (*shape, -1))
    columns = [column.name for column in feature.columns]
    if shape[1] > shape[0]:
        share, points, sides, columns = share.T, points.transpose(1, 0, 2), sides[::-1], columns[::-1]
    down, across = largest(share.sum(axis=1), MOST_BARS), largest(share.sum(axis=0), MOST_BARS)
    favoured, effect = points.argmax(axis=-1), effects(points).max(axis=-1)
    is_decisive = (points.min(axis=-1) <= FLOOR) & (effect > 0)  # some class is ruled out
    full = min(FULL_EFFECT, effect[~is_decisive & (share > 0)].max(initial=FULL_EFFECT / 4))

    def cell(at: tuple[int, int]) -> HeatCell:
        text = "+∞" if is_decisive[at] else f"+{fixed(effect[at], 2)}"
        return HeatCell(names[favoured[at]], colour(favoured[at]), text, min(1, effect[at] / full), share[at])

    rows = [(sides[0][row], [cell((row, column)) for column in across]) for row in down]
    return HeatMap(columns, [sides[1][column] for column in across], rows)
