"""How well a class's probability ranks its rows above the others, kept in bounded memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Flags, Floats

MOST_STEPS = 20_000  # past this many distinct scores, the nearest are taken as ties
CURVE_POINTS = 60


@dataclass(frozen=True)
class Ranking:
    keys: NDArray[np.int32]  # distinct, ascending, and in the order of the probabilities
    positives: Floats
    negatives: Floats
    dropped_bits: int

    @classmethod
    def of(cls, probability: Floats, is_positive: Flags, weights: Floats) -> Self:
        # As log-odds, single precision tells apart probabilities near 1 as well as near 0.
        odds = np.log(probability.clip(1e-300) / (1 - probability).clip(1e-17)).astype(np.float32)
        bits = (odds + np.float32(0)).view(np.int32)
        keys = np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
        return cls._tidy(keys, weights * is_positive, weights * ~is_positive, 0)

    def __add__(self, other: Self) -> Self:
        dropped = max(self.dropped_bits, other.dropped_bits)
        keys = np.concatenate([part.keys >> (dropped - part.dropped_bits) for part in (self, other)])
        positives, negatives = np.append(self.positives, other.positives), np.append(self.negatives, other.negatives)
        return self._tidy(keys, positives, negatives, dropped)

    @classmethod
    def _tidy(cls, keys: NDArray[np.int32], positives: Floats, negatives: Floats, dropped_bits: int) -> Self:
        if not len(keys):
            return cls(keys, positives, negatives, dropped_bits)
        order = np.argsort(keys)
        keys = keys[order]
        while np.count_nonzero(is_new := keys[1:] != keys[:-1]) >= MOST_STEPS:
            keys, dropped_bits = keys >> 1, dropped_bits + 1
        firsts = np.flatnonzero(np.append(True, is_new))
        sums = (np.add.reduceat(rows[order], firsts) for rows in (positives, negatives))
        return cls(keys[firsts], next(sums), next(sums), dropped_bits)

    @property
    def auc(self) -> float | None:
        """The chance that a row of the class outranks a row of another, with a tie as half."""
        pairs = self.positives.sum() * self.negatives.sum()
        return float(self.positives @ (np.cumsum(self.negatives) - self.negatives / 2) / pairs) if pairs else None

    @property
    def roc(self) -> list[list[float]]:
        """Points [false positive rate, true positive rate], evenly spaced along the curve."""
        if self.auc is None:
            return []
        x, y = (np.append(0, np.cumsum(rows[::-1])) / rows.sum() for rows in (self.negatives, self.positives))
        ends = (x + y).searchsorted(np.linspace(0, 2, CURVE_POINTS)).clip(max=len(x) - 1)
        return [[round(float(x[at]), 4), round(float(y[at]), 4)] for at in np.unique([*ends, len(x) - 1])]
