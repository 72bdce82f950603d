"""A model described as plain data, which the terminal, the HTML report and the JSON all render."""

from dataclasses import dataclass
from statistics import fmean

from tablebayes.base.kinds import Kind
from tablebayes.model.classes import class_name
from tablebayes.model.feature import Feature, columns_of
from tablebayes.model.groups import Categories, Groups
from tablebayes.model.importance import likely_leaks, ranked, telling_terms, tells_alone
from tablebayes.model.state import Method, ModelState

BY_HAND = {
    "classic": "By hand: G(class) = P(class) × the P(group | class) of each of the row's groups. The largest G wins, "
    "and a class's probability is its G / the sum of all G. An unseen value is left out of the product.",
    "weighted": "By hand: a class's score is its points plus the points of each of the row's groups. The highest "
    "score wins, and a class's probability is exp(score) / the sum of all exp(score). A group's points are "
    "weight × ln P(group | class); a pair's are weight × ln [P(a, b | class) / (P(a | class) × P(b | class))]; "
    "a class's are ln P(class) + adjustment. A value in no group adds the feature's (no evidence) points, or "
    "nothing if it has none.",
}
BY_HAND_WITH_SEGMENTS = (
    "A segment's points are weight × ln [P(group | class) / expected], where expected is the P(group | class) that "
    "the other tables gave it in the fit."
)
BY_HAND_WITH_TEXT = {
    "classic": "A text is in the group of each of its words, as many times as it holds the word.",
    "weighted": "A text is in the group of each term that it holds, once, and each term has its own weight.",
}
TELLING_TERMS = 30  # for each class


@dataclass(frozen=True)
class ClassSummary:
    name: str
    count: float | None
    probability: float
    adjustment: float
    points: float


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    type: str
    groups: list[str]


@dataclass(frozen=True)
class FeatureSummary:
    """The lists have an entry per group. In a pair, the second column varies fastest."""

    name: str
    columns: list[ColumnSummary]
    reads: list[str]  # the columns of the data that it is made of
    weight: float
    importance: float  # its share of what all the features contribute
    smoothing: str | None  # how the probabilities follow from the counts; None if they were typed in
    groups: list[str]
    share: list[float]
    counts: list[list[float]] | None  # by group, then class
    probability: list[list[float]]
    points: list[list[float]]
    expected: list[list[float]] | None  # of segments: the probability that the other tables gave each
    no_evidence: list[float] | None  # by class only: the points of a row that is in none of the groups
    term_weights: list[float] | None  # in a text whose terms each have their own
    telling_terms: list[list[int]] | None  # in a text, for each class: positions of groups, the most telling first
    is_covered: bool  # it tells the classes apart, but the fit gave it weight 0 as other features say the same

    @property
    def type(self) -> str:
        return "pair" if len(self.columns) == 2 else self.columns[0].type

    @property
    def weight_text(self) -> str:
        return "by term" if self.term_weights and self.weight else f"{self.weight:g}"

    def effect(self, group: int, class_: int) -> float:
        """Return how far a group's points for a class are above their mean over the classes."""
        return self.points[group][class_] - fmean(self.points[group])


@dataclass(frozen=True)
class Summary:
    target: str | None
    method: Method
    rows: float | None
    classes: list[ClassSummary]
    features: list[FeatureSummary]  # most important first
    left_out: dict[str, str]
    likely_leaks: list[str]
    positive: int | None  # of two classes, the position of the one that is reported on
    is_edited: bool  # or typed in


def summarise(model: ModelState) -> Summary:
    counts = [None] * len(model.classes) if model.class_counts is None else model.class_counts.tolist()
    numbers = (model.class_probability, model.adjustment, model.class_points)
    classes = zip(map(class_name, model.classes), counts, *(array.tolist() for array in numbers), strict=True)
    return Summary(
        target=model.target,
        method=model.method,
        rows=None if model.class_counts is None else float(model.class_counts.sum()),
        classes=[ClassSummary(*fields) for fields in classes],
        features=[_feature(model, feature, importance) for feature, importance in ranked(model)],
        left_out=model.unused,
        likely_leaks=likely_leaks(model),
        positive=model.positive,
        is_edited=not model.follows_recipe,
    )


def idle_features(summary: Summary) -> dict[str, list[FeatureSummary]]:
    """The features of weight 0, by what becomes of their columns."""
    weighed = {column for feature in summary.features if feature.weight for column in feature.reads}
    by_reason: dict[str, list[FeatureSummary]] = {}
    for feature in summary.features:
        if not feature.weight:
            if feature.name in weighed:
                reason = "Weight 0, used only in other features"
            elif summary.is_edited:
                reason = "Weight 0"
            else:
                reason = "Already covered by other columns" if feature.is_covered else "Weight 0, as they add nothing"
            by_reason.setdefault(reason, []).append(feature)
    return by_reason


def by_hand(summary: Summary) -> str:
    """Say how to work out a prediction from the tables."""
    has_text = any(feature.telling_terms and feature.weight for feature in summary.features)
    has_segments = any(feature.expected and feature.weight for feature in summary.features)
    more = f" {BY_HAND_WITH_SEGMENTS}" * has_segments + f" {BY_HAND_WITH_TEXT[summary.method]}" * has_text
    return BY_HAND[summary.method] + more


def leak_warning(column: str) -> str:
    return (
        f'"{column}" alone nearly determines the target, so it is a likely leak. '
        "If it is not known at the time of predicting, exclude it."
    )


def _feature(model: ModelState, feature: Feature, importance: float) -> FeatureSummary:
    shape = (-1, feature.probability.shape[-1])
    return FeatureSummary(
        name=feature.name,
        columns=[ColumnSummary(side.name, _type(side), side.labels) for side in feature.groups],
        reads=[column.name for column in columns_of([feature])],
        weight=feature.weight,
        importance=importance,
        smoothing=feature.smoothing.describe(feature.expected is not None) if feature.smoothing else None,
        groups=feature.labels,
        share=feature.share.ravel().tolist(),
        counts=None if feature.counts is None else feature.counts.reshape(shape).tolist(),
        probability=feature.probability.reshape(shape).tolist(),
        points=feature.points.reshape(shape).tolist(),
        expected=None if feature.expected is None else feature.expected.tolist(),
        no_evidence=None if feature.no_evidence_points is None else feature.no_evidence_points.tolist(),
        term_weights=None if feature.term_weights is None else feature.weights.tolist(),
        telling_terms=telling_terms(feature, TELLING_TERMS) if feature.terms else None,
        is_covered=not feature.weight and bool(model.scored) and tells_alone(model, feature),
    )


def _type(groups: Groups) -> str:
    if groups.input.terms:
        return "text"
    if groups.input.title:
        return "segments"
    if groups.input.transform:
        return "derived"
    is_category = isinstance(groups, Categories) and groups.kind is not Kind.BOOLEAN
    return "category" if is_category else groups.kind.value
