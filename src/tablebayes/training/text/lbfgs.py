"""A few steps of L-BFGS. SciPy's takes longer over a step of 100,000 parameters than the loss itself does."""

from collections import deque
from collections.abc import Callable

import numpy as np

from tablebayes.base.arrays import Floats

MEMORY = 5  # steps
LONGEST_STEP = 1.5  # of any one parameter, which keeps an exponential from overflowing
SUFFICIENT = 1e-4  # of the fall that the slope promises


def minimised(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, curvature: Floats, calls: int
) -> Floats:
    """`objective` gives a value and its gradient, and is called so often. `curvature` is the Hessian's diagonal."""
    at, (value, gradient) = start, objective(start)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)
    step = _step(gradient, curvature, history)
    for _ in range(calls - 1):
        new_value, new_gradient = objective(at + step)
        if not new_value <= value + SUFFICIENT * _dot(step, gradient):
            step = step / 3
            continue
        change = new_gradient - gradient
        if (product := _dot(step, change)) > 1e-12:
            history.append((step, change, product))
        at, value, gradient = at + step, new_value, new_gradient
        step = _step(gradient, curvature, history)
    return at


def _step(gradient: Floats, curvature: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    """The two-loop recursion."""
    step, amounts = -gradient, []
    for moved, change, product in reversed(history):
        amounts.append(_dot(moved, step) / product)
        step -= amounts[-1] * change
    step /= curvature
    if history:
        _, change, product = history[-1]
        step *= product / _dot(change, change / curvature)
    for (moved, change, product), amount in zip(history, reversed(amounts), strict=True):
        step += (amount - _dot(change, step) / product) * moved
    return np.asarray(step / max(1.0, np.abs(step).max() / LONGEST_STEP))


def _dot(a: Floats, b: Floats) -> float:
    """BLAS would round differently for each number of threads."""
    return float(np.einsum("i,i", a, b))
