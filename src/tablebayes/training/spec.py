"""What a method chooses on the sample: everything in a model but the counts."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from tablebayes.base.arrays import Floats
from tablebayes.model.groups import Categories, Groups
from tablebayes.model.smoothing import Smoothing
from tablebayes.training.counting import FeatureCounts


@dataclass(frozen=True)
class FeatureSpec:
    groups: tuple[Groups, ...]
    smoothing: Smoothing
    weight: float = 1.0
    pools_rare: bool = False  # values too rare to be in the sample share one group

    def settle(self, counted: FeatureCounts) -> FeatureCounts:
        """The final groups, now that every row's values are known."""
        groups = tuple(map(self._settled, self.groups, counted.groups))
        return counted.moved_to(groups).with_missing_seen()

    def _settled(self, chosen: Groups, grown: Groups) -> Groups:
        if not (isinstance(chosen, Categories) and isinstance(grown, Categories)):
            return chosen
        new = sorted(value for value in grown.slot_of if value not in chosen.slot_of)
        if not new:
            return chosen
        if not self.pools_rare:
            return Categories.each_alone(chosen.input, grown.slot_of)
        return replace(chosen, members=(*chosen.members, tuple(new)))


class ModelSpec(NamedTuple):
    features: list[FeatureSpec]
    adjustment: Floats
