"""The options of a fit, checked against the data, as the recipe that a model keeps for fitting again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, Value
from tablebayes.io.labelled import Labelled
from tablebayes.model.classes import class_name, find_class, positive_position
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Column
from tablebayes.model.state import ModelState, Recipe
from tablebayes.training.counting import count
from tablebayes.training.inputs import InputSpec, excluded_names, given_groups, input_columns
from tablebayes.training.options import Options, is_auto

T = TypeVar("T")


def recipe_for(data: Labelled, specs: Sequence[InputSpec], options: Options, classes: tuple[Value, ...]) -> Recipe:
    named = options.named_pairs
    pairs = None if named is None else tuple((data.source.find(a), data.source.find(b)) for a, b in named)
    if alone := [first for first, second in pairs or () if first == second]:
        raise TableBayesError(f'"{alone[0]}" is paired with itself; give two different columns')
    entity = options.entity
    if entity is not None and entity is not False:
        (entity,) = input_columns(data, [str(entity)], "the entity")
    recipe = Recipe(
        weight=data.weight_name,
        smoothing=None if options.smoothing is None else float(options.smoothing),
        pairs=pairs,
        given_cuts=tuple(spec.input.name for spec in specs if isinstance(spec.bins, Intervals | Categories)),
        equal_groups={p.input.name: p.bins for p in specs if isinstance(p.bins, int) and not p.is_categorical},
        entity=entity,
        time=None if options.time is None else _time(data, str(options.time)),
        finds_text=options.text is None,
        not_derived=tuple(excluded_names(data, options)[1]),
    )
    if isinstance(options.bins, ModelState):  # its cuts may have been learned from these very rows
        like = options.bins.recipe
        recipe = replace(recipe, given_cuts=given_groups(options.bins), equal_groups=like.equal_groups)
        options = _with_constraints_of(like, options, {spec.input.name for spec in specs})
    recipe = replace(
        recipe,
        positive=_positive(data, options, classes),
        monotone="auto" if is_auto(options.monotone) else _by_column(data, options.named_trends),
        special={name: _as_held(data, name, own) for name, own in _by_column(data, options.special_codes).items()},
    )
    _check_constraints(recipe, specs)
    return recipe


def _time(data: Labelled, name: str) -> Column:
    (column,) = input_columns(data, [name], "the time")
    kind = data.source.kinds([column])[column]
    if kind is None or not kind.is_ordered:
        raise TableBayesError(f'"{column}" holds no dates or numbers, so it cannot be the time; name another column')
    return Column(column, kind, data.source.rules(column))


def _with_constraints_of(like: Recipe, options: Options, columns: Collection[str]) -> Options:
    """Take over another model's positive class, and its constraints on these columns, where the options give none."""
    trends = like.monotone
    inherited: dict[str, Any] = {
        "positive": like.positive,
        "monotone": {c: trends[c] for c in trends if c in columns} if isinstance(trends, Mapping) else trends,
        "special": {column: codes for column, codes in like.special.items() if column in columns},
    }
    return replace(options, **{name: own for name, own in inherited.items() if getattr(options, name) is None})


def _by_column(data: Labelled, by_name: Mapping[str, T]) -> dict[str, T]:
    return {data.source.find(name): own for name, own in by_name.items()}


def _as_held(data: Labelled, column: str, codes: tuple[float, ...]) -> tuple[float, ...]:
    """In single precision, a code such as -99.9 is a slightly different number."""
    is_single = data.source.dtype(column) == pl.Float32
    return tuple(np.unique(np.array(codes, np.float32)).tolist()) if is_single else codes


def _positive(data: Labelled, options: Options, classes: tuple[Value, ...]) -> str | None:
    """A trend is the positive class's, so with one it is settled now, whichever class later rows make the rarer."""
    given = options.positive
    has_trends = is_auto(options.monotone) or bool(options.named_trends)
    if given is None and not has_trends:
        return None
    if len(classes) == 1 and not has_trends:  # a part, to which the other class will be added
        return class_name(given)
    if len(classes) != 2:
        option = "monotone" if has_trends else "positive"
        raise TableBayesError(
            f"{option} needs two classes, and the target has {len(classes):,}; leave it out, or give a target of two"
        )
    if given is None:
        sizes = count(data, [], classes, False, options.n_jobs).class_counts  # by weight
        given = classes[positive_position(None, classes, sizes) or 0]
    return class_name(find_class(given, classes))


def _check_constraints(recipe: Recipe, specs: Sequence[InputSpec]) -> None:
    cut = {spec.input.name: spec.input for spec in specs if not spec.is_categorical and spec.input.kind.is_ordered}
    for column in recipe.monotone if isinstance(recipe.monotone, Mapping) else ():
        if column not in cut:
            raise TableBayesError(f'"{column}" is left out or not read as numbers or dates; take it out of monotone')
    for column in recipe.special:
        if column not in cut or cut[column].kind is not Kind.NUMBER:
            raise TableBayesError(f'"{column}" is left out or not read as numbers; take it out of special')
    for column in chain(*recipe.pairs or ()):
        if column in cut and (recipe.trend_of(cut[column]) or column in recipe.special):
            raise TableBayesError(
                f'"{column}" is monotone or has special codes, which a pair could undo; take it out of pairs'
            )
