"""Scoring batches: ln G is the class's points plus the points of the row's groups, and nothing else."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Codes, Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kernels import kernel
from tablebayes.io.batch import Batch
from tablebayes.io.source import Source
from tablebayes.model.conventions import floored_log
from tablebayes.model.state import ModelState
from tablebayes.scoring.binning import Binner
from tablebayes.scoring.plan import ScoringPlan
from tablebayes.scoring.terms import HeldTerms, TermMatcher
from tablebayes.scoring.unused import UnusedCounter, UnusedValues
from tablebayes.scoring.values import InputValues

T = TypeVar("T")

TILE = 512  # rows whose scores stay in cache while every feature is added to them


class Slots(NamedTuple):
    """The groups that some rows are in."""

    single: Codes  # the plan's summands × rows
    terms: list[HeldTerms]  # for each of its texts


class Binned(NamedTuple):
    slots: Slots
    unused: UnusedValues


class Scorer:
    """A model's points laid out for the kernels. It never changes, so threads can share it."""

    def __init__(self, model: ModelState) -> None:
        self.model = model
        self.plan = ScoringPlan(model)
        self.binner = Binner([summand.feature.groups for summand in self.plan.summands])
        self._unused = UnusedCounter(self.plan)
        self.texts = [TermMatcher(feature.terms) for feature in self.plan.texts if feature.terms]
        self.columns = [*self.binner.columns, *(text.groups.column for text in self.texts)]
        tables = [*(summand.points for summand in self.plan.summands), *(text.slot_points for text in self.plan.texts)]
        self.starts = np.cumsum([0, *map(len, tables)])  # of each of the plan's features in `points`
        self.points = np.concatenate([np.empty((0, len(model.classes))), *tables])  # slots × classes
        self.text_starts: list[int] = self.starts[len(self.plan.summands) : -1].tolist()

    def map(self, work: Callable[[Batch], T], source: Source, n_jobs: int | None = None) -> Iterator[T]:
        """Do `work` on each batch of the columns that scoring reads."""
        return source.map(work, self.columns, n_jobs)

    def gather(
        self, source: Source, finish: Callable[[Floats], NDArray[Any]], over_evidence: bool, n_jobs: int | None
    ) -> tuple[NDArray[Any], UnusedValues]:
        """`finish` of every row's scores, as one array. Where its size is known, each thread fills in its part."""
        no_rows = finish(np.empty((0, len(self.model.classes))))
        whole = None if source.height is None else np.empty((source.height, *no_rows.shape[1:]), no_rows.dtype)

        def work(batch: Batch) -> tuple[NDArray[Any], UnusedValues]:
            slots, unused = self.bin(batch)
            part = finish(self.scores(slots, over_evidence))
            if whole is None:
                return part, unused
            whole[batch.start : batch.start + batch.height] = part
            return no_rows, unused

        parts, unused = zip(*self.map(work, source, n_jobs), strict=True)
        return np.concatenate(parts) if whole is None else whole, sum(unused, UnusedValues())

    def bin(self, batch: Batch) -> Binned:
        values = InputValues(batch)
        slots = self.binner.bin(values)
        return Binned(Slots(slots, [text.match(batch) for text in self.texts]), self._unused.count(values, slots))

    def scores(self, slots: Slots, over_evidence: bool = False) -> Floats:
        """ln G as rows × classes, or with `over_evidence` ln [G / ∏ P(x_k)]."""
        scores = np.empty((slots.single.shape[1], len(self.model.classes)))
        points = self._points_over_evidence if over_evidence else self.points
        _add_points(slots.single, self.starts, points, self.model.class_points, scores)
        for start, held in zip(self.text_starts, slots.terms, strict=True):
            held.add_points(points[start:], scores)
        return scores

    @cached_property
    def _points_over_evidence(self) -> Floats:
        if self.model.method != "classic":
            raise TableBayesError(
                "Bayes' formula divides by the evidence of independent features, which only the classic method "
                'assumes; fit with the method "classic", or use the predicted probabilities'
            )
        # A group that no row fell in has P(x_k) = 0. There is nothing to divide by, so it is left undivided.
        shares = [np.where(f.share > 0, floored_log(f.share), 0.0) for f in self.plan.features]
        tables = [f.by_slot(share[..., None]) for f, share in zip(self.plan.features, shares, strict=True)]
        return np.asarray(self.points - np.concatenate([np.empty((0, 1)), *tables]))


def probabilities(scores: Floats) -> Floats:
    """G / Σ G from ln G."""
    result = np.empty_like(scores)
    _less_largest(scores, result)
    _divide_by_sum(np.exp(result, out=result))  # NumPy's exponential uses vector instructions, and Numba's does not
    return result


@kernel("void(const int32[:, ::1], const int64[::1], const float64[:, ::1], const float64[::1], float64[:, ::1])")
def _add_points(slots: Codes, starts: NDArray[np.int64], points: Floats, class_points: Floats, scores: Floats) -> None:
    """Four features at a time, so that a score is read and written less often. They are still added in order."""
    classes, in_fours = len(class_points), len(slots) // 4 * 4
    for first in range(0, len(scores), TILE):
        tile = scores[first : first + TILE]
        for row in range(len(tile)):
            for c in range(classes):
                tile[row, c] = class_points[c]
        for at in range(0, in_fours, 4):
            s0, s1, s2, s3 = slots[at, first:], slots[at + 1, first:], slots[at + 2, first:], slots[at + 3, first:]
            t0, t1 = points[starts[at] :], points[starts[at + 1] :]
            t2, t3 = points[starts[at + 2] :], points[starts[at + 3] :]
            for row in range(len(tile)):
                i, j, k, m = np.uint32(s0[row]), np.uint32(s1[row]), np.uint32(s2[row]), np.uint32(s3[row])
                if classes == 2:  # the commonest case, and twice as fast without the inner loop
                    tile[row, 0] = tile[row, 0] + t0[i, 0] + t1[j, 0] + t2[k, 0] + t3[m, 0]
                    tile[row, 1] = tile[row, 1] + t0[i, 1] + t1[j, 1] + t2[k, 1] + t3[m, 1]
                else:
                    for c in range(classes):
                        tile[row, c] = tile[row, c] + t0[i, c] + t1[j, c] + t2[k, c] + t3[m, c]
        for at in range(in_fours, len(slots)):
            own, table = slots[at, first:], points[starts[at] :]
            for row in range(len(tile)):
                slot = np.uint32(own[row])
                for c in range(classes):
                    tile[row, c] += table[slot, c]


@kernel("void(const float64[:, ::1], float64[:, ::1])")
def _less_largest(scores: Floats, result: Floats) -> None:
    for row in range(len(scores)):
        top = scores[row, 0]
        for c in range(scores.shape[1]):
            top = max(top, scores[row, c])
        for c in range(scores.shape[1]):
            result[row, c] = scores[row, c] - top


@kernel("void(float64[:, ::1])")
def _divide_by_sum(odds: Floats) -> None:
    for row in range(len(odds)):
        total = 0.0
        for c in range(odds.shape[1]):
            total += odds[row, c]
        for c in range(odds.shape[1]):
            odds[row, c] /= total
