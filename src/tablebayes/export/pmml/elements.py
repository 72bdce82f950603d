"""PMML's elements, and its expressions for the slot of a value."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import unescape

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, Value, text_of, to_number
from tablebayes.export.fields import MISSING_TEXT, field_of, loose_texts_of, ranges_of, texts_of
from tablebayes.model.groups import Groups, Intervals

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


def loosely_spelt(column: str) -> Element:
    lower = apply("lowercase", apply("trimBlanks", field(column)))
    return apply("if", apply("isMissing", field(column)), constant("-"), lower)


def slot_of(groups: Groups, loose_field: str) -> Element:
    """`loose_field` holds a text column `loosely_spelt`. Missing is tested first, as pypmml ignores mapMissingTo."""
    column, kind = field_of(groups)
    if isinstance(groups, Intervals):
        bins = [_bin(*range_) for range_ in ranges_of(groups)]
        slot = element("Discretize", *bins, field=column, dataType="integer") if groups.cuts else constant(0)
    elif kind.is_ordered:
        slots = {to_number(value, groups.kind): slot for value, slot in groups.slot_of.items()}
        slot = _mapped(column, slots, groups.unseen_slot)
    else:
        slot = _mapped(column, texts_of(groups), groups.unseen_slot)
        if loosely := loose_texts_of(groups):
            slot = apply("min", slot, _mapped(loose_field, loosely, groups.unseen_slot))  # unseen is the highest
    if kind is Kind.TEXT and groups.missing:
        is_missing = apply("matches", field(column), constant(MISSING_TEXT))
        slot = apply("min", slot, apply("if", is_missing, constant(groups.missing_slot), constant(groups.unseen_slot)))
    return apply("if", apply("isMissing", field(column)), constant(groups.missing_slot), slot)


def _mapped(name: str, slots: Mapping[Any, int], otherwise: int) -> Element:
    rows = [element("row", element("value", text=key), element("slot", text=slot)) for key, slot in slots.items()]
    table = element("FieldColumnPair", field=name, column="value"), element("InlineTable", *rows)
    return element("MapValues", *table, outputColumn="slot", dataType="integer", defaultValue=otherwise)


def _bin(low: float | None, high: float | None, slot: int) -> Element:
    interval = element("Interval", closure="openClosed", leftMargin=low, rightMargin=high)
    return element("DiscretizeBin", interval, binValue=slot)
