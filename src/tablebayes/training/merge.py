"""Adding models together."""

from collections.abc import Sequence

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Value
from tablebayes.model.groups import Categories, Groups
from tablebayes.model.state import ModelState
from tablebayes.training.adding import added, counts_of, need_counts

SAME_CUTS = "fit each part with the first model's cuts: bins=model, or --bins model.json"


def merge(models: Sequence[ModelState]) -> ModelState:
    if not models:
        raise TableBayesError("there is no model to merge; give one or more")
    first = models[0]
    for model in models:
        need_counts(model, "merged")
        if model.method != "classic":
            raise TableBayesError(
                "weighted models cannot be merged, as each has its own groups and weights; add rows with update, "
                f'or use the method "classic" and {SAME_CUTS}'
            )
        if difference := _difference(first, model):
            raise TableBayesError(f"the models cannot be merged: {difference}")
    merged = first
    for model in models[1:]:
        merged = added(merged, counts_of(model, first.features), model.weight_sums)
    return merged


def _difference(a: ModelState, b: ModelState) -> str | None:
    if a.class_kind is not b.class_kind:
        return f"their classes are of type {a.class_kind} and {b.class_kind}; {SAME_CUTS}"
    if a.target and b.target and fold(a.target) != fold(b.target):
        return f'they predict "{a.target}" and "{b.target}"; give models of the same target'
    if _priors(a) != _priors(b):
        return "their priors differ; fit each with the same priors"
    ours, theirs = ({feature.name: feature for feature in model.features} for model in (a, b))
    if unshared := sorted(ours.keys() ^ theirs.keys()):
        return f"only one has the feature {quoted(unshared)}; {SAME_CUTS}"
    for name, feature in ours.items():
        (left,), (right,) = feature.groups, theirs[name].groups
        if (type(left), left.kind) != (type(right), right.kind) or left.input.width != right.input.width:
            return f'"{name}" has different types; {SAME_CUTS}'
        if left.input.columns[0].rules.words != right.input.columns[0].rules.words:
            return f'"{name}" has different words among its numbers; {SAME_CUTS}'
        if getattr(left, "cuts", None) != getattr(right, "cuts", None):
            return f'"{name}" has different cuts; {SAME_CUTS}'
        if _sets(left) != _sets(right):
            return f'"{name}" has different groups of categories; {SAME_CUTS}'
        if feature.smoothing != theirs[name].smoothing:
            return "their smoothing differs; fit each with the same smoothing and monotone directions"
    return None


def _sets(groups: Groups) -> set[frozenset[Value]]:
    """Return the groups that are not a single category."""
    return {frozenset(own) for own in groups.members if len(own) != 1} if isinstance(groups, Categories) else set()


def _priors(model: ModelState) -> dict[Value, float] | str | None:
    priors = model.priors
    return (
        priors if priors is None or isinstance(priors, str) else dict(zip(model.classes, priors.tolist(), strict=True))
    )
