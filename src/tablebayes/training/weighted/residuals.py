"""What a model still gets wrong, summed over cells of rows. Pairs, ratios and segments are all sought this way."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats, Singles
from tablebayes.base.kernels import kernel
from tablebayes.training.weighted.held_out import HeldOutPoints
from tablebayes.training.weighted.weights import PAIR_PRECISION, ROUNDING, Fit, with_features

Bytes = NDArray[np.uint8]

CHANCE_MARGIN, CHANCE_MARGIN_ALONE = 2.0, 10.0  # log-likelihood
TRUSTED_WEIGHT = 2.5  # the quadratic model is not believed beyond it
LEAST_LOSS = 0.01  # a row: added to a loss before a share of it is taken, since there is nothing to gain near 0
WORTH_DERIVING = 0.01  # of the log-loss: what a ratio or a table of segments must save
CLEARLY = 1.5  # standard errors of that saving, going by how it varies from fold to fold


class Residuals(NamedTuple):
    by_row: Singles  # rows × (each class's residual, then its variance); of two classes, one mirrors the other
    # How far chance moves the residuals, against what the probabilities imply. It is near 1 on noisy data. It is far
    # less where the model is nearly always right, and there a small gain is no accident.
    dispersion: float

    @classmethod
    def of(cls, fit: Fit) -> Self:
        classes = slice(1 if fit.rows.classes == 2 else 0, None)
        variances = fit.probabilities * (1 - fit.probabilities) * fit.rows.weights
        misses = np.sum((fit.probabilities - fit.rows.is_class) ** 2, axis=0) @ fit.rows.weights
        by_row = np.ascontiguousarray(np.vstack([fit.residuals[classes], variances[classes]]).T, np.float32)
        return cls(by_row, min(1.0, float(misses / max(variances.sum(), 1e-300))))

    def sums(self, slots: Bytes, size: int, parts: Bytes, count: int) -> Singles:
        """Sum over each of `count` parts of the rows, as columns × parts × slots. `slots` is columns × rows."""
        sums = np.zeros((len(slots), count * size, self.by_row.shape[1]), np.float32)
        _sum_by_cell(slots, size, parts, self.by_row, sums)
        return sums.reshape(len(slots), count, size, self.by_row.shape[1])

    def excess(self, sums: Singles, smoothing: float = 1.0) -> Singles:
        """How far each cell's residuals are beyond chance, as a chi-square less its degrees of freedom."""
        residuals, variances = sums[..., : sums.shape[-1] // 2], sums[..., sums.shape[-1] // 2 :]
        return np.asarray(np.sum((residuals**2 - self.dispersion * variances) / (variances + smoothing), axis=-1))


class Quadratic(NamedTuple):
    """The loss along the weights of some candidates, once the present weights have adapted to them.

    No candidate then needs a fit of its own.
    """

    slopes: Floats
    curvature: Floats

    @classmethod
    def of(cls, fit: Fit, slopes_and_roots: Iterable[tuple[float, Singles]]) -> Self:
        free = fit.is_free
        slopes, roots = map(np.array, zip(*slopes_and_roots, strict=True))
        shared = (fit.roots @ roots.T).astype(np.float64)[free]
        curvature = roots @ roots.T - shared.T @ np.linalg.solve(fit.curvature[np.ix_(free, free)], shared)
        return cls(slopes, curvature + np.diag(PAIR_PRECISION + 10 * ROUNDING * np.einsum("cr,cr->c", roots, roots)))

    @property
    def gains(self) -> Floats:
        bends = np.diag(self.curvature).clip(min=1e-9)
        weights = np.clip(-self.slopes / bends, 0, TRUSTED_WEIGHT)
        return np.asarray(-self.slopes * weights - bends * weights**2 / 2)

    def after(self, chosen: int) -> Self:
        shift = self.curvature[chosen] / self.curvature[chosen, chosen]
        return type(self)(
            self.slopes - shift * self.slopes[chosen], self.curvature - np.outer(shift, self.curvature[chosen])
        )


def luck(fit: Fit, candidates: int) -> float:
    """Return the gain that the luckiest of so many candidates stays under. Where no column tells alone, doubt more."""
    return (CHANCE_MARGIN if fit.features else CHANCE_MARGIN_ALONE) + math.log(candidates)


def share_of_loss(fit: Fit, share: float) -> float:
    return share * (fit.loss + LEAST_LOSS * fit.rows.total)


def if_clearly_better(fit: Fit, feature: HeldOutPoints, estimate: float, enough: float) -> Fit | None:
    """Return the fit with one more feature, if that saves enough and a few rows or one bad day do not decide it.

    No fit is tried where the `estimate` of the saving is far short.
    """
    if estimate < enough / 2:
        return None
    better = with_features(fit, [feature])
    saved = np.bincount(fit.rows.folds, fit.losses - better.losses)
    return better if saved.sum() > max(enough, CLEARLY * saved.std() * np.sqrt(len(saved))) else None


@kernel("void(const uint8[:, ::1], int64, const uint8[::1], const float32[:, ::1], float32[:, :, ::1])")
def _sum_by_cell(slots: Bytes, size: int, parts: Bytes, by_row: Singles, sums: Singles) -> None:
    for column in range(len(slots)):
        own, cells = slots[column], sums[column]
        if by_row.shape[1] == 2:  # the commonest case, and twice as fast without the inner loop
            for row in range(len(by_row)):
                cell = np.uint64(parts[row] * size + own[row])
                cells[cell, 0] += by_row[row, 0]
                cells[cell, 1] += by_row[row, 1]
        else:
            for row in range(len(by_row)):
                cell = np.uint64(parts[row] * size + own[row])
                for c in range(by_row.shape[1]):
                    cells[cell, c] += by_row[row, c]
