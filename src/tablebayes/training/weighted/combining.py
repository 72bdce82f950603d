"""The search for features of several columns: pairs, ratios and differences, and segments."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tablebayes.base.arrays import Floats
from tablebayes.model.groups import Segments
from tablebayes.training.sample import Sample
from tablebayes.training.weighted.columns import GroupedColumn
from tablebayes.training.weighted.pairs import WORTH_READING, with_pairs
from tablebayes.training.weighted.ratios import with_ratios
from tablebayes.training.weighted.residuals import WORTH_DERIVING, share_of_loss
from tablebayes.training.weighted.rows import Rows
from tablebayes.training.weighted.segments import with_segments
from tablebayes.training.weighted.weights import Fit


class Combined(NamedTuple):
    fit: Fit
    ratios: Sequence[GroupedColumn] = ()
    segments: Sequence[tuple[Segments, Floats]] = ()  # each with the P(group | class) that was expected

    @property
    def has_derived(self) -> bool:
        return bool(self.ratios or self.segments)


@dataclass(frozen=True)
class Combiner:
    columns: Sequence[GroupedColumn]  # that may be combined
    width: int  # of the table that they are the best of
    sample: Sample
    rows: Rows
    taken: Collection[str]  # names that no new feature may have
    n_jobs: int | None

    def combined(self, fit: Fit) -> Combined:
        """Pairs come first, so that a ratio or segments must add what no pair can.

        But pairs may be only rough copies of a ratio or a rule, and hide it. So the other order is tried too.
        """
        if fit.loss < share_of_loss(fit, WORTH_READING):  # less is left than any of them must save
            return Combined(fit)
        paired = with_pairs(fit, self.columns, self.rows, self.n_jobs)
        sides = [side.input for feature in paired.features if feature.is_pair for side in feature.groups]
        overlap = len(set(sides)) < len(sides)  # as pairs do where three columns act together
        late = self._derived(paired, with_trees=bool(sides))
        if not (overlap or late.has_derived):
            return late
        early = self._derived(fit, with_trees=overlap or bool(late.segments))
        if not early.has_derived:
            return late
        early = early._replace(fit=with_pairs(early.fit, self.columns, self.rows, self.n_jobs))
        enough = 0 if late.has_derived else share_of_loss(late.fit, WORTH_DERIVING)
        return early if late.fit.loss - early.fit.loss > enough else late

    def _derived(self, fit: Fit, with_trees: bool) -> Combined:
        fit, ratios = with_ratios(fit, self.columns, self.width, self.sample, self.rows, self.taken)
        if not with_trees:
            return Combined(fit, ratios)
        fit, segments = with_segments(fit, [*self.columns, *ratios], self.rows, self.taken, self.n_jobs)
        return Combined(fit, ratios, list(segments.items()))
