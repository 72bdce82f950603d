"""Sharing the class adjustment among the features.

The adjustment makes up for what the weighted tables do to the classes on average. So where a feature gives no
evidence, its part must go too, and a row of which nothing is known gets the class shares.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.model.importance import ranked
from tablebayes.model.state import ModelState

DECIMALS = 4  # few enough to copy


def with_adjustment_shared(model: ModelState, apart: Collection[str], offsets: Mapping[str, Floats]) -> ModelState:
    """Give each feature its line for no evidence, in proportion to its importance, and put them in that order.

    `offsets` are further parts of the adjustment, each of which belongs to one feature.
    """
    order = ranked(model)
    # A date's level is weighed after the adjustment is settled, and has no part in it.
    shares = np.cumsum([0.0, *(0.0 if feature.name in apart else share for feature, share in order)])
    shares /= shares[-1] or 1.0
    # The running total is rounded, so that the parts add up to the whole.
    nothing = np.zeros(len(model.classes))
    own = np.cumsum([nothing, *(offsets.get(feature.name, nothing) for feature, _ in order)], axis=0)
    totals = np.round(shares[:, None] * model.adjustment + own, DECIMALS) + 0.0
    lines = np.round(totals[:-1] - totals[1:], DECIMALS) + 0.0
    features = [
        replace(feature, no_evidence=line if line.any() else None)
        for (feature, _), line in zip(order, lines, strict=True)
    ]
    constant = [feature for feature in model.features if feature.is_constant]
    return replace(model, adjustment=totals[-1], features=(*features, *constant))
