"""Rows that are copies of one another, as a join, an oversampling or large whole weights make them.

A table of few columns repeats rows by chance, and those are evidence like any others.
"""

from collections.abc import Sequence

import numpy as np

from tablebayes.base.arrays import MIXER, Codes
from tablebayes.io.distinct import number_hashes
from tablebayes.training.sample import Sample

FEW_COLUMNS = 3  # may all describe one thing that really recurs, such as a shop
FEW_ROWS = 30  # distinct ones, among which chance cannot be judged
MOSTLY = 0.8


def originals(sample: Sample, columns: Sequence[str]) -> Codes | None:
    """A number for each row that its copies share, or None unless a fifth of the rows are copies."""
    if len(columns) <= FEW_COLUMNS:
        return None
    halves = np.ones((2, sample.batch.height), np.uint64)

    def numbered() -> tuple[Codes, Codes]:
        return number_hashes((halves[0] * MIXER + halves[1] + sample.labels.view(np.uint32)) * MIXER)

    for at, column in enumerate(columns, 1):
        half = halves[at % 2]
        half *= MIXER
        half ^= sample.batch.raw(column).hash().to_numpy()
        if at & (at - 1) == 0 and len(numbered()[1]) > MOSTLY * sample.rows:  # most tables end at a column or two
            return None
    codes, firsts = numbered()
    # Where half of the columns tell the rows apart, chance does not make two agree in all of them.
    is_beyond_chance = all(len(np.unique(half)) > MOSTLY * len(firsts) for half in halves)
    return codes if is_beyond_chance and FEW_ROWS <= len(firsts) <= MOSTLY * sample.rows else None


def copy_notes(sample: Sample, columns: Sequence[str]) -> list[str]:
    if (codes := originals(sample, columns)) is None:
        return []
    remedy = "remove them" if sample.weights is None else "remove them, or divide survey weights by their mean"
    share = 1 - (codes.max() + 1) / sample.rows
    return [
        f"{min(share, 0.99):.0%} of the rows{'' if sample.weights is None else ', by weight,'} repeat another exactly, "
        f"and each counts as evidence. If they are mere copies, the model is too sure of itself: {remedy}."
    ]
