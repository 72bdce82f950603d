"""The search for features of several columns: pairs, ratios and differences, and segments."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tablebayes.base.arrays import Floats
from tablebayes.model.groups import Segments
from tablebayes.training.sample import Sample
from tablebayes.training.weighted.columns import GroupedColumn
from tablebayes.training.weighted.pairs import with_pairs
from tablebayes.training.weighted.ratios import with_ratios
from tablebayes.training.weighted.rows import Rows
from tablebayes.training.weighted.segments import with_segments
from tablebayes.training.weighted.weights import Fit


class Combined(NamedTuple):
    fit: Fit
    ratios: Sequence[GroupedColumn] = ()
    segments: Sequence[tuple[Segments, Floats]] = ()  # each with the P(group | class) that was expected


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

        Where they do, some of those pairs may be only rough copies of them. So the other order is tried too.
        """
        paired = with_pairs(fit, self.columns, self.rows, self.n_jobs)
        # Where three columns act together, two of them show it.
        late = self._derived(paired, with_trees=any(feature.is_pair for feature in paired.features))
        if not (late.ratios or late.segments):
            return late
        early = self._derived(fit, with_trees=bool(late.segments))
        early = early._replace(fit=with_pairs(early.fit, self.columns, self.rows, self.n_jobs))
        return early if early.fit.loss < late.fit.loss else late

    def _derived(self, fit: Fit, with_trees: bool) -> Combined:
        fit, ratios = with_ratios(fit, self.columns, self.width, self.sample, self.rows, self.taken)
        if not with_trees:
            return Combined(fit, ratios)
        fit, segments = with_segments(fit, [*self.columns, *ratios], self.rows, self.taken, self.n_jobs)
        return Combined(fit, ratios, list(segments.items()))
