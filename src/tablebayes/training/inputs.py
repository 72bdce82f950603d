"""What is to be done with each column, as far as the user's options and the column types decide it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.kinds import Kind, text_of
from tablebayes.base.limits import MOST_COLUMNS
from tablebayes.io.batch import Batch
from tablebayes.io.convert import as_numbers, convert
from tablebayes.io.labelled import Labelled
from tablebayes.io.series import to_series
from tablebayes.io.sparse import SPARSE_COLUMN, unpacked
from tablebayes.model.feature import columns_of
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import SEGMENTS_NAME, TERMS_NAME, Input
from tablebayes.model.state import ModelState
from tablebayes.model.terms import TermRule
from tablebayes.model.transforms import TRANSFORMS
from tablebayes.training.options import Options, group_count, is_auto, names_in


@dataclass(frozen=True)
class InputSpec:
    input: Input
    is_categorical: bool
    bins: Intervals | Categories | int | None = None  # given groups, so many equal ones, or None to follow the class
    is_named: bool = False  # the user asked for it, so it is never taken for an identifier
    is_level: bool = False  # of a date, which gets large groups that end at the last date seen
    is_passing: bool = False  # of a level that new rows will mostly be past


def input_specs(data: Labelled, options: Options) -> tuple[list[InputSpec], dict[str, str]]:
    """Return what to do with each column, and the columns that are left out with the reason why."""
    if len(data.inputs) > MOST_COLUMNS:
        raise TableBayesError(f"the data has {len(data.inputs):,} columns; the limit is {MOST_COLUMNS:,}")
    left_out = dict.fromkeys(input_columns(data, excluded_names(data, options)[0], "excluded"), "excluded")
    if isinstance(options.bins, ModelState):
        return _as_in(options.bins, data, left_out)
    categorical = set(input_columns(data, names_in(options.categorical), "made categorical"))
    given = options.bins if isinstance(options.bins, Mapping) else {}
    bins = dict(zip(input_columns(data, map(str, given), "cut"), given.values(), strict=True))
    paired = input_columns(data, [name for pair in options.named_pairs or () for name in pair], "paired")
    constrained = input_columns(data, [*options.named_trends, *options.special_codes], "monotone or special")
    named = {*categorical, *paired, *constrained}
    texts = input_columns(data, options.named_texts, "text")
    if both := [column for column in texts if column in {*categorical, *bins, *paired}]:
        raise TableBayesError(f'"{both[0]}" is named as text, so take it out of categorical, bins and pairs')
    is_classic, specs = options.method == "classic", []
    for column, kind in data.source.kinds([name for name in data.inputs if name not in left_out]).items():
        if column == SPARSE_COLUMN and kind is None:
            width = unpacked(next(data.source.read([column])).raw(column).head(1)).width
            input_ = Input.terms_of(column, TermRule.COUNTS if is_classic else TermRule.PRESENCE, width)
            specs.append(InputSpec(input_, True, is_named=True))
            continue
        if kind is None:
            left_out[column] = "holds lists or other objects"
            continue
        if column in texts:
            input_ = Input.terms_of(column, TermRule.WORDS if is_classic else TermRule.PHRASES)
            specs.append(InputSpec(input_, True, is_named=True))
            continue
        input_ = Input.of(column, kind, data.source.rules(column))
        if column in bins and _are_sets(bins[column]):
            specs.append(InputSpec(input_, True, _categories(input_, bins[column]), is_named=True))
        elif column in bins:
            if column in categorical or not kind.is_ordered:
                raise TableBayesError(
                    f'"{column}" holds categories, which cannot be cut; take it out of bins, or give groups of them: '
                    '[["a", "b"], ["c"]], which on the command line is a,b;c'
                )
            specs.append(InputSpec(input_, False, _bins(input_, bins[column]), is_named=True))
        else:
            is_categorical = not kind.is_ordered or column in categorical or column in data.source.categorical
            default = None if isinstance(options.bins, Mapping) else _bins(input_, options.bins)
            specs.append(InputSpec(input_, is_categorical, default, column in named))
    return specs, left_out


def excluded_names(data: Labelled, options: Options) -> tuple[list[str], list[str]]:
    """Sort the excluded names into columns and derived features."""
    names = names_in(options.exclude)
    forms = [*(transform.name for transform in TRANSFORMS.values()), TERMS_NAME]
    patterns = [re.escape(form).replace(r"\{\}", "(.+)") for form in forms]
    matches = (re.fullmatch(pattern, name) for name in names if not data.source.has(name) for pattern in patterns)
    derived = [match[0] for match in matches if match and set(match.groups()) <= set(data.inputs)]
    derived += [name for name in names if name.startswith(SEGMENTS_NAME.format("")) and not data.source.has(name)]
    return [name for name in names if name not in derived], derived


def input_columns(data: Labelled, names: Iterable[str], purpose: str) -> list[str]:
    """Return the columns that an option names. The target and the weight are refused, as they cannot be `purpose`."""
    columns = [data.source.find(name) for name in names]
    for column in columns:
        if column in data.labelling.columns:
            raise TableBayesError(f'"{column}" is the target or the weight, so it cannot be {purpose}')
    return columns


def _bins(input_: Input, bins: Any) -> Intervals | int | None:
    column, kind = input_.name, input_.kind
    if is_auto(bins):
        return None
    if isinstance(bins, str) or not isinstance(bins, Iterable):
        return group_count(bins)
    cuts = as_numbers(convert(to_series(column, bins), kind).series)
    if not np.isfinite(cuts).all():
        example = "[30, 50]" if kind is Kind.NUMBER else '["2024-06-30"]'
        raise TableBayesError(f'the cuts for "{column}" are {bins!r}; give finite {kind}s, such as {example}')
    return Intervals(input_, tuple((np.unique(cuts) + 0.0).tolist()))


def _are_sets(bins: Any) -> bool:
    return isinstance(bins, list | tuple) and bool(bins) and all(isinstance(own, list | tuple | set) for own in bins)


def _categories(input_: Input, sets: Sequence[Iterable[Any]]) -> Categories:
    """An empty set stands for any other value."""
    column, kind = input_.name, input_.kind
    members = [_values(input_, list(own)) for own in sets if own]
    if repeated := [value for value, times in Counter(chain(*members)).items() if times > 1]:
        raise TableBayesError(f'{quoted(repeated)} is in two groups of "{column}"; keep each value in one')
    if any(None in own for own in members):
        raise TableBayesError(f'a group of "{column}" lists a value that is missing or no {kind}; take that value out')
    return Categories(input_, (*(tuple(sorted(own)) for own in members), *[()] * (len(members) < len(sets))))


def _values(input_: Input, given: list[Any]) -> set[Any]:
    if input_.kind is Kind.TEXT:
        return {None if value is None else text_of(value) for value in given}
    return set(Batch.of(to_series(input_.name, given).to_frame()).coded(input_.name, input_.kind).values)


def _as_in(model: ModelState, data: Labelled, excluded: dict[str, str]) -> tuple[list[InputSpec], dict[str, str]]:
    """The same columns, types and cuts as another model, so that the two can be merged."""
    specs = [
        spec
        if spec.input.terms
        else replace(spec, input=Input.of(name, spec.input.kind, data.source.rules(data.source.find(name))))
        for spec in input_specs_of(model)
        if (name := spec.input.name) not in excluded and not spec.input.transform and not spec.input.is_beside_values
    ]
    planned = {data.source.find(spec.input.name) for spec in specs}
    reasons = {**model.left_out, **excluded}
    others = [name for name in data.inputs if name not in planned]
    return specs, {name: reasons.get(name, "not in the model whose cuts were reused") for name in others}


def input_specs_of(model: ModelState) -> list[InputSpec]:
    """List a model's columns in their first order, with its types and cuts. Derived features are found anew."""
    own = {feature.groups[0].input: feature.groups[0] for feature in model.features if not feature.is_pair}
    inputs = {column.name: Input((column,)) for column in columns_of(model.features)}
    specs, given = [], given_groups(model)
    for input_ in (inputs[name] for name in dict.fromkeys([*model.column_order, *inputs]) if name in inputs):
        texts = [text for text in own if text.terms and text.columns == input_.columns]
        specs += [InputSpec(text, True, is_named=True) for text in texts]
        if texts and input_ not in own:
            continue
        groups = own.get(input_)
        cuts = replace(groups, limit=None) if isinstance(groups, Intervals) else None
        sets = groups if isinstance(groups, Categories) and input_.name in given else None
        specs.append(
            InputSpec(input_, groups is not None and cuts is None, sets if cuts is None else cuts, is_named=True)
        )
    return specs


def given_groups(model: ModelState) -> tuple[str, ...]:
    """List the columns whose groups a person made: in `bins`, or by editing the tables."""
    edited = (feature.groups[0].name for feature in model.shown if feature.smoothing is None and not feature.is_pair)
    return tuple(dict.fromkeys([*model.recipe.given_cuts, *edited]))
