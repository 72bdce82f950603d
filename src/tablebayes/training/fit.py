"""A fit: choose on a sample, then count every row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tablebayes.base.errors import TableBayesError, counted, quoted
from tablebayes.io.labelled import Labelled
from tablebayes.model.feature import Feature
from tablebayes.model.groups import without_collisions
from tablebayes.model.importance import ranked
from tablebayes.model.state import Method, ModelState, Recipe
from tablebayes.training.class_counts import ClassCounts, check_is_classification, count_classes
from tablebayes.training.classic import choose_classic
from tablebayes.training.copies import copy_notes
from tablebayes.training.counting import count
from tablebayes.training.inputs import InputSpec, input_specs, recipe_for
from tablebayes.training.options import Options, priors_for
from tablebayes.training.prebinning import Prebins, prebin
from tablebayes.training.sample import draw_sample
from tablebayes.training.spec import ModelSpec
from tablebayes.training.spelling_notes import spelling_notes
from tablebayes.training.weighted.choose import choose_weighted
from tablebayes.training.words import with_word_features


class Learned(NamedTuple):
    model: ModelState
    notes: list[str]  # what was guessed or skipped on the way


def fit(data: Labelled, options: Options, is_first_batch: bool = False) -> Learned:
    specs, left_out = input_specs(data, options)
    class_counts = count_classes(data, options.n_jobs)
    _check_classes(class_counts, options, is_first_batch)
    priors = priors_for(options.priors, class_counts.classes)
    if not specs:
        raise TableBayesError("the data has no column to learn from; give at least one besides the target")
    model, notes = learn(data, class_counts, specs, options.method, recipe_for(data, specs, options), options.n_jobs)
    left_out |= model.left_out
    model = replace(model, priors=priors, left_out={c: left_out[c] for c in data.inputs if c in left_out})
    return Learned(model, [*data.source.notes, *class_counts.notes, *notes, *spelling_notes(model)])


def learn(
    data: Labelled,
    class_counts: ClassCounts,
    specs: Sequence[InputSpec],
    method: Method,
    recipe: Recipe,
    n_jobs: int | None,
) -> Learned:
    """The two looks at the data, once the options have been checked."""
    specs = with_word_features(specs, taken=[*data.inputs, *(spec.input.name for spec in specs)])
    spec, left_out, notes = _choose(data, class_counts, specs, method, recipe, n_jobs)
    counts = count(data, [chosen.groups for chosen in spec.features], class_counts.classes, True, n_jobs)
    features = []
    for name, chosen, grown in zip(_names(spec), spec.features, counts.features, strict=True):
        cells = chosen.settle(grown)
        settings = chosen.smoothing, chosen.weight, class_counts.weight_sums.row_weight
        features.append(Feature.counted(name, cells.groups, cells.by_group(), *settings))
    model = ModelState(
        method=method,
        target=data.target_name,
        classes=class_counts.classes,
        class_counts=counts.class_counts,
        priors=None,
        adjustment=spec.adjustment,
        features=tuple(features),
        column_order=tuple(data.inputs),
        left_out=left_out,
        weight_sums=class_counts.weight_sums,
        recipe=recipe,
        target_rules=data.source.rules(data.labelling.target),
    )
    if method == "weighted":
        constant = [feature for feature in features if feature.is_constant]
        model = replace(model, features=(*(feature for feature, _ in ranked(model)), *constant))
    return Learned(model, notes + counts.notes)


def _choose(
    data: Labelled,
    class_counts: ClassCounts,
    specs: Sequence[InputSpec],
    method: Method,
    recipe: Recipe,
    n_jobs: int | None,
) -> tuple[ModelSpec, dict[str, str], list[str]]:
    """The choice, the columns that it leaves out, and notes."""
    sample = draw_sample(data, [c.name for spec in specs for c in spec.input.columns], class_counts, n_jobs)
    found = prebin(sample, specs, n_jobs)
    prebins = [column for column in found.values() if isinstance(column, Prebins)]
    left_out = {column: why for column, why in found.items() if isinstance(why, str)}
    if method == "classic" or sample.classes == 1:
        return choose_classic(sample, prebins, recipe), left_out, []
    notes = copy_notes(sample, [column.groups.name for column in prebins])
    return choose_weighted(sample, prebins, recipe, n_jobs), left_out, notes


def _check_classes(class_counts: ClassCounts, options: Options, is_first_batch: bool) -> None:
    if not is_first_batch:
        check_is_classification(class_counts)
    # A part that is to be added to others may well hold one class. Given cuts mark it as such a part.
    is_part = options.method == "classic" and (is_first_batch or isinstance(options.bins, Mapping | ModelState))
    if len(class_counts.classes) == 1 and not is_part:
        remedy = "give rows of at least two classes, or add these rows to another model with update"
        if class_counts.unlabelled:
            blank = f"it is missing in {counted(class_counts.unlabelled, 'row')}"
            remedy = f"{blank}, so fill those in, or if a word such as NA is a class, give --missing ''"
        raise TableBayesError(f"the target has only one class, {quoted(class_counts.classes)}; {remedy}")


def _names(spec: ModelSpec) -> list[str]:
    """A column keeps its name even if a pair's name would be the same."""
    names = [" × ".join(side.name for side in chosen.groups) for chosen in spec.features]
    order = sorted(range(len(names)), key=lambda at: len(spec.features[at].groups))
    free = dict(zip(order, without_collisions(names[at] for at in order), strict=True))
    return [free[at] for at in range(len(names))]
