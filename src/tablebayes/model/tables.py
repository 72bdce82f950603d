"""The two tables, as Polars frames."""

import json
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats
from tablebayes.base.kinds import text_of
from tablebayes.model.classes import class_name
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Groups, Segments, without_collisions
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
    """A row per feature, class and group, in that order. A "(no evidence)" line has only points and a weight."""
    classes = len(model.classes)
    sizes = np.array([len(feature.lines) for feature in features], np.int64)
    starts = np.cumsum(sizes) - sizes
    # Groups are described once, then repeated for each class.
    group = _join([np.tile(np.arange(n), classes) + at for n, at in zip(sizes, starts, strict=True)])
    class_ = _join([np.repeat(np.arange(classes), n) for n in sizes])
    described = {series.name: series.gather(group.astype(np.uint32)) for series in _describe(features)}

    def by_class(tables: Iterable[Floats]) -> Floats:
        return _join([table.T.ravel() for table in tables])

    counted = all(feature.counts is not None for feature in features)
    counts = by_class(_by_line(f, f.counts) for f in features if f.counts is not None) if counted else None
    if any(feature.segments for feature in features):
        expected = (_by_line(f, f.probability * np.nan if f.expected is None else f.expected) for f in features)
        described["expected"] = pl.Series(by_class(expected), nan_to_null=True)
    return pl.DataFrame(
        {
            "feature": described.pop("feature"),
            "class": pl.Series(model.classes).gather(class_.astype(np.uint32)),
            "group": described.pop("group"),
            "count": _counts(counts, len(group)),
            "probability": by_class(_by_line(f, f.probability) for f in features),
            "share": described.pop("share"),
            "weight": described.pop("weight"),
            "points": by_class(_by_line(f, f.points, f.no_evidence_points) for f in features),
            **described,
        },
        nan_to_null=True,
    )


def wide_table(model: ModelState, feature: Feature) -> pl.DataFrame:
    """A row per group: P(group | class) for each class, and then P(group)."""
    *names, group, share = without_collisions([*map(class_name, model.classes), "group", "share"])
    columns = dict(zip(names, _by_line(feature, feature.probability).T, strict=True))
    shares = _by_line(feature, feature.share[..., None])[:, 0]
    return pl.DataFrame({group: feature.lines, **columns, share: shares}, nan_to_null=True)


def _by_line(feature: Feature, by_group: Floats, no_evidence: Floats | None = None) -> Floats:
    """Lay out an array by group and class as lines × classes. By default a "(no evidence)" line holds NaN."""
    table = np.empty((len(feature.lines), by_group.shape[-1]))
    table[: feature.share.size] = by_group.reshape(-1, by_group.shape[-1])
    table[feature.share.size :] = np.nan if no_evidence is None else no_evidence
    return table


def _describe(features: Sequence[Feature]) -> list[pl.Series]:
    """Return the long table's columns that do not depend on the class, with a row per line."""
    schema = {"feature": pl.String(), "group": pl.String(), "share": pl.Float64(), "weight": pl.Float64()}
    schema |= {**DEFINITION, **SECOND_DEFINITION}
    undefined = (None,) * len(DEFINITION)
    rows = []
    for feature in features:
        sides = [_definitions(groups) for groups in feature.groups]
        if not feature.is_pair:
            sides.append([undefined])
        groups = [*zip(feature.share.ravel().tolist(), product(*sides), strict=True), (None, (undefined, undefined))]
        described = zip(feature.lines, [*feature.weights.ravel().tolist(), feature.weight], groups, strict=False)
        rows += [(feature.name, label, share, weight, *a, *b) for label, weight, (share, (a, b)) in described]
    columns = [pl.Series(name, [row[at] for row in rows], dtype) for at, (name, dtype) in enumerate(schema.items())]
    are_plain = all(groups.input.is_plain for feature in features for groups in feature.groups)
    return [column for column in columns if not (are_plain and column.name.startswith("input"))]


def _definitions(groups: Groups) -> list[tuple[Any, ...]]:
    """An input that is more than a column's name and type is written out, so that the tables hold the whole model."""
    if isinstance(groups, Segments):
        rules = (json.dumps([each.to_document() for each in rule], ensure_ascii=False) for rule in groups.rules)
        return [(groups.name, None, None, None, None, False, rule) for rule in rules]
    input_ = None if groups.input.is_plain else json.dumps(groups.input.to_document(), ensure_ascii=False)
    return [
        (
            groups.name,
            groups.kind.value,
            low,
            high,
            None if values is None else [*map(text_of, values)],
            missing,
            input_,
        )
        for _, low, high, values, missing in groups.definitions
    ]


def _counts(counts: Floats | None, height: int) -> pl.Series:
    if counts is None:
        return pl.Series([None] * height, dtype=pl.Int64)
    series = pl.Series(counts, nan_to_null=True)
    return series if np.any((counts % 1 > 0) | (counts >= 2**53)) else series.cast(pl.Int64)


def _join(arrays: list[Any]) -> NDArray[Any]:
    return np.concatenate(arrays) if arrays else np.empty(0)
