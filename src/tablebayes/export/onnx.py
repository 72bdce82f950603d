"""An ONNX graph in float64: find each value's slot, gather its points, add them up, normalise."""

import json
import math
from collections.abc import Mapping
from datetime import date
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tablebayes.base.atomic import PathLike, replacing
from tablebayes.base.errors import TableBayesError
from tablebayes.base.extras import optional
from tablebayes.base.kinds import Kind
from tablebayes.export.fields import (
    PREDICTION,
    Field,
    free_prefix,
    input_kinds,
    ranges_of,
    refuse_clashes,
    refuse_texts,
    refuse_words,
    words_pattern,
)
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import TIE
from tablebayes.model.formula import Arithmetic
from tablebayes.model.state import ModelState
from tablebayes.scoring.plan import Conditions, Exact, Folded, MissingWords, ScoringPlan

PROBABILITIES = "probabilities"
RESERVED = ("", PREDICTION, PROBABILITIES)  # names that no input can have
ML = "ai.onnx.ml"
MOST_BYTES = 2**31 - 2**24  # of constants: a protocol buffer holds 2 GB
MEANINGS = {
    Kind.NUMBER: "A number. NaN is missing.",
    Kind.DATE: "Days since 1970-01-01. NaN is missing.",
    Kind.TIMESTAMP: "Seconds since 1970-01-01 00:00 UTC. NaN is missing.",
    Kind.BOOLEAN: "1 for true, 0 for false. NaN is missing.",
    Kind.TEXT: "Text. The empty string is missing.",
}


def write_onnx(model: ModelState, path: PathLike) -> None:
    refuse_texts(model, "ONNX")
    onnx = optional("onnx", "onnx", "writing ONNX")
    refuse_words(model.scored, "ONNX")
    needed = input_kinds(model.scored, "ONNX")
    refuse_clashes(needed, [PREDICTION, PROBABILITIES], "ONNX")
    # A runtime refuses a column that is no input. So those of weight 0 are inputs too, with a default.
    idle = input_kinds((feature for feature in model.shown if not feature.weight), "ONNX")
    kinds = needed | {c: kind for c, kind in idle.items() if c not in needed and c not in RESERVED}
    if "" in kinds:
        raise TableBayesError("ONNX cannot take a column without a name; name it and fit again")
    if sum(8 * len(model.classes) * math.prod(g.slots for g in f.groups) for f in model.scored) > MOST_BYTES:
        raise TableBayesError("the model's points would pass ONNX's limit of 2 GB; fit with fewer categories")

    graph = _Graph(onnx, list(kinds))
    for column in list(kinds)[len(needed) :]:
        graph.constant(np.array([""], object) if kinds[column] is Kind.TEXT else [math.nan], column)
    scores, labels = _scores(ScoringPlan(model), graph), _labels(model)
    graph.add("Softmax", scores, axis=1, name=PROBABILITIES)
    graph.add("Gather", labels, _winner(scores, graph), name=PREDICTION)

    describe, types = onnx.helper.make_tensor_value_info, onnx.TensorProto
    inputs = [
        describe(column, types.STRING if kind is Kind.TEXT else types.DOUBLE, ["rows"], MEANINGS[kind])
        for column, kind in kinds.items()
    ]
    outputs = [
        describe(PREDICTION, onnx.helper.np_dtype_to_tensor_dtype(labels.dtype), ["rows"]),
        describe(PROBABILITIES, types.DOUBLE, ["rows", len(labels)], "In the order of the metadata's classes."),
    ]
    # The oldest versions that serve, since runtimes lag behind the onnx package.
    opset, ir = (20, 9) if Kind.TEXT in needed.values() else (17, 8)
    written = onnx.helper.make_model(
        onnx.helper.make_graph(graph.nodes, "naive_bayes", inputs, outputs, graph.constants),
        opset_imports=[onnx.helper.make_opsetid("", opset), onnx.helper.make_opsetid(ML, 2)],
        ir_version=ir,
        producer_name="tablebayes",
    )
    onnx.helper.set_model_props(written, {"classes": json.dumps([*map(class_name, model.classes)])})
    with replacing(path) as draft:
        draft.write_bytes(written.SerializeToString())


class _Graph:
    def __init__(self, onnx: Any, inputs: list[str]) -> None:
        self.onnx = onnx
        self.inputs = inputs
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.prefix = free_prefix(inputs)

    def add(
        self, operator: str, *operands: str | ArrayLike, name: str = "", spare_outputs: int = 0, **attributes: Any
    ) -> str:
        """Add a node and give its output's name. An operand that is no name is a constant."""
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        name = name or f"{self.prefix}{operator}{len(self.nodes)}"
        outputs = [name, *(f"{name}_{number}" for number in range(spare_outputs))]
        self.nodes.append(self.onnx.helper.make_node(operator, names, outputs, **attributes))
        return name

    def constant(self, values: ArrayLike, name: str = "") -> str:
        name = name or f"{self.prefix}{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(values), name))
        return name


def _scores(plan: ScoringPlan, graph: _Graph) -> str:
    rows = graph.add("Shape", graph.inputs[0]) if graph.inputs else [1]
    scores = graph.add("Expand", plan.class_points, graph.add("Concat", rows, [len(plan.classes)], axis=0))
    slots = {matcher: _slot(Field(matcher.groups), graph) for matcher in plan.matchers}
    for _, (first, *others), points in plan.summands:
        slot = slots[first]
        for second in others:
            slot = graph.add("Add", graph.add("Mul", slot, second.slots), slots[second])
        scores = graph.add("Add", scores, graph.add("Gather", points, slot))
    return scores


def _arithmetic(graph: _Graph) -> Arithmetic[str]:
    def missing_if(values: str, number: str) -> str:
        return graph.add("Where", graph.add("Equal", values, number), math.nan, values)

    operators = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "floor": "Floor"}
    operations = {name: partial(graph.add, operator) for name, operator in operators.items()}
    return Arithmetic("ONNX", graph.constant, {**operations, "missing_if": missing_if})


def _slot(field: Field, graph: _Graph) -> str:
    if isinstance(field.first, Conditions):
        return _segment(field.first, graph)
    value = field.input.compute(_arithmetic(graph), lambda column: column.name)
    if not field.is_text:
        return graph.add("Where", graph.add("IsNaN", value), field.missing_slot, _search(value, field, graph))
    # From the last rule to the first. Rules that match a category agree on its slot, and all others are higher.
    slot = graph.add("Expand", field.default_slot, graph.add("Shape", value))
    for rule in reversed(field.rules):
        match rule:
            case Exact(slots):
                slot = graph.add("Min", _looked_up(value, slots, field, graph), slot)
            case Folded(keys):
                found = graph.add("Slice", _looked_up(_folded(value, graph), keys, field, graph), [0], [-1])
                slot = graph.add("Min", found, slot)
            case MissingWords(words):
                is_word = graph.add("RegexFullMatch", value, pattern=words_pattern(words))
                slot = graph.add("Where", is_word, field.missing_slot, slot)
    return slot


def _segment(conditions: Conditions, graph: _Graph) -> str:
    """A last segment fits every row, and so gives the missing slot. ArgMax takes the first that fits."""
    fits = [
        graph.add("Gather", np.c_[allowed, np.ones(len(allowed))].astype(np.float32), _slot(Field(own.groups), graph))
        for own, allowed in zip(conditions.matchers, conditions.allowed, strict=True)
    ]
    return graph.add("ArgMax", graph.add("Min", *fits), axis=1, keepdims=0)


def _looked_up(texts: str, slots: Mapping[Any, int], field: Field, graph: _Graph) -> str:
    table: dict[str, Any] = {"keys_strings": [*slots], "values_int64s": [*slots.values()]}
    return graph.add("LabelEncoder", texts, domain=ML, default_int64=field.unseen_slot, **table)


def _folded(texts: str, graph: _Graph) -> str:
    """Lower-case and trim texts. A row is added, as these operators reshape an input that is empty or all blank."""
    padded = graph.add("Concat", texts, np.array(["x"], object), axis=0)
    lower = graph.add("StringNormalizer", padded, case_change_action="LOWER", locale="C")
    return graph.add("Reshape", graph.add("StringSplit", lower, spare_outputs=1, maxsplit=0), [-1])


def _search(values: str, field: Field, graph: _Graph) -> str:
    """A binary search, so that memory does not grow with rows × cuts."""
    slot_up_to: dict[float, int] = {}
    for low, high, slot in ranges_of(field):
        if low is not None:
            slot_up_to.setdefault(low, field.default_slot)  # the gap between two categories
        slot_up_to[math.inf if high is None else high] = slot
    slot_up_to.setdefault(math.inf, field.default_slot)
    step = 1 << max(1, (len(slot_up_to) - 1).bit_length())
    # Position n holds the nth bound, counting from 1. The search ends on the number of bounds below the value.
    bounds = graph.constant([-math.inf, *slot_up_to, *[math.inf] * (step - len(slot_up_to))])
    below = graph.constant(0)
    while step := step // 2:
        further = graph.add("Add", below, step)
        below = graph.add("Where", graph.add("Less", graph.add("Gather", bounds, further), values), further, below)
    return graph.add("Gather", list(slot_up_to.values()), below)


def _winner(scores: str, graph: _Graph) -> str:
    """Find the winning class. ArgMax takes the first of equals, as a tie requires."""
    best = graph.add("GatherElements", scores, graph.add("ArgMax", scores, axis=1), axis=1)
    return graph.add("ArgMax", graph.add("Min", scores, graph.add("Sub", best, TIE)), axis=1, keepdims=0)


def _labels(model: ModelState) -> np.ndarray[Any, Any]:
    """Return the classes in their own type, or as text where ONNX lacks it."""
    if isinstance(model.classes[0], str | date) or np.array(model.classes).dtype.kind not in "bif":
        return np.array([*map(class_name, model.classes)], object)
    return np.array(model.classes)
