"""A whole model, as plain data that knows nothing of how it was learned or will be used."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import not_found
from tablebayes.base.folding import find_name
from tablebayes.base.kinds import Kind, Value, kind_of
from tablebayes.base.reading_rules import NO_RULES, ReadingRules
from tablebayes.model.classes import positive_position
from tablebayes.model.conventions import FLOOR, floored_log
from tablebayes.model.feature import Feature, columns_of
from tablebayes.model.groups import Categories
from tablebayes.model.inputs import Column, Input

Method = Literal["classic", "weighted"]
PriorRule = Literal["uniform", "smoothed"]
CONSTANT = "constant"


@dataclass(frozen=True)
class WeightSums:
    """What must be known of the sample weights to say how many rows they are worth."""

    total: float = 0.0
    squares: float = 0.0
    fractional: bool = False

    @classmethod
    def of(cls, weights: Floats | None, rows: int) -> Self:
        if weights is None:
            return cls(float(rows), float(rows))
        return cls(float(weights.sum()), float(np.square(weights).sum()), bool(np.any(weights != np.floor(weights))))

    @property
    def row_weight(self) -> float:
        """Whole weights are frequencies. Fractional ones are worth Kish's effective number of rows."""
        return self.squares / self.total if self.fractional else 1.0

    def __add__(self, other: Self) -> Self:
        fractional = self.fractional or other.fractional
        return type(self)(self.total + other.total, self.squares + other.squares, fractional)


@dataclass(frozen=True)
class Recipe:
    """What the user asked of the fit, so that cross-validation can ask the same."""

    weight: str | None = None  # the column of sample weights
    smoothing: float | None = None
    pairs: tuple[tuple[str, str], ...] | None = None
    given_cuts: tuple[str, ...] = ()  # columns whose cuts, or groups of categories, were given
    equal_groups: Mapping[str, int] = field(default_factory=dict)  # column: how many
    entity: str | bool | None = None  # the column, given or found; False where none is to be looked for
    time: Column | None = None
    not_derived: tuple[str, ...] = ()  # features that were excluded by name
    finds_text: bool = True  # False where the user said which columns are text
    is_overruled: bool = False  # a weight or an adjustment was edited afterwards
    positive: str | None = None  # the name of that class, where it was given or a trend refers to it
    monotone: Mapping[str, str] | Literal["auto"] = field(default_factory=dict)  # column: up, down or auto
    special: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # column: its codes, in order

    @property
    def textbook_smoothing(self) -> float:
        """The rows to add to each cell where that is not learned: Laplace's 1, unless it was given."""
        return 1.0 if self.smoothing is None else self.smoothing

    def trend_of(self, input_: Input) -> str | None:
        """Say which way the positive class's probability must go as this input rises: up, down, auto or None."""
        if isinstance(self.monotone, Mapping):
            return self.monotone.get(input_.name)
        is_cyclic = bool(input_.transform and len(input_.columns) == 1)  # as a part of a date is
        return "auto" if input_.kind is Kind.NUMBER and not is_cyclic else None


@dataclass(frozen=True, eq=False)
class ModelState:
    method: Method
    target: str | None  # None where the labels came without a name
    classes: tuple[Value, ...]  # sorted, and the order of every class axis
    class_counts: Floats | None  # None where the tables were typed in
    priors: Floats | PriorRule | None  # in place of the counted class shares. A rule follows the counts as they grow
    adjustment: Floats
    features: tuple[Feature, ...]
    column_order: tuple[str, ...]  # in the training table, less the target and weights; empty if unknown
    left_out: Mapping[str, str] = field(default_factory=dict)  # column: why
    weight_sums: WeightSums = field(default_factory=WeightSums)
    recipe: Recipe = field(default_factory=Recipe)
    target_rules: ReadingRules = NO_RULES
    # What the weighted method learned from: the sample weight that one observation of each class had, and the rows.
    observation: Floats | None = None
    fitted_rows: float | None = None

    @property
    def row_weights(self) -> Floats:
        """By class, the count that is one observation's worth of evidence."""
        return np.full(len(self.classes), self.weight_sums.row_weight) if self.observation is None else self.observation

    @cached_property
    def class_probability(self) -> Floats:
        if isinstance(self.priors, np.ndarray):
            return self.priors
        assert self.class_counts is not None
        sizes = np.ones(len(self.classes)) if self.priors == "uniform" else self.class_sizes
        return sizes / float(sizes.sum())

    @property
    def class_sizes(self) -> Floats:
        """The class counts, to each of which a smoothed prior adds the smoothing."""
        assert self.class_counts is not None
        is_smoothed = isinstance(self.priors, str) and self.priors == "smoothed"
        return self.class_counts + is_smoothed * self.recipe.textbook_smoothing * self.row_weights

    @cached_property
    def class_points(self) -> Floats:
        """A class of probability 0 starts lower than any other can end, though every feature rule that one out."""
        probability = self.class_probability
        points = floored_log(probability) + self.adjustment
        if probability.all():
            return points
        return np.where(probability > 0, points, FLOOR * (1 + sum(not f.probability.all() for f in self.scored)))

    @property
    def positive(self) -> int | None:
        """The position of the class that is reported on, or None unless there are two classes."""
        sizes = self.class_probability if self.class_counts is None else self.class_counts
        return positive_position(self.recipe.positive, self.classes, sizes)

    @property
    def class_kind(self) -> Kind:
        return kind_of(self.classes[0])

    @cached_property
    def shown(self) -> tuple[Feature, ...]:
        """The features of the feature table."""
        return tuple(feature for feature in self.features if not feature.is_constant)

    @cached_property
    def scored(self) -> tuple[Feature, ...]:
        """The features that can move a score."""
        return tuple(feature for feature in self.shown if feature.weight)

    @cached_property
    def texts(self) -> tuple[Feature, ...]:
        """The scored features whose groups are terms."""
        return tuple(feature for feature in self.scored if feature.terms)

    @cached_property
    def columns(self) -> dict[str, Kind]:
        """The columns of the feature table. Counting new rows takes them all."""
        return {column.name: column.kind for column in columns_of(self.shown)}

    @cached_property
    def scored_columns(self) -> dict[str, Kind]:
        """The columns that data must have to be scored."""
        return {column.name: column.kind for column in columns_of(self.scored)}

    @cached_property
    def known_columns(self) -> tuple[str, ...]:
        """Used or not, and in the data's order where that is known."""
        return tuple(dict.fromkeys([*self.column_order, *self.columns]))

    @cached_property
    def reading(self) -> dict[str, ReadingRules]:
        """The rules that new data is read by, for the target and the columns that have any."""
        rules = {self.target or "": self.target_rules} | {c.name: c.rules for c in columns_of(self.features)}
        return {name: own for name, own in rules.items() if own != NO_RULES}

    @property
    def unused(self) -> dict[str, str]:
        """The columns that the tables do not show, each with the reason."""
        return {
            **{column: why for column, why in self.left_out.items() if column not in self.columns},
            **{feature.name: _why_constant(feature) for feature in self.features if feature.is_constant},
        }

    @property
    def follows_counts(self) -> bool:
        """False once a table has been typed in or edited."""
        return self.class_counts is not None and all(f.smoothing is not None for f in self.features)

    @property
    def follows_recipe(self) -> bool:
        """Whether fitting again would give such a model, as cross-validation assumes."""
        return self.follows_counts and not self.recipe.is_overruled

    def with_priors(self, classes: Sequence[Value], priors: Floats | PriorRule | None) -> Self:
        """`classes` may have some that this model has no rows of."""
        if not isinstance(priors, np.ndarray):
            return replace(self, priors=priors)
        own = priors[[classes.index(label) for label in self.classes]]
        return replace(self, priors=own / own.sum() if own.any() else None)

    def without_idle(self, columns: Collection[str]) -> Self:
        """Leave out the features of weight 0 that read any of these columns. No score changes."""
        kept = (f for f in self.features if f.weight or all(c.name not in columns for c in columns_of([f])))
        return replace(self, features=tuple(kept)) if columns else self

    def feature(self, name: str) -> Feature:
        features = {feature.name: feature for feature in self.features}
        found = find_name(str(name), features)
        if found is None:
            raise not_found("feature", name, features)
        return features[found]


def _why_constant(feature: Feature) -> str:
    groups = feature.groups[0]
    if feature.terms:
        return "text that adds nothing"
    return "many values, which add nothing" if isinstance(groups, Categories) and groups.has_others else CONSTANT
