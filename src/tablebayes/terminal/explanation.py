"""One row's explanation, drawn for a terminal."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from rich.console import Group

from tablebayes.model.conventions import winners
from tablebayes.terminal.style import plain, probability_text, table

MOST_CLASSES = 3  # side by side


def explanation_view(explained: pl.DataFrame, classes: Sequence[str]) -> Group:
    """`explained` is one row's part of the table that `explain` gives."""
    points, effects = (explained[name].to_numpy().reshape(-1, len(classes)) for name in ("points", "effect"))
    scores = points.sum(axis=0)
    chances = np.exp(scores - np.logaddexp.reduce(scores))
    best = int(winners(scores[None])[0])
    shown = [best, *(at for at in np.argsort(-scores, kind="stable").tolist() if at != best)][:MOST_CLASSES]
    described = explained.gather_every(len(classes)).select("feature", "value", "group").rows()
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
    for total in drawn.rows[-2:]:
        total.style = "bold"
    title = f'Row {explained["row"][0]:,}: "{classes[best]}", with probability {probability_text(chances[best])}'
    return Group(plain(title, "bold"), drawn)
