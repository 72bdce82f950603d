"""Opening the user's data for a fit, or for a model that exists."""

from typing import Any

from tablebayes.base.errors import TableBayesError
from tablebayes.io.labelled import Labelled
from tablebayes.io.open import open_source
from tablebayes.io.source import Source
from tablebayes.model.state import ModelState
from tablebayes.scoring.matching import matched


def open_to_fit(data: Any, target: Any, sample_weight: Any, like: ModelState | None = None) -> Labelled:
    """`like` is a model whose columns, classes and rules of reading the fit takes over."""
    if like is None:
        return Labelled.of(open_source(data, _named(target)), target, sample_weight)
    source = open_source(data, _named(target), like.reading)
    return Labelled.of(matched(like, source), target, sample_weight, like.classes)


def open_to_score(model: ModelState, data: Any) -> Source:
    return matched(model, open_source(data, list(model.columns), model.reading))


def open_to_update(model: ModelState, data: Any, target: Any, sample_weight: Any) -> Labelled:
    target = model.target if target is None else target
    if target is None:
        raise TableBayesError("the model does not know the name of its target; give the target")
    source = open_source(data, expected_columns(model, target), model.reading)
    if sample_weight is None and (column := model.recipe.weight) and source.has(column):
        sample_weight = column
    return Labelled.of(matched(model, source), target, sample_weight, model.classes)


def open_to_evaluate(model: ModelState, data: Any, target: Any, sample_weight: Any) -> Labelled | Source:
    """Data without the target comes back unlabelled."""
    source = open_source(data, expected_columns(model, target), model.reading)
    if target is None and not (model.target and source.has(model.target)):
        return matched(model, source)
    return open_to_update(model, source, target, sample_weight)


def expected_columns(model: ModelState, target: Any = None) -> list[str]:
    """List the names that labelled data should have, which help a reader to find its header or sheet."""
    return [*model.columns, *_named(model.target if target is None else target)]


def _named(target: Any) -> list[str]:
    return [target] if isinstance(target, str) else []
