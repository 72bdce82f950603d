"""One row's explanation, drawn for a terminal."""

from collections import Counter

import numpy as np
import polars as pl
from rich.cells import cell_len
from rich.console import Group

from tablebayes.base.arrays import Floats
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import winners
from tablebayes.model.state import ModelState
from tablebayes.scoring.decide import Decision
from tablebayes.terminal.product import product_view
from tablebayes.terminal.style import plain, probability_text, table

MOST_CLASSES = 3  # side by side
MOST_TERMS = 15  # of one text; the rest are summed in one line
HEADING_WIDTH = 14  # of a column of numbers

Described = list[tuple[str | None, ...]]  # feature, value and group


def explanation_view(model: ModelState, explained: pl.DataFrame, decide: Decision = winners) -> Group:
    """`explained` is one row's part of the table that `explain` gives."""
    classes = [class_name(label) for label in model.classes]
    points, effects = (explained[name].to_numpy().reshape(-1, len(classes)) for name in ("points", "effect"))
    scores = points.sum(axis=0)
    chances = np.exp(scores - np.logaddexp.reduce(scores))
    best = int(decide(scores[None])[0])
    shown = [best, *(at for at in np.argsort(-scores, kind="stable").tolist() if at != best)][:MOST_CLASSES]
    described = explained.gather_every(len(classes)).select("feature", "value", "group").rows()
    described, points, effects = _with_terms_folded(described, points, effects)
    rows = [
        [
            feature or "(the class itself)",
            value or "",
            group or "",
            f"{effect[best]:+.3f}",
            *(f"{own[c]:.4f}" for c in shown),
        ]
        for (feature, value, group), own, effect in zip(described, points, effects, strict=True)
    ]
    totals = [
        ["score (ln G)", "", "", f"{effects[:, best].sum():+.3f}", *(f"{scores[c]:.4f}" for c in shown)],
        ["probability", "", "", "", *(probability_text(chances[c]) for c in shown)],
    ]
    columns = ["feature", "value", "group", f"effect on {classes[best]}", *(f"points {classes[c]}" for c in shown)]
    drawn = table(columns, [*rows, *totals], labels=3)
    for numbers in drawn.columns[3:]:  # their long headings wrap, so that the features' names need not break
        numbers.max_width = max(HEADING_WIDTH, *map(cell_len, str(numbers.header).split()))
    for total in drawn.rows[-2:]:
        total.style = "bold"
    title = f'Row {explained["row"][0]:,}: "{classes[best]}", with probability {probability_text(chances[best])}'
    product = [plain(""), product_view(model, explained, shown)] if model.method == "classic" else []
    return Group(plain(title, "bold"), drawn, *product)


def _with_terms_folded(described: Described, points: Floats, effects: Floats) -> tuple[Described, Floats, Floats]:
    """Keep each feature's first lines, and add up its others. Only a text has more than one."""
    totals, seen = Counter(line[0] for line in described), Counter[str | None]()
    lines: dict[tuple[str | None, ...], list[int]] = {}
    for at, (feature, value, group) in enumerate(described):
        seen[feature] += 1
        is_folded = seen[feature] > MOST_TERMS and totals[feature] > MOST_TERMS + 1
        line = (feature, None, f"{totals[feature] - MOST_TERMS:,} more terms") if is_folded else (feature, value, group)
        lines.setdefault(line, []).append(at)
    points, effects = (np.array([numbers[own].sum(axis=0) for own in lines.values()]) for numbers in (points, effects))
    return list(lines), points, effects
