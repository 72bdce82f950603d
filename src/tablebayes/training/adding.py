"""Adding new counts to a model's own, which `update` and `merge` both do."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Value
from tablebayes.model.classes import sorted_classes
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories
from tablebayes.model.state import ModelState, WeightSums
from tablebayes.training.counting import Counts, FeatureCounts


def need_counts(model: ModelState, purpose: str) -> None:
    if not model.follows_counts:
        raise TableBayesError(
            "this model's tables were typed in or edited, so they no longer follow from counts and it cannot be "
            f"{purpose}; use the model that was fitted, and repeat the edits afterwards"
        )


def counts_of(model: ModelState, order: Sequence[Feature]) -> Counts:
    assert model.class_counts is not None
    features = {feature.name: feature for feature in model.features}
    return Counts(model.classes, model.class_counts, [FeatureCounts.of(features[feature.name]) for feature in order])


def added(model: ModelState, new: Counts, sums: WeightSums) -> ModelState:
    classes, renamed = classes_with(model, new.classes)
    new, sums = new.among(classes, renamed), model.weight_sums + sums
    is_classic = model.method == "classic"
    if is_classic:
        new = replace(new, features=list(map(_with_known_spellings, model.features, new.features)))
    counts = counts_of(model, model.features) + new
    features = []
    for feature, cells in zip(model.features, counts.features, strict=True):
        assert feature.smoothing is not None
        if is_classic:
            cells = cells.in_order().with_missing_seen()
        settings = (
            feature.smoothing,
            feature.weight,
            sums.row_weight if model.observation is None else model.observation,
        )
        recounted = Feature.counted(feature.name, cells.groups, cells.by_group(), *settings, expected=feature.expected)
        features.append(replace(recounted, no_evidence=feature.no_evidence, term_weights=feature.term_weights))
    return replace(
        model,
        classes=classes,
        class_counts=counts.class_counts,
        adjustment=np.zeros(len(classes)) if is_classic else model.adjustment,
        features=tuple(features),
        weight_sums=sums,
    )


def classes_with(model: ModelState, labels: Sequence[Value]) -> tuple[tuple[Value, ...], dict[Value, Value]]:
    """The model's classes and any new ones, and which of the labels are known classes spelled another way."""
    renamed = _respelled(labels, model.classes)
    if model.method != "classic":  # it takes no new class, so there is no other reading
        renamed = {old: new for label in labels for old, new in _respelled([label], model.classes).items()}
    new = [label for label in labels if label not in model.classes and label not in renamed]
    if new and model.method != "classic":
        raise TableBayesError(
            f"the class {quoted(new)} is new, and a weighted model cannot take one; "
            'fit again on all the rows, or use the method "classic"'
        )
    if new and model.recipe.monotone:
        raise TableBayesError(
            f"the class {quoted(new)} is new, and a monotone model has two; fit again without monotone"
        )
    if new and isinstance(model.priors, np.ndarray):
        raise TableBayesError(f"the class {quoted(new)} is new and has no prior; fit again with one for every class")
    if isinstance(model.classes[0], int):  # a frame with a gap in a column of integers holds them as floats
        new = [int(label) if isinstance(label, float) and label.is_integer() else label for label in new]
    return sorted_classes([*model.classes, *new]), renamed


def _respelled(present: Iterable[Value], known: Iterable[Value]) -> dict[Value, Value]:
    """New texts that are known ones in another case or padding. A batch that has both means both."""
    here, before = set(present), set(known)
    new = sorted(value for value in here - before if isinstance(value, str))
    spellings = by_folded(before) if new else {}
    matches = {value: spellings.get(fold(value)) for value in new}
    return {value: match for value, match in matches.items() if match is not None and match not in here}


def _with_known_spellings(feature: Feature, cells: FeatureCounts) -> FeatureCounts:
    (known,), (own,) = feature.groups, cells.groups
    if not (isinstance(known, Categories) and isinstance(own, Categories)) or known is own:
        return cells
    present = [value for value, slot in own.slot_of.items() if cells.counts[slot].any()]
    renamed = _respelled(present, known.slot_of)
    members = {values for values in own.members if renamed.keys().isdisjoint(values)}
    members |= {(value,) for value in renamed.values() if value not in own.slot_of}
    return cells.moved_to((replace(own, members=tuple(sorted(members))),)) if renamed else cells
