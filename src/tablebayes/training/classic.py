"""The classic method's one choice: where to cut each column of numbers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tablebayes.model.groups import Groups, Intervals
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import Recipe
from tablebayes.training.cuts import nearest_gaps
from tablebayes.training.prebinning import Prebins
from tablebayes.training.sample import Sample
from tablebayes.training.spec import FeatureSpec, ModelSpec
from tablebayes.training.splits import best_splits

MOST_GROUPS = 10


def choose_classic(sample: Sample, prebins: Sequence[Prebins], recipe: Recipe) -> ModelSpec:
    smoothing = Smoothing(1.0 if recipe.smoothing is None else recipe.smoothing)
    return ModelSpec([FeatureSpec((_groups(column),), smoothing) for column in prebins], np.zeros(sample.classes))


def _groups(prebins: Prebins) -> Groups:
    groups = prebins.groups
    if prebins.is_final or not isinstance(groups, Intervals):
        return groups
    counts = prebins.counts[: groups.missing_slot]
    gaps = best_splits(counts, MOST_GROUPS - 1).worthwhile()
    if not len(gaps):
        # The middle favours no class, and gives later batches something to count into.
        gaps = nearest_gaps(counts.sum(axis=1), 2)
    return replace(groups, cuts=tuple(groups.cuts[gap] for gap in gaps.tolist()))
