"""What both methods start from: a sample, in which each input that may be learned from is in its finest groups."""

from collections.abc import Sequence
from typing import NamedTuple

from tablebayes.model.inputs import Input
from tablebayes.model.state import Recipe
from tablebayes.model.terms import TermRule
from tablebayes.scoring.values import InputValues
from tablebayes.training.cuts import value_counts
from tablebayes.training.dates import with_date_features
from tablebayes.training.entity import is_named_like_one
from tablebayes.training.identifiers import find_identifiers, is_running_number
from tablebayes.training.inputs import InputSpec
from tablebayes.training.observations import find_unit, in_observations
from tablebayes.training.prebinning import Prebins, prebin
from tablebayes.training.sample import EACH_ROW, Draw, Sample, Unit
from tablebayes.training.tables import TrainingData
from tablebayes.training.text.detection import with_texts
from tablebayes.training.words import with_word_features

NOTE = "Took {} for one observation; --entity or --no-entity overrides this."


class Prepared(NamedTuple):
    sample: Sample
    prebins: list[Prebins]
    passing: list[Input]  # dates whose level new rows will mostly be past
    entity: str | bool | None
    left_out: dict[str, str]  # column: why
    notes: list[str]
    texts: list[Input]  # read as terms, so they have no prebins


def prepare(data: TrainingData, specs: Sequence[InputSpec], recipe: Recipe, is_weighted: bool) -> Prepared:
    time = [recipe.time.name] if recipe.time else []
    columns = [spec.input.columns[0].name for spec in specs]
    named = {spec.input.name for spec in specs if spec.is_named}
    sample, entity = data.sample_with_entity(Draw([*columns, *time]), recipe.entity, named)
    specs, key = _with_texts_and_key(specs, sample, recipe, entity, is_weighted)
    left_out = {} if key is None else {key: "entity"}

    specs = [spec for spec in specs if spec.input.name not in left_out]
    specs = with_word_features(specs, taken=[*data.rows.inputs, *recipe.not_derived])
    specs = with_date_features(specs, sample, recipe) if is_weighted else specs
    left_out |= dict.fromkeys(time, "time")
    texts = [spec.input for spec in specs if spec.input.terms]
    specs = [spec for spec in specs if not spec.input.terms and spec.input.name not in left_out]
    left_out |= find_identifiers(sample, specs, data.n_jobs)
    specs = [spec for spec in specs if spec.input.name not in left_out]

    unit = Unit((entity,), is_entity=True) if isinstance(entity, str) else None
    if is_weighted and (unit := _observation(sample, [*(spec.input for spec in specs), *texts], entity)):
        whole = sample if sample.is_whole or not unit.columns else data.sample_again(sample, unit)
        sample = in_observations(whole, unit)
    is_news = unit and unit.columns and recipe.entity is None and (unit.is_entity or not data.rows.labelling.weight)
    notes = [NOTE.format(unit.description)] if unit and is_news else []
    prebins = prebin(sample, specs, is_weighted, data.n_jobs)
    return Prepared(sample, prebins, [spec.input for spec in specs if spec.is_passing], entity, left_out, notes, texts)


def _with_texts_and_key(
    specs: Sequence[InputSpec], sample: Sample, recipe: Recipe, entity: str | bool | None, is_weighted: bool
) -> tuple[Sequence[InputSpec], str | None]:
    """Return the specs with texts read as terms, and the entity's column if it is only a key, and so no feature."""
    key = entity if isinstance(entity, str) else None
    is_named = any(spec.is_named and spec.input.name == key for spec in specs)
    if is_named or (key is not None and not recipe.entity and _is_amount(sample, specs, key)):
        key = None
    if recipe.finds_text:
        specs = with_texts(specs, sample, TermRule.PHRASES if is_weighted else TermRule.WORDS, recipe.not_derived, key)
    # A message that was sent many times looks like an entity. Its copies are held out together, but its words count.
    is_text = any(spec.input.terms and spec.input.name == key for spec in specs)
    if key is not None and is_text and not recipe.entity and not is_named_like_one(sample.batch.raw(key)):
        key = None
    return specs, key


def _observation(sample: Sample, inputs: Sequence[Input], entity: str | bool | None) -> Unit | None:
    """Copies are told by the inputs that are left, since each may have been given a number of its own."""
    columns = list(dict.fromkeys(column.name for input_ in inputs for column in input_.columns))
    # No two people write the same text by chance, so its weight does not make it several observations.
    is_weighed_text = any(input_.terms for input_ in inputs) and sample.weights is not None and entity is not False
    return find_unit(sample, columns, entity) or (EACH_ROW if is_weighed_text else None)


def _is_amount(sample: Sample, specs: Sequence[InputSpec], key: str) -> bool:
    """An income can tell customers apart as a key does. It stays a feature, whose intervals hold no one's value."""
    spec = next((spec for spec in specs if spec.input.name == key), None)
    if spec is None or spec.is_categorical or is_named_like_one(sample.batch.raw(key)):
        return False
    values = value_counts(InputValues(sample.batch).numbers(spec.input), None).values
    return not is_running_number(value_counts(values, None), len(values) / sample.share)
