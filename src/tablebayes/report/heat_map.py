"""A pair's heat map."""

from dataclasses import dataclass
from typing import NamedTuple

from tablebayes.model.conventions import FLOOR
from tablebayes.model.feature import Feature
from tablebayes.model.importance import effects
from tablebayes.model.state import ModelState
from tablebayes.report.formatting import NEUTRAL, effect_text
from tablebayes.report.labels import plain_labels
from tablebayes.report.rates import Rates, is_counted, largest, rows_by_group

MOST_GROUPS = 30  # along a side
FULL_EFFECT = 2.0  # in points: a cell with this effect always has the full colour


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


def heat_map(model: ModelState, feature: Feature) -> HeatMap:
    """The column with more groups runs down the page. Of two classes, an effect is that on the positive one."""
    groups, share, points = feature.groups, feature.share, feature.points
    rows = rows_by_group(model, feature).reshape(points.shape)
    if share.shape[1] > share.shape[0]:
        groups, share, points, rows = groups[::-1], share.T, points.swapaxes(0, 1), rows.swapaxes(0, 1)
    down, across = largest(share.sum(axis=1), MOST_GROUPS), largest(share.sum(axis=0), MOST_GROUPS)
    favoured, effect = points.argmax(axis=-1), effects(points).max(axis=-1)
    is_decisive = (points.min(axis=-1) <= FLOOR) & (effect > 0)  # some class is ruled out
    full = min(FULL_EFFECT, effect[~is_decisive & (share > 0)].max(initial=FULL_EFFECT / 4))

    def cell(*at: int) -> HeatCell:
        rates = Rates(rows[at].tolist(), is_counted(feature))
        if effect[at] < NEUTRAL:
            return HeatCell(None, "0", 0.0, rates)
        text = effect_text(points[at], favoured[at] if model.positive is None else model.positive)
        return HeatCell(int(favoured[at]), text, min(1, effect[at] / full), rates)

    labels = [plain_labels(side) for side in groups]
    cells = [(labels[0][row], [cell(row, column) for column in across]) for row in down]
    return HeatMap([side.name for side in groups], [labels[1][column] for column in across], cells)
