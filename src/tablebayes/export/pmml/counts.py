"""Points as the counts of a PMML NaiveBayesModel.

An evaluator divides each count by its class's total in that input. So each input gets one more group, which no
value falls in, and which fills every class up to the same total. What is left is exp(points), times a constant.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.model.conventions import FLOOR, TIE

REACH = 80.0  # the most points that one input carries, so that its counts stay well within a double
DEPTH = 600.0  # the most points that one zero count takes away
NEGLIGIBLE = 50.0  # points behind the best class at which a probability is 0 to every printed digit


class ScaledCounts(NamedTuple):
    classes: Floats
    inputs: list[list[Floats]]  # of each table, (slots + 1) × classes. Most tables need one input
    threshold: float  # the probability that an evaluator uses for a count of 0


def split_class_points(points: Floats) -> tuple[Floats, list[Floats]]:
    """Return the part that class counts can carry, and the rest as tables of one slot, with a floor at most in each."""
    floors = np.where(points % FLOOR == 0, points / FLOOR, 0).clip(min=0)
    finite = points - floors * FLOOR
    carried = finite.clip(-REACH, REACH)
    rests = [finite - carried, *(np.where(floors > at, FLOOR, 0.0) for at in range(int(floors.max())))]
    return carried, [rest[None] for rest in rests if rest.any()]


def counts_for(class_points: Floats, tables: Sequence[Floats]) -> ScaledCounts:
    """Each table holds points as slots × classes."""
    # One zero count is not as deep as the floor. It is repeated until no other evidence could make up for it.
    evidence = np.ptp(class_points) + sum(np.ptp(_finite(table), axis=1).max() for table in tables)
    repeats = math.ceil(min(evidence + NEGLIGIBLE, -FLOOR) / DEPTH)
    odds = [_odds(table, repeats) for table in tables]
    total = 1.001 * max(part.sum(axis=0).max() for parts in odds for part in parts) or 1.0

    # Rounding errors would settle a tie in the evaluator's own result. Tilt it to the first class.
    classes = np.exp(class_points - np.linspace(0, TIE / 100, len(class_points)))
    # JPMML takes a tiny count for 0.
    least = classes.min() * min(part[part > 0].min(initial=1.0) for parts in odds for part in parts) / total
    classes *= 10.0 ** math.ceil(-math.log10(least))
    inputs = [[classes * np.vstack([part, total - part.sum(axis=0)]) / total for part in parts] for parts in odds]
    return ScaledCounts(classes, inputs, math.exp(-min(DEPTH, -FLOOR / repeats)) / total)


def _finite(table: Floats) -> Floats:
    return np.where(table == FLOOR, 0.0, table)


def _odds(table: Floats, repeats: int) -> list[Floats]:
    """exp(points) as one or more factors."""
    finite, impossible = _finite(table), table == FLOOR
    factors = max(1, math.ceil(np.abs(finite).max() / REACH), repeats * bool(impossible.any()))
    return [np.where(impossible & (factor < repeats), 0.0, np.exp(finite / factors)) for factor in range(factors)]
