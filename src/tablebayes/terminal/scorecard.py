"""A scorecard, drawn for a terminal."""

import numpy as np
from rich.console import Group, RenderableType

from tablebayes.base.formatting import count_text, percent
from tablebayes.model.classes import class_name
from tablebayes.scoring.scorecard import Card
from tablebayes.terminal.style import heading, plain, table


def scorecard_view(card: Card) -> Group:
    scale, positive = card.scale, class_name(card.model.classes[card.positive])
    features = card.table().partition_by("feature", maintain_order=True)
    lowest, highest = (sum(int(end(summand.points)) for summand in card.summands) for end in (np.min, np.max))
    parts: list[RenderableType] = [
        plain(f'{scale.score:g} points are odds of {scale.odds:g} to 1 against "{positive}".', "bold"),
        plain(f"{scale.pdo:g} more points double those odds. Scores lie between {lowest:,} and {highest:,}."),
    ]
    for lines in features:
        parts.append(heading(f"{lines['feature'][0]}: information value {lines['iv'].sum():.3f}"))
        rows = [
            [group, count_text(count), "" if rate is None else percent(rate), _fixed(woe), _fixed(iv), points]
            for _, group, count, rate, woe, iv, points in lines.rows()
        ]
        parts.append(table(["group", "rows", "rate", "WoE", "IV", "points"], rows))
    return Group(*parts)


def _fixed(number: float | None) -> str:
    return "" if number is None else f"{number:.3f}"
