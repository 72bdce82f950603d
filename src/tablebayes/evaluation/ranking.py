"""How well a probability ranks the rows that it is about above the others, kept in bounded memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Flags, Floats, Positions

MOST_STEPS = 20_000  # past this many distinct scores, the nearest are taken as ties
CURVE_POINTS = 60
BANDS = 10
TOPS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)  # shares of the rows, in the gains table
CURVE_TOPS = (0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 101)))  # and along the gains curve
ROUNDING = 1e-12  # of a sum of weights, or of a probability that another engine works out


@dataclass(frozen=True)
class CalibrationBin:
    low: float  # the least probability in it
    high: float
    rows: float
    stated: float  # the mean probability that the model gave
    observed: float  # how often that came true


@dataclass(frozen=True)
class Gain:
    """What comes of picking the rows whose probability is the cut-off or more."""

    top: float  # the share of the rows that was aimed at
    cutoff: float
    rows: float  # more than that share where rows tie at the cut-off
    hit_rate: float  # the share of these rows that are positive
    lift: float  # that, over the same share of all rows
    reached: float  # the share of all positive rows that are among these


class Steps(NamedTuple):
    """Runs of rows whose probabilities count as tied."""

    keys: NDArray[np.int32]  # in the order of the probabilities
    positives: Floats
    negatives: Floats
    stated: Floats  # the sum of the probabilities
    least: Floats
    most: Floats

    def joined(self, starts: Positions) -> Self:
        """Make one step of the steps from each start to the next."""
        sums = (np.add.reduceat(own, starts) for own in (self.positives, self.negatives, self.stated))
        if self.least is self.most:  # single rows in order, whose ends need no search
            least, most = self.least[starts], self.most[np.append(starts[1:], len(self.keys)) - 1]
        else:
            least, most = np.minimum.reduceat(self.least, starts), np.maximum.reduceat(self.most, starts)
        return type(self)(self.keys[starts], next(sums), next(sums), next(sums), least, most)


@dataclass(frozen=True)
class Ranking:
    steps: Steps  # distinct and ascending
    dropped_bits: int

    @classmethod
    def of(cls, probability: Floats, is_positive: Flags, weights: Floats | None) -> Self:
        # The class takes the place of the last bit, since sorting one array is several times as fast as ordering two.
        packed = probability.view(np.int64) & -2 | is_positive
        if weights is None:
            packed, weights = np.sort(packed), np.ones(len(packed))
        else:
            order = np.argsort(packed)
            packed, weights = packed[order], weights[order]
        probability, positives = (packed & -2).view(np.float64), weights * (packed & 1)
        # As log-odds, single precision tells apart probabilities near 1 as well as near 0.
        odds = np.log(probability.clip(1e-300) / (1 - probability).clip(1e-17)).astype(np.float32)
        bits = (odds + np.float32(0)).view(np.int32)
        keys = np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
        return cls._tidy(
            Steps(keys, positives, weights - positives, weights * probability, probability, probability), 0
        )

    def __add__(self, other: Self) -> Self:
        dropped = max(self.dropped_bits, other.dropped_bits)
        parts = (own.steps._replace(keys=own.steps.keys >> (dropped - own.dropped_bits)) for own in (self, other))
        both = Steps._make(map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(both.keys, kind="stable")
        return self._tidy(Steps._make(own[order] for own in both), dropped)

    @classmethod
    def _tidy(cls, steps: Steps, dropped_bits: int) -> Self:
        keys = steps.keys
        if not len(keys):
            return cls(steps, dropped_bits)
        while np.count_nonzero(is_new := keys[1:] != keys[:-1]) >= MOST_STEPS:
            keys, dropped_bits = keys >> 1, dropped_bits + 1
        return cls(steps._replace(keys=keys).joined(np.flatnonzero(np.append(True, is_new))), dropped_bits)

    @property
    def auc(self) -> float | None:
        """The chance that a row of the class outranks a row of another, with a tie as half."""
        _, positives, negatives, *_ = self.steps
        pairs = positives.sum() * negatives.sum()
        return float(positives @ (np.cumsum(negatives) - negatives / 2) / pairs) if pairs else None

    @property
    def ks(self) -> float | None:
        """The Kolmogorov-Smirnov statistic: the widest gap between the two cumulative distributions."""
        return None if self.auc is None else float(np.abs(np.subtract(*self._rates)).max())

    @property
    def roc(self) -> list[list[float]]:
        """Points [false positive rate, true positive rate], evenly spaced along the curve."""
        if self.auc is None:
            return []
        x, y = self._rates
        ends = (x + y).searchsorted(np.linspace(0, 2, CURVE_POINTS)).clip(max=len(x) - 1)
        return [[round(float(x[at]), 4), round(float(y[at]), 4)] for at in np.unique([*ends, len(x) - 1])]

    @property
    def calibration(self) -> list[CalibrationBin]:
        """Stated against observed probability, in bands of equal size."""
        bands = self.steps.joined(band_starts(self.steps.positives + self.steps.negatives))
        rows = bands.positives + bands.negatives
        columns = np.array([bands.least, bands.most, rows, bands.stated / rows, bands.positives / rows])
        return [CalibrationBin(*band) for band in columns.T.tolist()]

    def gains(self, tops: Sequence[float] = TOPS) -> list[Gain]:
        _, positives, negatives, _, least, most = (own[::-1] for own in self.steps)
        hits, rows, next_below = np.cumsum(positives), np.cumsum(positives + negatives), np.append(most[1:], 0.0)
        if not positives.any():
            return []
        gains = []
        for top in tops:
            at = rows.searchsorted(top * rows[-1] * (1 - ROUNDING))
            rate, reached = float(hits[at] / rows[at]), float(hits[at] / hits[-1])
            lift = float(reached * rows[-1] / rows[at])
            gains.append(Gain(top, _cutoff(least[at], next_below[at]), float(rows[at]), rate, lift, reached))
        return gains

    @property
    def _rates(self) -> tuple[Floats, Floats]:
        """The false and the true positive rate at each step, from the top."""
        x, y = (
            np.append(0, np.cumsum(rows[::-1])) / rows.sum() for rows in (self.steps.negatives, self.steps.positives)
        )
        return x, y


def band_starts(rows: Floats) -> Positions:
    """Cut a run of steps into ten bands of about equal rows, or fewer where a step is large, and list their starts."""
    bands = np.floor((np.cumsum(rows) - rows / 2) / rows.sum() * BANDS + ROUNDING).clip(max=BANDS - 1)
    return np.flatnonzero(np.diff(bands, prepend=-1))


def _cutoff(least: float, next_below: float) -> float:
    """Round a probability down to as few digits, from four, as keep it above the next one."""
    shortened = (Context(digits, ROUND_FLOOR).create_decimal(least * (1 - ROUNDING)) for digits in range(4, 16))
    return next((float(cutoff) for cutoff in shortened if cutoff > next_below), float(least))
