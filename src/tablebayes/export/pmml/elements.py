"""PMML's elements, and its expressions for the slot of a value."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import unescape

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Value, text_of, to_number
from tablebayes.export.fields import SPACE, Field, ranges_of, words_pattern
from tablebayes.model.formula import Arithmetic
from tablebayes.model.inputs import Input
from tablebayes.scoring.plan import Conditions, Cuts, Exact, Folded, Matcher, MissingWords

DATA_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def element(tag: str, /, *children: Element, text: object = None, **attributes: object) -> Element:
    """Attributes that are None are left out."""
    made = Element(tag, {name: _spelt(value) for name, value in attributes.items() if value is not None})
    made.extend(children)
    made.text = None if text is None else _spelt(text)
    return made


def _spelt(value: object) -> str:
    if isinstance(value, float):
        return repr(float(value)).replace("inf", "Infinity")
    if isinstance(value, str) and NOT_XML.search(value):
        raise TableBayesError(
            f"PMML is XML, which cannot hold the control character in {value!r}; remove it and fit again"
        )
    return text_of(value) if isinstance(value, bool) else str(value)


def as_bytes(document: Element) -> bytes:
    """Constants go in CDATA sections. Of plain text, pypmml keeps only the last piece that its parser hands over."""
    indent(document, " ")
    text = tostring(document, "unicode").replace("\r", "&#13;")  # a bare one would be read as a line feed
    text = re.sub(
        "(<Constant [^>]*>)(?!&#13;)([^<]+)", lambda found: f"{found[1]}<![CDATA[{unescape(found[2])}]]>", text
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def field(name: str) -> Element:
    return element("FieldRef", field=name)


def constant(value: Value) -> Element:
    """Text that one CDATA section cannot hold is put together from pieces. See `as_bytes`."""
    pieces = [piece for piece in re.split("(\r|(?<=]])>)", value) if piece] if isinstance(value, str) else []
    if len(pieces) > 1:
        return apply("concat", *map(constant, pieces))
    return element("Constant", text=value, dataType=DATA_TYPES[type(value)])


def apply(function: str, *arguments: Element) -> Element:
    return element("Apply", *arguments, function=function)


ARITHMETIC = Arithmetic(
    "PMML",
    number=constant,
    operations={
        "add": partial(apply, "+"),
        "subtract": partial(apply, "-"),
        "multiply": partial(apply, "*"),
        "divide": partial(apply, "/"),
        "floor": partial(apply, "floor"),
        "missing_if": lambda value, _: value,  # `_is_missing` tests it, as JPMML's functions take no missing value
    },
)


def slot_of(matcher: Field, name: str) -> tuple[Element, list[Element]]:
    """Return an expression for the slot, and the derived fields that it reads, whose names start with `name`."""
    source, derived = matcher.input.name, []

    def derive(ending: str, expression: Element, optype: str, type_: str) -> str:
        derived.append(element("DerivedField", expression, name=name + ending, optype=optype, dataType=type_))
        return name + ending

    is_missing = _is_missing(matcher.input)  # tested here, as pypmml ignores mapMissingTo
    if matcher.input.transform:
        value = matcher.input.compute(ARITHMETIC, lambda column: field(column.name))
        source = derive("_value", apply("if", is_missing, constant(0.0), value), "continuous", "double")
    kind, missing, slot = matcher.input.kind, constant(matcher.missing_slot), constant(matcher.default_slot)
    # From the last rule to the first. Rules that match a category agree on its slot, and all others are higher.
    for rule in reversed(matcher.rules):
        match rule:
            case Cuts(cuts):
                bins = [_bin(*range_) for range_ in ranges_of(matcher)]
                if len(cuts) > len(bins):  # past the limit; pypmml ignores defaultValue
                    bins.append(_bin(cuts[-1], None, matcher.unseen_slot))
                slot = element("Discretize", *bins, field=source, dataType="integer") if cuts else constant(0)
            case Exact(slots):
                keys = {to_number(key, kind) if kind.is_ordered else key: own for key, own in slots.items()}
                slot = apply("min", _mapped(source, keys, matcher.unseen_slot), slot)
            case Folded(texts):
                trimmed = apply("replace", field(source), constant(f"^{SPACE}+|{SPACE}+$"), constant(" "))
                lower = apply("if", is_missing, constant("-"), apply("lowercase", apply("trimBlanks", trimmed)))
                folded = derive("_folded", lower, "categorical", "string")
                slot = apply("min", _mapped(folded, texts, matcher.unseen_slot), slot)
            case MissingWords(words):
                slot = apply("if", apply("matches", field(source), constant(words_pattern(words))), missing, slot)
    return apply("if", is_missing, missing, slot), derived


def segment_of(conditions: Conditions, names: Mapping[Matcher, str]) -> Element:
    """Return an expression for the slot, given the fields that hold the slots of the segments' inputs."""
    slot = constant(conditions.missing_slot)
    for at, tests in reversed(conditions.tests.items()):
        holds = [apply("isIn", field(names[matcher]), *map(constant, slots)) for matcher, slots in tests]
        slot = apply("if", apply("and", *holds) if holds[1:] else holds[0], constant(at), slot)
    return slot


def _is_missing(input_: Input) -> Element:
    tests = []
    for column in input_.columns:
        test = apply("isMissing", field(column.name))
        if column.missing_numbers:
            is_named = apply("isIn", field(column.name), *map(constant, column.missing_numbers))
            test = apply("if", test, constant(True), is_named)
        tests.append(test)
    return apply("or", *tests) if tests[1:] else tests[0]


def _mapped(name: str, slots: Mapping[Any, int], otherwise: int) -> Element:
    rows = [element("row", element("value", text=key), element("slot", text=slot)) for key, slot in slots.items()]
    table = element("FieldColumnPair", field=name, column="value"), element("InlineTable", *rows)
    return element("MapValues", *table, outputColumn="slot", dataType="integer", defaultValue=otherwise)


def _bin(low: float | None, high: float | None, slot: int) -> Element:
    interval = element("Interval", closure="openClosed", leftMargin=low, rightMargin=high)
    return element("DiscretizeBin", interval, binValue=slot)
