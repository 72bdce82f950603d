"""A PMML 4.4 NaiveBayesModel."""

import math
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.atomic import PathLike, replacing
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, Value
from tablebayes.export.fields import (
    Field,
    free_prefix,
    input_kinds,
    output_names,
    refuse_clashes,
    refuse_texts,
    refuse_words,
)
from tablebayes.export.pmml.counts import counts_for, split_class_points
from tablebayes.export.pmml.elements import (
    DATA_TYPES,
    apply,
    as_bytes,
    constant,
    element,
    field,
    segment_of,
    slot_of,
)
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import TIE
from tablebayes.model.groups import without_collisions
from tablebayes.model.state import ModelState
from tablebayes.scoring.plan import Conditions, ScoringPlan

NAMESPACE = "http://www.dmg.org/PMML-4_4"
MOST_POINTS = 2_000_000  # some 150 MB of XML, which an evaluator holds in memory many times over
# Dates are numbers too: pypmml reads no dates, and PMML's functions drop fractions of a second.
INPUT_TYPES = {Kind.TEXT: "string", Kind.BOOLEAN: "boolean"}
UNITS = {Kind.DATE: "days since 1970-01-01", Kind.TIMESTAMP: "seconds since 1970-01-01 00:00 UTC"}


def write_pmml(model: ModelState, path: PathLike) -> None:
    if (size := sum(feature.points.size for feature in model.scored)) > MOST_POINTS:
        raise TableBayesError(f"the model has {size:,} points, and PMML takes {MOST_POINTS:,}; export it as ONNX")
    text = as_bytes(_document(model))
    with replacing(path) as draft:
        draft.write_bytes(text)


def _document(model: ModelState) -> Element:
    refuse_words(model.scored, "PMML")
    refuse_texts(model, "PMML")
    kinds, outputs = input_kinds(model.scored, "PMML"), output_names(model)
    refuse_clashes(kinds, outputs, "PMML")
    target = without_collisions([*kinds, *outputs, model.target or "class"])[-1]
    prefix = free_prefix([*kinds, target])
    labels = _labels(model.classes)
    type_ = DATA_TYPES[type(labels[0])]
    values = [element("Value", value=label) for label in labels]

    plan = ScoringPlan(model)
    class_points, rests = split_class_points(plan.class_points)
    derived, cells = _cells(plan, prefix)
    tables = [summand.points for summand in plan.summands]
    tables += rests
    tables = tables or [np.zeros((1, len(labels)))]  # the schema wants at least one input
    cells += [constant(0) for _ in tables[len(cells) :]]
    counts = counts_for(class_points, tables)
    inputs = []
    for number, (cell, parts) in enumerate(zip(cells, counts.inputs, strict=True), 1):
        for part, table in enumerate(parts, 1):
            name = f"{prefix}feature_{number}" + (f"_{part}" if part > 1 else "")
            derived.append(_derived(name, cell, len(table)))
            rows = [element("PairCounts", _by_class(labels, row), value=slot) for slot, row in enumerate(table)]
            inputs.append(element("BayesInput", *rows, fieldName=name))

    fields = [*_data_fields(kinds), element("DataField", *values, name=target, optype="categorical", dataType=type_)]
    mining = [element("MiningField", name=column, invalidValueTreatment="asMissing") for column in kinds]
    bayes = element(
        "NaiveBayesModel",
        element("MiningSchema", *mining, element("MiningField", name=target, usageType="target")),
        element("Output", *_outputs(outputs, type_, labels, f"{prefix}least_to_win")),
        element("LocalTransformations", *derived),
        element("BayesInputs", *inputs),
        element("BayesOutput", _by_class(labels, counts.classes), fieldName=target),
        functionName="classification",
        algorithmName=model.method,
        threshold=counts.threshold,
    )
    header = element("Header", element("Application", name="tablebayes"))
    return element("PMML", header, element("DataDictionary", *fields), bayes, xmlns=NAMESPACE, version="4.4")


def _labels(classes: Sequence[Value]) -> Sequence[Value]:
    """The classes in their own type, or else as text. Evaluators may keep an integer in 32 bits."""
    fit = all(isinstance(label, float) or (isinstance(label, int) and abs(label) < 2**31) for label in classes)
    return classes if fit else [*map(class_name, classes)]


def _data_fields(kinds: Mapping[str, Kind]) -> Iterator[Element]:
    for column, kind in kinds.items():
        yield element(
            "DataField",
            name=column,
            displayName=f"{column}, in {UNITS[kind]}" if kind in UNITS else None,
            optype="continuous" if kind.is_ordered else "categorical",
            dataType=INPUT_TYPES.get(kind, "double"),
        )


def _cells(plan: ScoringPlan, prefix: str) -> tuple[list[Element], list[Element]]:
    """Return the derived fields that find each matcher's slot, and an expression for each term's slot."""
    names = {m: f"{prefix}slot_{n}" for n, m in enumerate(dict.fromkeys([*plan.readers, *plan.matchers]), 1)}
    derived, cells = [], []
    for matcher, name in names.items():
        if isinstance(matcher.first, Conditions):
            slot = segment_of(matcher.first, names)
        else:
            slot, working = slot_of(Field(matcher.groups), name)
            derived += working
        derived.append(_derived(name, slot, matcher.slots))
    for _, (first, *others), _ in plan.summands:
        cell = field(names[first])
        for second in others:
            cell = apply("+", apply("*", cell, constant(second.slots)), field(names[second]))
        cells.append(cell)
    return derived, cells


def _derived(name: str, slot: Element, slots: int) -> Element:
    values = (element("Value", value=value) for value in range(slots))  # pypmml needs the list
    return element("DerivedField", slot, *values, name=name, optype="categorical", dataType="integer")


def _by_class(labels: Sequence[Value], counts: Floats) -> Element:
    pairs = zip(labels, counts.tolist(), strict=True)
    return element("TargetValueCounts", *(element("TargetValueCount", value=label, count=n) for label, n in pairs))


def _outputs(names: Sequence[str], type_: str, labels: Sequence[Value], least: str) -> Iterator[Element]:
    """The prediction is worked out from the probabilities, since PMML leaves ties to the evaluator."""
    number = {"optype": "continuous", "dataType": "double"}
    for name, label in zip(names[1:], labels, strict=True):
        yield element("OutputField", name=name, feature="probability", value=label, **number)
    tie = apply("*", _largest(names[1:]), constant(math.exp(-TIE)))
    yield element("OutputField", tie, name=least, feature="transformedValue", isFinalResult=False, **number)

    def first_winner(names: Sequence[str], labels: Sequence[Value]) -> Element:
        if not (half := len(labels) // 2):
            return constant(labels[0])
        wins = apply("greaterOrEqual", _largest(names[:half]), field(least))
        return apply("if", wins, first_winner(names[:half], labels[:half]), first_winner(names[half:], labels[half:]))

    winner = first_winner(names[1:], labels)
    yield element(
        "OutputField", winner, name=names[0], optype="categorical", dataType=type_, feature="transformedValue"
    )


def _largest(names: Sequence[str]) -> Element:
    return apply("max", *map(field, names)) if len(names) > 1 else field(names[0])
