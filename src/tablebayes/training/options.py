"""The choices that a user can make about a fit, checked once."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, not_found, quoted
from tablebayes.base.kinds import Value
from tablebayes.model.classes import find_class
from tablebayes.model.state import Method, ModelState

Bins = str | int | Mapping[str, Any] | ModelState
Pairs = str | int | Iterable[Sequence[str]]
Priors = Mapping[Any, float] | Sequence[float] | Floats
Names = str | Iterable[str]
Monotone = Names | Mapping[str, str]
Special = Mapping[str, Any]

MOST_BINS = 10_000
LARGEST_CODE = 1e38  # within what single precision holds
DIRECTIONS = ("up", "down", "auto")


@dataclass(frozen=True)
class Options:
    method: Method = "weighted"
    smoothing: float | None = None
    bins: Bins = "auto"
    pairs: Pairs = "auto"
    priors: Priors | None = None
    categorical: Names | None = None
    exclude: Names | None = None
    text: Names | bool | None = None
    entity: str | bool | None = None
    time: str | None = None
    positive: Any = None
    monotone: Monotone | None = None
    special: Special | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise not_found("method", self.method, get_args(Method))
        if self.entity is True:
            raise TableBayesError("entity is True; give the name of a column, or False for none")
        if self.text is True:
            raise TableBayesError("text is True; give the names of columns, False for none, or None to find them")
        smoothing = self.smoothing
        if smoothing is not None and not (isinstance(smoothing, Real) and 0 <= float(smoothing) < math.inf):
            raise TableBayesError(f"smoothing is {smoothing!r}; give a number, 0 or more")
        if not isinstance(self.bins, Mapping | ModelState) and not is_auto(self.bins):
            group_count(self.bins)
        if self.named_pairs and self.method == "classic":
            raise TableBayesError('the classic method has no pairs; use the method "weighted" for them')

    @property
    def named_texts(self) -> list[str]:
        return [] if isinstance(self.text, bool) else names_in(self.text)

    @property
    def named_trends(self) -> dict[str, str]:
        """The direction of each column that `monotone` names."""
        given = self.monotone
        if given is None or is_auto(given):
            return {}
        if isinstance(given, Iterable):
            trends = dict(given) if isinstance(given, Mapping) else dict.fromkeys(names_in(given), "auto")
            if all(isinstance(direction, str) and direction in DIRECTIONS for direction in trends.values()):
                return {str(name): direction for name, direction in trends.items()}
        raise TableBayesError(
            f'monotone is {given!r}; give "auto", or up, down or auto for each column, as in {{"income": "down"}}'
        )

    @property
    def special_codes(self) -> dict[str, tuple[float, ...]]:
        """Each column's special codes, in order."""
        with suppress(TypeError, ValueError, AttributeError):
            given = {} if self.special is None else self.special
            codes = {str(name): np.unique(np.array(own, np.float64)) + 0.0 for name, own in given.items()}
            if all(np.all(np.abs(own) < LARGEST_CODE) for own in codes.values()):
                return {name: tuple(own.tolist()) for name, own in codes.items() if len(own)}
        raise TableBayesError(f'special is {self.special!r}; give numbers for each column, as in {{"income": [-999]}}')

    @property
    def named_pairs(self) -> list[tuple[str, str]] | None:
        """None where the pairs are to be chosen from the data."""
        if is_auto(self.pairs):
            return None
        if self.pairs is None or (isinstance(self.pairs, Integral) and self.pairs == 0):
            return []
        pairs: list[Any] = list(self.pairs) if isinstance(self.pairs, Iterable) else [self.pairs]
        if len(pairs) == 2 and all(isinstance(name, str) for name in pairs) and not isinstance(self.pairs, str):
            pairs = [pairs]
        if not all(isinstance(pair, list | tuple) and len(pair) == len(set(pair)) == 2 for pair in pairs):
            raise TableBayesError(
                f'pairs is {self.pairs!r}; give "auto", 0, or pairs of different columns such as [("age", "sex")]'
            )
        return [(str(first), str(second)) for first, second in pairs]


def is_auto(option: object) -> bool:
    return isinstance(option, str) and option == "auto"


def group_count(bins: object) -> int:
    if isinstance(bins, bool) or not isinstance(bins, Integral) or not 2 <= int(bins) <= MOST_BINS:
        raise TableBayesError(
            f'bins is {bins!r}; give "auto", a number of groups from 2 to {MOST_BINS:,}, '
            'cuts such as {"age": [30, 50]}, groups such as {"region": [["N", "NE"], ["S"]]}, or a model'
        )
    return int(bins)


def names_in(names: Names | None) -> list[str]:
    if names is None:
        return []
    return [str(name) for name in names] if isinstance(names, Iterable) and not isinstance(names, str) else [str(names)]


def priors_for(priors: Priors | None, classes: Sequence[Value]) -> Floats | None:
    """The priors in the order of the classes."""
    if priors is None:
        return None
    if hasattr(priors, "items"):
        by_class = {find_class(label, classes): prior for label, prior in priors.items()}
        if absent := [label for label in classes if label not in by_class]:
            raise TableBayesError(f"the priors leave out {quoted(absent)}; give one for every class")
        priors = [by_class[label] for label in classes]
    try:
        shares = np.array(priors, np.float64)
    except (TypeError, ValueError):
        raise TableBayesError(f"the priors are {priors!r}; give a number for each class") from None
    if shares.shape != (len(classes),):
        raise TableBayesError(f"there are {shares.size} priors; give one for each of {quoted(classes)}")
    if not np.all(shares >= 0):
        raise TableBayesError("a prior is negative or missing; give probabilities from 0 to 1")
    if abs(shares.sum() - 1) > 1e-3 + 1e-12:  # room for thirds typed as 0.333
        raise TableBayesError(f"the priors sum to {shares.sum():g}; make them sum to 1")
    return shares if math.isclose(shares.sum(), 1, abs_tol=1e-12) else shares / shares.sum()
