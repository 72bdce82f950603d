"""What a method is given to learn from, and what it gives back."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tablebayes.base.arrays import Codes, Floats
from tablebayes.io.labelled import Labelled
from tablebayes.model.feature import Feature
from tablebayes.model.smoothing import Smoothing
from tablebayes.training.class_counts import ClassCounts
from tablebayes.training.counting import Counts, FeatureCounts, Layout, count
from tablebayes.training.entity import find_entity, possible_keys
from tablebayes.training.sample import Draw, Sample, Unit


@dataclass(frozen=True)
class TrainingData:
    """All the rows, which a method can count or sample."""

    rows: Labelled
    class_counts: ClassCounts
    n_jobs: int | None

    def count(self, layout: Layout, grow: bool) -> Counts:
        return count(self.rows, layout, self.class_counts.classes, grow, self.n_jobs)

    def sample(self, draw: Draw) -> Sample:
        return draw.sample(self.rows, self.class_counts, self.n_jobs)

    def sample_with_entity(
        self, draw: Draw, entity: str | bool | None, named: Collection[str] = ()
    ) -> tuple[Sample, str | bool | None]:
        """Draw a sample, and look for the entity unless it is given. A column that the user named is not one."""
        keys = [key for key in possible_keys(self.rows) if key not in named] if entity is None else []
        sample = self.sample(replace(draw, columns=[*draw.columns, *([entity] if isinstance(entity, str) else keys)]))
        return sample, find_entity(sample, keys, draw.columns) if entity is None else entity

    def sample_again(self, sample: Sample, unit: Unit | None, **changes: Any) -> Sample:
        """Draw the same columns in another way, with whole observations."""
        return self.sample(Draw(list(sample.batch.columns), together=unit.columns if unit else (), **changes))


class Table(NamedTuple):
    """One feature's counts, and how to turn them into points."""

    cells: FeatureCounts
    smoothing: Smoothing
    weight: float = 1.0
    term_weights: Floats | None = None
    offsets: Floats | None = None  # by class: points that the class table gets, unless this feature has no evidence
    expected: Floats | None = None  # of segments

    def feature(self, name: str, row_weight: Floats | float) -> Feature:
        cells, smoothing, weight, term_weights, _, expected = self
        return Feature.counted(
            name,
            cells.groups,
            cells.by_group(),
            smoothing,
            weight,
            row_weight,
            term_weights=term_weights,
            expected=expected,
        )


class HeldOutScores(NamedTuple):
    """Rows of the sample, each scored by the counts of the other folds, but by groups and weights chosen on all."""

    scores: Floats  # classes × rows: ln G, less ln P(class)
    labels: Codes
    weights: Floats  # a rare class may have more than its share


class LearnedTables(NamedTuple):
    tables: list[Table]
    adjustment: Floats
    counts: Counts  # from the pass over all the rows
    observation: Floats | None = None  # by class: the count that one observation makes, where that was learned
    held_out: HeldOutScores | None = None
