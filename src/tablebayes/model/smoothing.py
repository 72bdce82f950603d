"""From a feature's counts to P(group | class): smooth the counts, then divide by each class's total.

Counts have an axis per input and then one for the class. Any axes before those hold separate tables.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tablebayes.base.arrays import Flags, Floats, Positions
from tablebayes.model.groups import Categories, Groups, Intervals

LEAST_TOTAL = 1e-300  # so that no rows divide into shares of 0
LEAST_COUNT = 1e-9  # in a monotone trend, since odds of 0 cannot be put in order
LEAST_STEP = 1e-9  # between the odds of pooled intervals, so that rounding cannot turn a tie the wrong way


@dataclass(frozen=True)
class Smoothing:
    """Each amount but `trend` and `monotone` is a number of rows."""

    each: float = 0.0  # added to every cell: the textbook's smoothing
    shares: float = 0.0  # added to every group, divided as the classes are
    per_value: bool = False  # `shares` is added for each value in a group of categories
    pooled: float = 0.0  # added to every class, divided as all rows are, so that a class of few rows rules little out
    neighbours: float = 0.0  # added to an interval from each side, divided as that neighbour's rows are
    trend: float = 0.0  # the part of an interval's count that is replaced by what a steady trend expects
    special: tuple[int, ...] = ()  # groups that, like missing, have no neighbours and stay outside the trend
    special_shares: float | None = None  # in place of `shares`, for those and for missing
    apart: float = 0.0  # draws a pair's cell, or a segment, toward the rows that are expected there
    monotone: int = 0  # 1 if the second class's share never falls from one interval to the next, -1 if it never rises

    def probabilities(self, groups: tuple[Groups, ...], counts: Floats, expected: Floats | None = None) -> Floats:
        smoothed = self.smoothed(groups, counts, expected)
        totals = smoothed.sum(axis=tuple(range(len(groups))))
        if totals.all():
            return np.asarray(smoothed / totals)
        # A class with no rows at all has no preference among the groups.
        even = np.full(counts.shape, counts.shape[-1] / max(1, counts.size))
        return np.asarray(np.divide(smoothed, totals, out=even, where=totals > 0))

    def smoothed(self, groups: tuple[Groups, ...], counts: Floats, expected: Floats | None = None) -> Floats:
        """`expected` is the P(group | class) that segments are drawn toward."""
        counts = pooled(counts, self.pooled) if self.pooled else counts
        smoothed = counts + self.each
        if self.shares:
            usual = usual_groups(groups[0], self.special)
            run = counts[..., usual, :]
            sizes = group_sizes(groups[0])[usual, None] if self.per_value else 1
            own = run + self.shares * sizes * class_shares(run if self.special_shares else counts)
            if isinstance(groups[0], Intervals) and (self.neighbours or self.trend):
                own += self.neighbours * neighbour_shares(run) + self.trend * (on_trend(run) - run)
            added = (self.special_shares or self.shares) * class_shares(counts)
            if self.special_shares:  # however much the usual groups are smoothed, being in one of them still tells
                own = _divided(own + 1e-12, axis=-2) * (run.sum(axis=-2, keepdims=True) + added)
            smoothed += added
            smoothed[..., usual, :] = own
        if self.apart:
            rows = expected_apart(counts) if expected is None else expected * counts.sum(axis=-2, keepdims=True)
            smoothed = rows * (smoothed + self.apart) / (rows + self.apart)
        if self.monotone:
            usual = usual_groups(groups[0], self.special)
            for table in smoothed.reshape(-1, *smoothed.shape[-2:]):
                table[usual] = made_monotone(table[usual].clip(min=LEAST_COUNT), self.monotone)
        return smoothed

    def describe(self, has_expected: bool = False) -> str:
        """Say what P(group | class) is, in words that are enough to work it out by hand."""
        if self.monotone:
            return (
                f"{replace(self, monotone=0).describe()}. Before that division, neighbouring intervals that go against "
                "the monotone trend are pooled: each keeps its total, divided as their sum is"
            )
        if self.apart:
            meaning = "expected × rows of the class" if has_expected else "the count that the two columns predict apart"
            return (
                f"E × (count + {self.apart:g}) / (E + {self.apart:g}), over the class's total of the same, "
                f"where E is {meaning}"
            )
        if self == Smoothing(special=self.special):
            return "count / rows of the class"
        if not self.shares:
            return f"(count + {self.each:g}) / (rows of the class + {self.each:g} × groups)"
        count = f"{1 - self.trend:g} × count + {self.trend:g} × the count on its trend" if self.trend else "count"
        terms = f"{count} + {self.shares:g}{' × its values' * self.per_value} × the class's share of all rows"
        if self.neighbours:
            terms += f" + {self.neighbours:g} × its share of each neighbouring interval"
        sentences = [f"({terms}), over the class's total of the same"]
        if self.special_shares:
            apart = " and ".join([*(f"group {slot + 1}" for slot in self.special), "a missing group"])
            sentences.append(
                f"For {apart} it is count + {self.special_shares:g} × the class's share. The other groups are smoothed "
                "among themselves, and scaled to their own count plus as much"
            )
        if self.pooled:
            k = f"{self.pooled:g}"
            sentences.append(
                f"Each count is first made (count + {k} × P(group)) × n / (n + {k}), for a class of n rows"
            )
        return ". ".join(sentences)

    def to_document(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        """Raises ValueError or TypeError if the document is not one that `to_document` gives."""
        others: dict[str, Any] = {
            "per_value": bool(document.get("per_value")),
            "special": tuple(map(int, document.get("special", ()))),
            "monotone": int(np.sign(document.get("monotone", 0))),
        }
        amounts: dict[str, Any] = {name: float(amount) for name, amount in document.items() if name not in others}
        if not all(0 <= amount <= (1 if name == "trend" else 1e100) for name, amount in amounts.items()):
            raise ValueError("a smoothing is out of range")
        return cls(**(others | amounts))


def usual_groups(groups: Groups, special: tuple[int, ...]) -> Flags:
    """Mark the groups that are neither missing nor special."""
    is_usual = np.arange(len(groups)) < groups.missing_slot
    for slot in special:
        is_usual[slot] = False
    return is_usual


def group_sizes(groups: Groups) -> Floats:
    """Count the values that each group lists, and 1 where it lists none."""
    sizes = np.ones(len(groups))
    if isinstance(groups, Categories):
        sizes[: groups.missing_slot] = [len(values) or 1 for values in groups.members]
    return sizes


def pooled(counts: Floats, rows: float) -> Floats:
    """Add so many rows to each class, spread as all rows are, and scale it back to its own total."""
    totals = counts.sum(axis=-2, keepdims=True)
    spread = _divided(counts.sum(axis=-1, keepdims=True), axis=-2)
    return np.asarray((counts + rows * spread) * (totals / (totals + rows)))


def class_shares(counts: Floats) -> Floats:
    return _divided(counts.sum(axis=-2, keepdims=True))


def neighbour_shares(run: Floats) -> Floats:
    """For each of a run of intervals, add the class shares of the one below to those of the one above."""
    shares, total = _divided(run), np.zeros(run.shape)
    total[..., 1:, :] += shares[..., :-1, :]
    total[..., :-1, :] += shares[..., 1:, :]
    return total


def on_trend(run: Floats) -> Floats:
    """Spread each class's rows over a run of intervals so that its log-odds rise or fall steadily.

    An interval's place z is the logit of its middle rank, scaled to mean 0 and variance 1 over the rows. A class
    whose rows have the mean place m is spread in proportion to the interval's share × exp(m × z).
    """
    share = _divided(run.sum(axis=-1, keepdims=True), axis=-2)
    rank = (share.cumsum(axis=-2) - share / 2).clip(1e-9, 1 - 1e-9)
    place, mean_of = np.log(rank / (1 - rank)), share.swapaxes(-1, -2)
    place -= mean_of @ place
    place /= np.maximum(np.sqrt(mean_of @ place**2), 1e-3)
    totals = run.sum(axis=-2, keepdims=True)
    mean = place.swapaxes(-1, -2) @ run / np.maximum(totals, LEAST_TOTAL)
    return np.asarray(_divided(share * np.exp((mean * place).clip(-50, 50)), axis=-2) * totals)


def monotone_blocks(run: Floats, direction: int) -> Positions:
    """Pool adjacent violators in a run of intervals × two classes, and return the position where each block starts.

    From block to block, the second class's share then rises if `direction` is 1, and falls if it is -1.
    """
    blocks: list[tuple[int, float, float]] = []
    for start, (first, second) in enumerate(run.tolist()):
        begins, firsts, seconds = start, first, second
        while blocks and direction * (seconds * blocks[-1][1] - firsts * blocks[-1][2]) <= 0:
            begins, more_firsts, more_seconds = blocks.pop()
            firsts, seconds = firsts + more_firsts, seconds + more_seconds
        blocks.append((begins, firsts, seconds))
    return np.array([begins for begins, _, _ in blocks], np.intp)


def made_monotone(run: Floats, direction: int) -> Floats:
    """Divide each interval's rows between the two classes as those of its block are divided."""
    starts = monotone_blocks(run, direction)
    shares = np.repeat(_divided(np.add.reduceat(run, starts)), np.diff(starts, append=len(run)), axis=0)
    shares[:, 1] *= 1 + direction * LEAST_STEP * np.arange(len(run))
    return np.asarray(shares * run.sum(axis=1, keepdims=True))


def expected_apart(counts: Floats) -> Floats:
    """Divide each cell's rows among the classes as naive Bayes on the pair's two inputs would divide them.

    Half a row is added throughout, so that nothing is 0.
    """
    first, second = counts.sum(axis=-2, keepdims=True), counts.sum(axis=-3, keepdims=True)
    total = first.sum(axis=-3, keepdims=True)
    half = _divided(total) / 2
    independent = (first + half) / np.where(half > 0, total + half, 1.0) * (second + half)
    rows = counts.sum(axis=-1, keepdims=True)
    return np.asarray(independent * ((rows + 0.5) / (independent.sum(axis=-1, keepdims=True) + 0.5)))


def _divided(counts: Floats, axis: int = -1) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=axis, keepdims=True), LEAST_TOTAL))
