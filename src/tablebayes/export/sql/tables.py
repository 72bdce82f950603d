"""The model as tables in the database: the class table, the long feature table, and the way from values to groups."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from hashlib import sha256
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl

from tablebayes.base.kinds import Kind, Value, kind_of
from tablebayes.export.fields import LARGEST_EXACT, Field, ranges_of
from tablebayes.export.sql.dialect import Dialect
from tablebayes.export.sql.text import Lines, around, block, filled, listed, runs
from tablebayes.model import tables
from tablebayes.model.groups import Segments, Terms
from tablebayes.model.state import ModelState
from tablebayes.scoring.plan import USUAL_WORDS, Exact, Folded

ROWS_IN_AN_INSERT = 500
MISSING, IN_RANGE = "", "range"  # keys of the groups table that are no category's
FOLDED = ", loosely spelt"  # ends the field of a text in lower case and without padding
OTHERS = ", any value"  # ends the field that every category matches, unless it is missing
ANY_ROW = "(no evidence)"  # the field that every row matches
MEASURES = ("count", "probability", "share", "weight", "points")
CLASS_TYPES = {str: "TEXT", bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE"}


class LookupTable(NamedTuple):
    types: Mapping[str, str]
    constraints: Sequence[Lines]
    rows: Sequence[Sequence[Any]]


def loading_script(model: ModelState, name: str, dialect: Dialect) -> Lines:
    """Write the script that loads the tables. Its constraints stop a reload that an older query would misread."""
    spell = lru_cache(typed=True)(partial(_cell, dialect))  # names recur from row to row, and are slow to quote
    lines = ["BEGIN;"]
    contents = _classes(model, dialect), _features(model), _groups(model, dialect)
    for own, table in zip(table_names(name, dialect), contents, strict=True):
        columns = [[f"{dialect.identifier(column)} {dialect.type(type_)}"] for column, type_ in table.types.items()]
        lines += [
            "",
            *block(f"CREATE TABLE IF NOT EXISTS {own} (", listed([*columns, *table.constraints]), ");"),
        ]
        names = [*map(dialect.identifier, table.types)]
        lines.append("-- Naming each column makes this fail on an unrelated table that has the same name")
        lines.append(f"DELETE FROM {own} WHERE EXISTS (SELECT t.{', t.'.join(names)} FROM {own} AS t);")
        for rows in runs(table.rows, ROWS_IN_AN_INSERT):
            values = [[f"  ({', '.join(map(spell, table.types, row))})"] for row in rows]
            lines += [f"{dialect.insert} INTO {own} ({', '.join(names)}) VALUES", *around("", listed(values), ";")]
        lines.append(f"ANALYZE {own};")
    return [*lines, "", "COMMIT;"]


def table_names(name: str, dialect: Dialect) -> list[str]:
    return [dialect.table(name, ending) for ending in ("_classes", "_features", "_groups")]


def field_name(field: Field) -> str:
    """Say all that the query must know to read an input, so that a reload that needs another reading is stopped."""
    input_ = field.input
    if isinstance(field.groups, Segments):  # the query holds their rules
        text = json.dumps([[condition.to_document() for condition in rule] for rule in field.groups.rules])
        return f"{input_.name}: rules {sha256(text.encode()).hexdigest()[:12]}"
    name = f"{input_.name}: {input_.kind}{' category' * (isinstance(field.first, Exact) and input_.kind.is_ordered)}"
    for rules in (column.rules for column in input_.columns):
        name = ", ".join(filter(None, [name, rules.notation, *(rules.words or ())]))
    missing = [word for column in input_.columns for word in column.rules.missing_words]
    return f"{name}, missing if {' or '.join(missing)}" if missing else name


def fields_of(model: ModelState) -> dict[str, Field]:
    """Return the fields that the query reads, by name. A refresh may give weight to a feature that has none."""
    fields = (Field(groups) for feature in model.shown if not feature.terms for groups in feature.groups)
    return {field_name(field): field for field in fields}


def term_field(terms: Terms) -> str:
    return f"{terms.name}: {terms.rule}"


def whole_key(number: str) -> str:
    """Write the SQL for a number's key among categories, which is NULL unless it is whole."""
    is_whole = f"ABS({number}) < {LARGEST_EXACT} AND {number} = FLOOR({number})"
    return f"CASE WHEN {is_whole} THEN CAST(CAST({number} AS BIGINT) AS TEXT) END"


def _keys(field: Field) -> Iterator[tuple[str, str, float | None, float | None, int]]:
    """Yield each way into a group: a field's name, a key, a range of numbers, and the slot."""
    name = field_name(field)
    if field.is_text:
        for rule in field.rules:
            if isinstance(rule, Exact | Folded):
                own = name + FOLDED * isinstance(rule, Folded)
                yield from ((own, str(text), None, None, slot) for text, slot in rule.slots.items())
        words = [word for word in USUAL_WORDS[1:] if field.slot(word) == field.missing_slot and field.groups.missing]
        yield from ((name, word, None, None, field.missing_slot) for word in words)
    else:
        for low, high, slot in ranges_of(field):
            # A whole number is a key of its own, so that thousands of codes are not searched one by one.
            if isinstance(field.first, Exact) and high is not None and high.is_integer() and abs(high) < LARGEST_EXACT:
                yield name, str(int(high)), None, None, slot
            else:
                yield name, IN_RANGE, low, high, slot
    if field.default_slot != field.unseen_slot:
        yield name + OTHERS, "", None, None, field.default_slot
    if field.groups.missing:
        yield name, MISSING, None, None, field.missing_slot


def _classes(model: ModelState, dialect: Dialect) -> LookupTable:
    frame = tables.class_table(model)
    types = {"class": _class_type(model.classes[0]), **dict.fromkeys(frame.columns[1:], "DOUBLE")}
    known = _only("class", [dialect.label(label) for label in model.classes], "a_new_class")
    return LookupTable(types, [['PRIMARY KEY ("class")'], known], frame.rows())


def _features(model: ModelState) -> LookupTable:
    """The long table. `cell` numbers the lines of all features in one run."""
    frame = tables.long_table(model, model.shown).select("feature", "class", "group", *MEASURES)
    cells = [
        start + at
        for feature, start in zip(model.shown, _starts(model), strict=True)
        for at in [*range(len(feature.lines))] * len(model.classes)
    ]
    types = {"feature": "TEXT", "class": _class_type(model.classes[0]), "group": "TEXT"}
    types |= {**dict.fromkeys(MEASURES, "DOUBLE"), "cell": "INT"}
    keys = [['PRIMARY KEY (feature, "class", "group")'], ['UNIQUE (cell, "class")']]
    return LookupTable(types, keys, frame.hstack([pl.Series("cell", cells)]).rows())


def _groups(model: ModelState, dialect: Dialect) -> LookupTable:
    """Map values to cells. In a pair, one column gives `first_cell`, and the other how many `cells_on` from it."""
    rows: list[tuple[Any, ...]] = []
    for feature, start in zip(model.shown, _starts(model), strict=True):
        if feature.weight and (terms := feature.terms):
            lines = [*terms.terms, *[ANY_ROW] * (feature.no_evidence_points is not None)]
            rows += [(term_field(terms), t, None, None, feature.name, at, None) for at, t in enumerate(lines, start)]
        elif feature.weight:
            first, *others = feature.groups
            step, on = feature.share.size // len(first), None if others else 0
            rows += [(*key, feature.name, start + step * slot, on) for *key, slot in _keys(Field(first))]
            rows += [(*key, feature.name, None, slot) for second in others for *key, slot in _keys(Field(second))]
            if feature.no_evidence_points is not None:
                rows.append((ANY_ROW, "", None, None, feature.name, start + feature.share.size, None))
    types = {"field": "TEXT", "value": "TEXT", "low": "DOUBLE", "high": "DOUBLE", "feature": "TEXT"}
    fields = [ANY_ROW, *(term_field(feature.terms) for feature in model.texts if feature.terms)]
    for name, own in fields_of(model).items():
        fields += [name, *[name + FOLDED] * own.is_text, *[name + OTHERS] * isinstance(own.first, Exact)]
    known = _only("field", [*map(dialect.text, fields)], "a_new_column")
    keys = [['UNIQUE (field, "value", feature, high)'], known]
    return LookupTable(types | {"first_cell": "INT", "cells_on": "INT"}, keys, rows)


def _starts(model: ModelState) -> list[int]:
    return list(accumulate((len(feature.lines) for feature in model.shown), initial=1))[:-1]


def _only(column: str, literals: Sequence[str], what: str) -> Lines:
    return filled(f'CONSTRAINT {what}_needs_new_tables_and_query CHECK ("{column}" IN (', literals, "))")


def _class_type(label: Value) -> str:
    return CLASS_TYPES.get(type(label)) or ("DATE" if kind_of(label) is Kind.DATE else "TIMESTAMPNTZ")


def _cell(dialect: Dialect, column: str, value: Value | None) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float) and column != "class":
        return dialect.bound(value) if column in ("low", "high") else dialect.double(value)
    return dialect.label(value)
