"""Opening the user's data for a fit, or for a model that exists. Each way ends by inferring the schema, once."""

from collections.abc import Iterable, Sequence
from typing import Any

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, kind_of
from tablebayes.base.reading_rules import NO_RULES
from tablebayes.evaluation.parts import column_and_period, fitting_period
from tablebayes.io.labelled import LABELS, Labelled, column_named
from tablebayes.io.open import open_source
from tablebayes.io.source import Source
from tablebayes.io.table import Expected
from tablebayes.model.state import ModelState
from tablebayes.model.transforms import DATES
from tablebayes.scoring.matching import matched


def open_to_fit(
    data: Any,
    target: Any,
    sample_weight: Any,
    like: ModelState | None = None,
    exclude: Iterable[str] = (),
    categorical: Sequence[str] = (),
) -> Labelled:
    """`like` is a model whose columns, classes and rules of reading the fit takes over."""
    if like is not None:
        return _labelled_like(like, open_source(data, _named(target)), target, sample_weight, is_training=True)
    source = open_source(data, _named(target))
    sample_weight = source.weight if sample_weight is None else sample_weight
    labels, weight = column_named(source, target), column_named(source, sample_weight)
    excluded = {source.find(name) for name in exclude if source.has(name)}
    kinds = {name: Kind.NUMBER if name == weight else None for name in source.names if name not in excluded}
    source = source.with_schema(kinds, [labels] if labels else [], categorical, is_training=True)
    return Labelled.of(source, target, sample_weight)


def open_to_score(model: ModelState, data: Any) -> Source:
    source = open_source(data, expected_to_score(model), model.reading)
    return matched(model, source, model.scored_columns).with_schema(model.scored_columns)


def open_to_update(model: ModelState, data: Any, target: Any, sample_weight: Any) -> Labelled:
    # The classic method would take a typing error for a new class or category.
    return _open_labelled(model, data, target, sample_weight, is_training=model.method == "classic")


def open_to_evaluate(
    model: ModelState, data: Any, target: Any, sample_weight: Any, by: str | None = None
) -> tuple[ModelState, Labelled | Source]:
    """Return the model less any features of weight 0 that the data lacks, and the rows, labelled if they can be."""
    source = open_source(data, expected_columns(model, target))
    if source.has_names:
        model = model.without_idle({column for column in model.columns if not source.has(column)})
    also = [] if by is None else [column_and_period(by, model, source)[0]]
    if target is None and not (model.target and source.has(model.target)):
        return model, matched(model, source.remembering(model.reading), model.columns).with_schema(
            dict.fromkeys(also) | model.columns
        )
    return model, _open_labelled(model, source, target, sample_weight, False, also)


def open_to_report(model: ModelState, data: Any, target: Any, by: str | None) -> tuple[Source, str | None]:
    """Return the rows, and what to divide them by. Unless that is given, it is a period of the model's time."""
    source, time = open_source(data, expected_columns(model, target)), model.recipe.time
    if by is not None or time is None or time.kind not in DATES or not source.has(time.name):
        return source, by
    period = fitting_period(source.remembering({time.name: time.rules}).with_schema({time.name: time.kind}), time)
    return source, period and (f"{time.name}: {period}" if source.has(period) else period)


def expected_to_score(model: ModelState) -> Expected:
    return Expected(list(model.scored_columns), model.known_columns, keeps_places=True)


def expected_columns(model: ModelState, target: Any = None) -> list[str]:
    """List the names that labelled data should have, which help a reader to find its header or sheet."""
    return [*model.columns, *_named(model.target if target is None else target)]


def _open_labelled(
    model: ModelState, data: Any, target: Any, sample_weight: Any, is_training: bool, also: Sequence[str] = ()
) -> Labelled:
    target = model.target if target is None else target
    if target is None:
        raise TableBayesError("the model does not know the name of its target; give the target")
    source = open_source(data, expected_columns(model, target))
    if sample_weight is None and (column := model.recipe.weight) and source.has(column):
        sample_weight = column
    return _labelled_like(model, source, target, sample_weight, is_training, also)


def _labelled_like(
    model: ModelState, source: Source, target: Any, sample_weight: Any, is_training: bool, also: Sequence[str] = ()
) -> Labelled:
    """`also` has more columns to read as they come."""
    sample_weight = source.weight if sample_weight is None else sample_weight
    source = matched(model, source, model.columns)
    labels, weight = column_named(source, target), column_named(source, sample_weight)
    source = source.remembering({**model.reading, labels or LABELS: model.reading.get(model.target or "", NO_RULES)})
    roles = {weight: Kind.NUMBER, labels: kind_of(model.classes[0])}
    if (time := model.recipe.time) and source.has(time.name):
        roles[source.find(time.name)] = time.kind
    kinds = {**dict.fromkeys(also), **model.columns, **{name: kind for name, kind in roles.items() if name}}
    return Labelled.of(source.with_schema(kinds, is_training=is_training), target, sample_weight, model.classes)


def _named(target: Any) -> list[str]:
    return [target] if isinstance(target, str) else []
