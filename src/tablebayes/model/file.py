"""The model file: versioned JSON that holds groups, counts and weights, and no rows."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.atomic import PathLike, replacing
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, from_number, from_text, text_of
from tablebayes.model.conditions import Condition
from tablebayes.model.conventions import LARGEST_FACTOR
from tablebayes.model.feature import Feature, inputs_of
from tablebayes.model.groups import Categories, Groups, Intervals, Segments, Terms
from tablebayes.model.inputs import Input, rules_from_document, rules_to_document
from tablebayes.model.migrations import MIGRATIONS
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import Method, ModelState, PriorRule, Recipe, WeightSums
from tablebayes.model.terms import TermRule

FORMAT = "tablebayes"
VERSION = 2
LARGEST_NUMBER = 1e150  # of a count or an amount of smoothing, so that the product of two is finite


def save(model: ModelState, path: PathLike) -> None:
    with replacing(path) as draft:
        draft.write_bytes(to_json(model).encode())


def load(path: PathLike) -> ModelState:
    return from_json(content_of(path), path)


def content_of(path: PathLike) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise TableBayesError(f'cannot read the model "{path}": {cause}; check the path') from error


def from_json(content: bytes | str, path: PathLike) -> ModelState:
    """`path` is for messages."""
    try:
        return _model(_document(content, path))
    except TableBayesError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise TableBayesError(
            f'"{path}" is damaged or not a model file ({cause}); give a file that `fit` wrote, or fit again'
        ) from error


def to_json(model: ModelState) -> str:
    """Write a line per entry, input and feature, so that two models can be compared with diff."""
    as_text = model.class_kind in (Kind.DATE, Kind.TIMESTAMP)
    head = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method,
        "target": model.target,
        "class_type": model.class_kind,
        "classes": [text_of(label) if as_text else label for label in model.classes],
        "class_counts": _lists(model.class_counts),
        "priors": model.priors if isinstance(model.priors, str) else _lists(model.priors),
        "adjustment": _lists(model.adjustment),
        "target_rules": rules_to_document(model.target_rules),
        "column_order": model.column_order,
        "left_out": dict(model.left_out),
        "weight_sums": asdict(model.weight_sums),
        "observation": _lists(model.observation),
        "fitted_rows": model.fitted_rows,
        "recipe": asdict(model.recipe) | {"time": model.recipe.time and Input((model.recipe.time,)).to_document()},
    }
    dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    entries = "".join(f" {dump(key)}: {dump(value)},\n" for key, value in head.items())
    inputs = ",\n".join(f"  {dump(input_.to_document())}" for input_ in inputs_of(model.features))
    features = ",\n".join(f"  {dump(_feature_entry(feature))}" for feature in model.features)
    return f'{{\n{entries} "inputs": [\n{inputs}\n ],\n "features": [\n{features}\n ]\n}}\n'


def _feature_entry(feature: Feature) -> dict[str, Any]:
    entry = {
        "name": feature.name,
        "weight": feature.weight,
        "groups": [_groups_entry(groups) for groups in feature.groups],
        "counts": _lists(feature.counts),
    }
    if feature.no_evidence is not None:
        entry["no_evidence"] = _lists(feature.no_evidence)
    if feature.term_weights is not None:
        entry["term_weights"] = _lists(feature.term_weights)
    if feature.expected is not None:
        entry["expected"] = _lists(feature.expected)
    if feature.smoothing is None:
        return entry | {"probability": _lists(feature.probability), "share": _lists(feature.share)}
    return entry | {"smoothing": feature.smoothing.to_document()}


def _groups_entry(groups: Groups) -> dict[str, Any]:
    entry: dict[str, Any] = {"input": groups.name, "missing": groups.missing}
    if isinstance(groups, Segments):
        return entry | {"rules": [[condition.to_document() for condition in rule] for rule in groups.rules]}
    if isinstance(groups, Terms):
        return entry | {"open": groups.is_open, "terms": groups.terms}
    if isinstance(groups, Intervals):
        optional = {"limit": groups.limit, "names": groups.names or None, "whole": groups.whole}
        return entry | {"cuts": groups.cuts, "span": groups.span} | {k: v for k, v in optional.items() if v is not None}
    return entry | {"values": [[text_of(value) for value in values] for values in groups.members]}


def _lists(array: Floats | None) -> Any:
    if array is None:
        return None
    is_whole = np.all((array == np.floor(array)) & (np.abs(array) < 2**53))
    return (array.astype(np.int64) if is_whole else array).tolist()


def _document(content: bytes | str, path: PathLike) -> dict[str, Any]:
    text = content if isinstance(content, str) else content.decode(json.detect_encoding(content))
    document: dict[str, Any] = json.loads(text)
    _require(isinstance(document, dict) and document.get("format") == FORMAT, "it names another format")
    if "\\ud" in text.lower():  # half of a surrogate pair is no character, and no output could hold it
        json.dumps(document, ensure_ascii=False).encode()
    while document["version"] in MIGRATIONS:
        document = MIGRATIONS[document["version"]](document)
    if document["version"] != VERSION:
        raise TableBayesError(
            f'"{path}" has model format version {document["version"]}, and this tablebayes reads up to '
            f"version {VERSION}; upgrade tablebayes"
        )
    return document


def _model(document: dict[str, Any]) -> ModelState:
    kind = Kind(document["class_type"])
    classes = tuple(from_text(c, kind) if isinstance(c, str) else c for c in document["classes"])
    _require(bool(classes) and list(classes) == sorted(set(classes)), "the classes are not in order")
    _require(document["method"] in get_args(Method), "its method is unknown")
    shape = (len(classes),)
    counts, priors = _optional(document["class_counts"], shape), document["priors"]
    priors = priors if priors in get_args(PriorRule) else _optional(priors, shape)
    shares = priors if isinstance(priors, np.ndarray) else counts
    _require(shares is not None and shares.sum() > 0, "the classes have no probabilities")
    sums = WeightSums(**document["weight_sums"])
    _require(sums.row_weight > 0, "the sample weights do not add up")
    observation = _optional(document["observation"], shape)
    _require(observation is None or bool(observation.all()), "an observation has no weight")
    row_weight = sums.row_weight if observation is None else observation
    inputs = {input_.name: input_ for input_ in map(Input.from_document, document["inputs"])}
    features = tuple(_feature(entry, inputs, len(classes), row_weight) for entry in document["features"])
    _require(len({feature.name for feature in features}) == len(features), "a feature is listed twice")
    return ModelState(
        method=document["method"],
        target=None if document["target"] is None else str(document["target"]),
        classes=classes,
        class_counts=counts,
        priors=priors,
        adjustment=_points(document["adjustment"], len(classes)),
        features=features,
        column_order=tuple(map(str, document["column_order"])),
        left_out={column: str(reason) for column, reason in document["left_out"].items()},
        weight_sums=sums,
        observation=observation,
        fitted_rows=float(document["fitted_rows"]) if document["fitted_rows"] else None,
        recipe=_recipe(document["recipe"]),
        target_rules=rules_from_document(document["target_rules"]),
    )


def _recipe(entry: dict[str, Any]) -> Recipe:
    return Recipe(
        weight=None if entry["weight"] is None else str(entry["weight"]),
        smoothing=None if entry["smoothing"] is None else float(_array(entry["smoothing"], ())),
        pairs=None if entry["pairs"] is None else tuple((str(a), str(b)) for a, b in entry["pairs"]),
        given_cuts=tuple(map(str, entry["given_cuts"])),
        equal_groups={column: int(groups) for column, groups in entry["equal_groups"].items()},
        entity=entry["entity"] and str(entry["entity"]),
        time=Input.from_document(entry["time"]).columns[0] if entry["time"] else None,
        not_derived=tuple(map(str, entry["not_derived"])),
        finds_text=bool(entry.get("finds_text", True)),
        is_overruled=bool(entry["is_overruled"]),
        positive=None if entry.get("positive") is None else str(entry["positive"]),
        monotone="auto" if entry.get("monotone") == "auto" else dict(entry.get("monotone", {})),
        special={column: tuple(map(float, codes)) for column, codes in entry.get("special", {}).items()},
    )


def _feature(entry: dict[str, Any], inputs: Mapping[str, Input], classes: int, row_weight: Floats | float) -> Feature:
    name, weight = str(entry["name"]), float(_array(entry["weight"], (), most=LARGEST_FACTOR))
    groups = tuple(_groups(each, inputs) for each in entry["groups"])
    _require(len(groups) in (1, 2), f'"{name}" has neither one column nor two')
    shape = (*map(len, groups), classes)
    _require(len(groups) == 1 or not any(isinstance(side, Terms | Segments) for side in groups), f'"{name}" is no pair')
    extras = {"no_evidence": _points(entry["no_evidence"], classes) if "no_evidence" in entry else None}
    if groups[0].input.terms and "term_weights" in entry:
        extras["term_weights"] = _array(entry["term_weights"], shape[:1], most=LARGEST_FACTOR)
    if isinstance(groups[0], Segments):
        extras["expected"] = _array(entry["expected"], shape, most=1)
    if "smoothing" in entry:
        smoothing = Smoothing.from_document(entry["smoothing"])
        _require(not smoothing.monotone or shape[1:] == (2,), f'"{name}" cannot be monotone')
        counts = _array(entry["counts"], shape)
        return Feature.counted(name, groups, counts, smoothing, weight, row_weight, **extras)
    probability, share = _array(entry["probability"], shape), _array(entry["share"], shape[:-1])
    return Feature(name, groups, probability, share, weight, _optional(entry["counts"], shape), None, **extras)


def _groups(entry: dict[str, Any], inputs: Mapping[str, Input]) -> Groups:
    if "rules" in entry:
        return Segments.of(str(entry["input"]), [[*map(Condition.from_document, rule)] for rule in entry["rules"]])
    input_ = inputs[entry["input"]]
    column, kind, missing = input_.name, input_.kind, bool(entry["missing"])
    if input_.terms:
        terms = tuple(map(str, entry["terms"]))
        _require(len(set(terms)) == len(terms), f'"{column}" repeats a term')
        return Terms(input_, terms, is_open=bool(entry["open"]) and input_.terms is TermRule.WORDS)
    if "cuts" in entry:
        cuts = tuple(_array(entry["cuts"], (len(entry["cuts"]),), -math.inf, math.inf).tolist())
        _require(kind.is_ordered and all(a < b for a, b in pairwise(cuts)), f'the cuts of "{column}" are amiss')
        span, whole = (ends and (float(ends[0]), float(ends[1])) for ends in (entry["span"], entry.get("whole")))
        names = tuple(map(str, entry.get("names", ())))
        _require(len(names) in (0, len(cuts) + 1), f'the names of the groups of "{column}" are amiss')
        limit = float(_array(entry["limit"], (), max(cuts, default=-math.inf), math.inf)) if "limit" in entry else None
        for end in cuts if limit is None else (*cuts, limit):
            from_number(end, kind)  # refuses a date outside the calendar
        return Intervals(input_, cuts, span, names, missing=missing, limit=limit, whole=whole)
    members = tuple(tuple(from_text(text, kind) for text in texts) for texts in entry["values"])
    groups = Categories(input_, members, missing=missing)
    _require(all(members[:-1]) and len(groups.slot_of) == sum(map(len, members)), f'"{column}" repeats a value')
    return groups


def _array(lists: Any, shape: tuple[int, ...], least: float = 0.0, most: float = LARGEST_NUMBER) -> Floats:
    array = np.array(lists, np.float64)
    _require(array.shape == shape or array.size == math.prod(shape) == 0, "a table has the wrong size")
    _require(bool(np.all(np.isfinite(array) & (array >= least) & (array <= most))), "a number is out of range")
    return array.reshape(shape)


def _optional(lists: Any, shape: tuple[int, ...]) -> Floats | None:
    return None if lists is None else _array(lists, shape)


def _points(numbers: Any, classes: int) -> Floats:
    return _array(numbers, (classes,), -LARGEST_FACTOR, LARGEST_FACTOR)


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
