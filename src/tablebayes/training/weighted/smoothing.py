"""How much to smooth a column: as much as best predicts each row from all the others."""

import numpy as np

from tablebayes.model.smoothing import Smoothing, class_shares, neighbour_shares
from tablebayes.training.weighted.grouping import Grouping

SHARES = np.array([0.1, 0.3, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024, 4096])
NEIGHBOURS = np.array([0, 0.5, 1.5, 4, 10, 25, 60, 150])


def best_smoothing(grouping: Grouping) -> tuple[Smoothing, float]:
    """The smoothing, and the log-likelihood that the column then gains over the class shares."""
    counts = grouping.counts
    shares, beside = class_shares(counts), neighbour_shares(grouping.groups, counts)
    neighbours = NEIGHBOURS if beside.any() else NEIGHBOURS[:1]
    group, class_ = np.nonzero(grouping.held_out_counts)
    rows, own = grouping.held_out_counts[group, class_], grouping.own[group, class_]
    a, b = SHARES[:, None, None], neighbours[:, None]
    same = np.maximum(counts[group, class_] - own, 0) + a * shares[class_] + b * beside[group, class_]
    every = np.maximum(counts.sum(axis=1)[group] - own, 0) + a + b * beside.sum(axis=1)[group]
    gain = np.log(same / (every * shares[class_])) @ rows
    # Few rows cannot tell the amounts apart. Lean to middling ones, so that chance does not pick an extreme.
    leaning = 0.1 * np.log(SHARES[:, None] / 4) ** 2 + 0.7 * np.log((neighbours + 0.5) / 10) ** 2
    i, j = np.unravel_index((gain - leaning).argmax(), gain.shape)
    return Smoothing(shares=float(SHARES[i]), neighbours=float(neighbours[j])), float(gain.max())
