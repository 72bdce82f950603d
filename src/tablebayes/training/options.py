"""The choices that a user can make about a fit, checked once."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, cast, get_args

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, not_found, quoted
from tablebayes.base.kinds import Value
from tablebayes.base.typed_numbers import parse_number
from tablebayes.model.classes import class_meant, find_class
from tablebayes.model.state import Method, ModelState, PriorRule

Bins = str | int | Mapping[str, Any] | ModelState
Pairs = str | int | Iterable[Sequence[str]]
Prior = float | Fraction | str
Priors = PriorRule | Mapping[Any, Prior] | Sequence[Prior] | Floats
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
        if self.smoothing is not None and not _is_amount(self.smoothing):
            raise TableBayesError(f"smoothing is {self.smoothing!r}; give a number, 0 or more")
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


def priors_for(priors: Priors | None, classes: Sequence[Value]) -> Floats | PriorRule | None:
    """Return the priors in the order of the classes, or their rule."""
    if priors is None or (isinstance(priors, str) and priors in get_args(PriorRule)):
        return cast(PriorRule | None, priors)
    if isinstance(priors, str) or not isinstance(priors, Iterable):
        raise TableBayesError(
            f'priors is {priors!r}; give "uniform", "smoothed", or a probability for each of {quoted(classes)}'
        )
    if hasattr(priors, "items"):
        by_class = {find_class(label, classes): prior for label, prior in priors.items()}
        if absent := [label for label in classes if label not in by_class]:
            raise TableBayesError(f"the priors leave out {quoted(absent)}; give one for every class")
        priors = [by_class[label] for label in classes]
    shares = np.array([_prior(prior) for prior in priors], np.float64)
    if shares.shape != (len(classes),):
        raise TableBayesError(f"there are {shares.size} priors; give one for each of {quoted(classes)}")
    if not np.all(shares >= 0):
        raise TableBayesError("a prior is negative or missing; give probabilities from 0 to 1")
    if abs(shares.sum() - 1) > 1e-3 + 1e-12:  # room for thirds typed as 0.333
        raise TableBayesError(f"the priors sum to {shares.sum():g}; make them sum to 1")
    return shares if math.isclose(shares.sum(), 1, abs_tol=1e-12) else shares / shares.sum()


def _prior(given: Any) -> float:
    try:
        return parse_number(given)
    except (ValueError, TypeError, ArithmeticError):
        raise TableBayesError(f'the prior "{given}" is not a number; write one such as 0.25, 25% or 1/4') from None


def with_class_weight(model: ModelState, class_weight: Any, classes: Sequence[Value]) -> ModelState:
    """Apply scikit-learn's `class_weight` to the priors. `classes` may have some that the model has no rows of."""
    if class_weight is None:
        return model
    if isinstance(class_weight, str) and class_weight == "balanced":
        if model.priors is not None:
            raise TableBayesError('class_weight="balanced" makes the priors equal; give it or priors, but not both')
        return replace(model, priors="uniform")
    if not isinstance(class_weight, Mapping) or not all(map(_is_amount, class_weight.values())):
        raise TableBayesError(f'class_weight is {class_weight!r}; give "balanced", or {{class: weight}} of 0 or more')
    weights = {class_meant(label, classes): float(weight) for label, weight in class_weight.items()}
    # A fold may lack a class that has a weight. But where another class has none, the name is likely mistyped.
    if not weights.keys() >= set(classes):
        for label in class_weight:
            find_class(label, classes)
    sizes = model.class_probability * [weights.get(label, 1.0) for label in model.classes]
    if not sizes.any():
        raise TableBayesError("class_weight leaves no class a probability; give one a weight above 0")
    return replace(model, priors=sizes / sizes.sum())


def _is_amount(number: object) -> bool:
    return isinstance(number, Real) and 0 <= float(number) < math.inf
