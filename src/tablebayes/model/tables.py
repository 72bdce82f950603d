"""The two tables, as Polars frames."""

import json
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats
from tablebayes.base.kinds import text_of
from tablebayes.model.classes import class_name
from tablebayes.model.feature import Feature, inputs_of
from tablebayes.model.groups import Groups, without_collisions
from tablebayes.model.state import ModelState

DEFINITION = pl.Schema(
    {
        "column": pl.String(),
        "type": pl.String(),
        "low": pl.Float64(),
        "high": pl.Float64(),
        "values": pl.List(pl.String),
        "missing": pl.Boolean(),
        "input": pl.String(),
    }
)
SECOND_DEFINITION = pl.Schema({f"{name}_2": dtype for name, dtype in DEFINITION.items()})


def class_table(model: ModelState) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "class": model.classes,
            "count": _counts(model.class_counts, len(model.classes)),
            "probability": model.class_probability,
            "adjustment": model.adjustment,
            "points": model.class_points,
        }
    )


def long_table(model: ModelState, features: Sequence[Feature]) -> pl.DataFrame:
    """A row per feature, class and group, in that order."""
    classes = len(model.classes)
    sizes = np.array([feature.share.size for feature in features], np.int64)
    starts = np.cumsum(sizes) - sizes
    # Groups are described once, then repeated for each class.
    group = _join([np.tile(np.arange(n), classes) + at for n, at in zip(sizes, starts, strict=True)])
    class_ = _join([np.repeat(np.arange(classes), n) for n in sizes])
    described = {series.name: series.gather(group.astype(np.uint32)) for series in _describe(features)}

    def by_class(arrays: list[Floats]) -> Floats:
        return _join([np.moveaxis(array, -1, 0).ravel() for array in arrays])

    counted = all(feature.counts is not None for feature in features)
    counts = by_class([f.counts for f in features if f.counts is not None]) if counted else None
    return pl.DataFrame(
        {
            "feature": described.pop("feature"),
            "class": pl.Series(model.classes).gather(class_.astype(np.uint32)),
            "group": described.pop("group"),
            "count": _counts(counts, len(group)),
            "probability": by_class([feature.probability for feature in features]),
            "share": described.pop("share"),
            "weight": described.pop("weight"),
            "points": by_class([feature.points for feature in features]),
            **described,
        }
    )


def wide_table(model: ModelState, feature: Feature) -> pl.DataFrame:
    """A row per group: P(group | class) for each class, and then P(group)."""
    *names, group, share = without_collisions([*map(class_name, model.classes), "group", "share"])
    probabilities = feature.probability.reshape(-1, len(model.classes)).T
    columns = dict(zip(names, probabilities, strict=True))
    return pl.DataFrame({group: feature.labels, **columns, share: feature.share.ravel()})


def _describe(features: Sequence[Feature]) -> list[pl.Series]:
    """All that the long table says of each group, whatever the class."""
    schema = {"feature": pl.String(), "group": pl.String(), "share": pl.Float64(), "weight": pl.Float64()}
    schema |= {**DEFINITION, **SECOND_DEFINITION}
    rows = []
    for feature in features:
        sides = [_definitions(groups) for groups in feature.groups]
        if not feature.is_pair:
            sides.append([(None,) * len(SECOND_DEFINITION)])
        described = zip(feature.labels, feature.share.ravel().tolist(), product(*sides), strict=True)
        rows += [(feature.name, label, share, feature.weight, *a, *b) for label, share, (a, b) in described]
    columns = [pl.Series(name, [row[at] for row in rows], dtype) for at, (name, dtype) in enumerate(schema.items())]
    are_plain = all(input_.is_plain for input_ in inputs_of(features))
    return [column for column in columns if not (are_plain and column.name.startswith("input"))]


def _definitions(groups: Groups) -> list[tuple[Any, ...]]:
    """An input that is more than a column's name and type is written out, so that the tables hold the whole model."""
    input_ = None if groups.input.is_plain else json.dumps(groups.input.to_document(), ensure_ascii=False)
    return [
        (groups.name, groups.kind.value, low, high, values and list(map(text_of, values)), missing, input_)
        for _, low, high, values, missing in groups.definitions
    ]


def _counts(counts: Floats | None, height: int) -> pl.Series:
    if counts is None:
        return pl.Series([None] * height, dtype=pl.Int64)
    is_whole = np.all((counts == np.floor(counts)) & (counts < 2**53))
    return pl.Series(counts.astype(np.int64) if is_whole else counts)


def _join(arrays: list[Any]) -> NDArray[Any]:
    return np.concatenate(arrays) if arrays else np.empty(0)
