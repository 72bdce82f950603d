"""How SQL is spelt. The queries are built once, and ask a Dialect for each part that engines disagree on."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import ClassVar, NoReturn

import sqlglot
from sqlglot import exp

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, Value
from tablebayes.base.reading_rules import BOUND_NUDGE
from tablebayes.export.sql.text import Lines, Step, Tables, around, block, filled, select, selected, with_tables
from tablebayes.io.convert import TRUTHS
from tablebayes.model.formula import Arithmetic
from tablebayes.model.inputs import Column, Input
from tablebayes.model.transforms import Arithmetical

INPUT = "input"  # the alias of the user's table
BOUND_SIGNS = "<>=≤≥+ "
CONTROL = re.compile(r"([\x01-\x1f])")
NAME_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*'
OPERATIONS = {
    "add": "({} + {})".format,
    "subtract": "({} - {})".format,
    "multiply": "({} * {})".format,
    "divide": "({} / {})".format,
    "floor": "FLOOR({})".format,
    "missing_if": "NULLIF({}, {})".format,
}


class Dialect:
    """Standard SQL. A subclass states where its engine differs."""

    name: ClassVar[str]  # as sqlglot knows it
    title: ClassVar[str]
    has_lookup: ClassVar[bool] = True
    most_features: ClassVar[float] = math.inf
    most_columns: ClassVar[float] = math.inf  # in a result
    # From a column {0} to what the model compares: exact text, or a double that is NULL where missing.
    readings: ClassVar[Mapping[Kind, str]]
    without_nan: ClassVar[str] = "{}"  # makes a double {} NULL if it is NaN, as infinity less infinity is
    is_text: ClassVar[str]  # tests the type of a column {0}
    # Whether a text {0} may be a number or a date. If not, it is missing; if it is none after all, the query fails.
    may_be_number: ClassVar[str]
    may_be_date: ClassVar[str]
    clock: ClassVar[tuple[str, str]]  # tests whether a column {0}, as text {1}, holds a time; and its seconds
    trim: ClassVar[str]  # strips all that Python does from a text {0}
    strip_signs: ClassVar[str] = "TRIM(BOTH {signs} FROM {0})"  # strips any of those characters
    # Spares most texts the slower `trim`.
    has_plain_ends: ClassVar[str] = "ASCII({0}) BETWEEN 33 AND 126 AND ASCII(RIGHT({0}, 1)) BETWEEN 33 AND 126"
    by_number: ClassVar[re.Pattern[str]] = CONTROL  # the characters that are not written as they are
    array: ClassVar[tuple[str, str]]  # what goes round a list of doubles, and picks the {}th from 1
    matches: ClassVar[str] = ""  # lists the matches in a text {0} of a pattern {1}; without it, no text is scored
    has_match: ClassVar[str]  # tests a text {0} for a pattern {1}
    usual_collation: ClassVar[str] = ""  # follows a text that is looked up, so that an index serves
    insert: ClassVar[str] = "INSERT"  # so that a failure undoes the whole transaction
    infinity: ClassVar[str] = "CAST('{}Infinity' AS DOUBLE)"

    def __init__(self) -> None:
        self._generator = sqlglot.Dialect.get_or_raise(self.name).generator()

    def sql(self, expression: exp.Expr) -> str:
        return self._generator.generate(expression, copy=False)

    def refuse(self, text: str, cause: str) -> NoReturn:
        raise TableBayesError(f"{self.title} cannot take {text!r}, because {cause}; change it and fit again")

    def identifier(self, name: str) -> str:
        if not name or "\0" in name:
            self.refuse(name, "a name must not be empty or hold a NUL character")
        return self.sql(exp.to_identifier(name, quoted=True))

    def identity(self, name: str) -> str:
        """Return a key that is equal for names that the engine takes for one column."""
        return name.encode().lower().decode()

    def table(self, name: str, ending: str = "") -> str:
        """Quote a table's name. Dots part a schema from a table, except in quotes."""
        if not isinstance(name, str) or not re.fullmatch(rf"(?:{NAME_PART})(?:\.(?:{NAME_PART}))*", name):
            raise TableBayesError(f'"{name}" is not the name of a table; write it as in orders or sales.orders')
        parts = [p[1:-1].replace(p[0] * 2, p[0]) if p[0] in '"`' else p for p in re.findall(NAME_PART, name)]
        return ".".join(map(self.identifier, [*parts[:-1], parts[-1] + ending]))

    def type(self, name: str) -> str:
        return self.sql(exp.DataType.build(name))

    def text(self, text: str) -> str:
        if "\0" in text:
            self.refuse(text, "SQL text must not hold a NUL character")
        return self._escaped(text)

    def _escaped(self, text: str) -> str:
        """Control characters go by number, since editors and shells change line endings."""
        parts = [part for part in self.by_number.split(text) if part] or [""]
        nodes = [
            exp.Chr(expressions=[exp.convert(ord(part))]) if self.by_number.match(part) else exp.Literal.string(part)
            for part in parts
        ]
        joined = " || ".join(self.sql(node) for node in nodes)
        return joined if len(nodes) == 1 else f"({joined})"

    def double(self, number: float) -> str:
        """Write a double. It has an exponent, or most engines would read a decimal."""
        if math.isinf(number):
            return self.infinity.format("-" if number < 0 else "")
        text = repr(float(number)).removesuffix(".0")
        return text if "e" in text or (number.is_integer() and abs(number) < 2**31) else f"{text}e0"

    def bound(self, number: float) -> str:
        """Write a double that values are compared with, so that its last bit matters."""
        return self.double(number)

    def label(self, value: Value) -> str:
        """Write a class in its own type."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, float):
            return f"CAST({self.bound(value)} AS {self.type('DOUBLE')})"
        return self._moment(value) if isinstance(value, date) else self.sql(exp.convert(value))

    def _moment(self, value: date) -> str:
        type_ = "TIMESTAMPNTZ" if isinstance(value, datetime) else "DATE"
        return self.sql(exp.cast(exp.Literal.string(str(value)), type_))

    def value(self, input_: Input) -> str:
        """Read an input from the user's table, as text or a double."""
        return self._computed(input_, self._read)

    def _computed(self, input_: Input, read: Callable[[Column], str]) -> str:
        # An exponent makes a constant a double, so that no engine divides whole numbers or rounds a decimal.
        arithmetic = Arithmetic(
            self.title, lambda number: re.sub(r"^(-?\d+)$", r"\1e0", self.bound(number)), OPERATIONS
        )
        value = input_.compute(arithmetic, read)
        return self.without_nan.format(value) if isinstance(input_.transform, Arithmetical) else value

    def _read(self, column: Column) -> str:
        """Read a column. One word such as NA makes an engine keep numbers as text, and that word is missing."""
        name = f"{INPUT}.{self.identifier(column.name)}"
        value, text = (self.readings[kind].format(name) for kind in (column.kind, Kind.TEXT))
        if column.kind is Kind.TEXT:
            return f"({text})"
        is_text, named = self.is_text.format(name), column.rules.missing_words
        cases = [f"WHEN {is_text} AND {self.is_among_words(text, named)} THEN NULL"] if named else []
        if column.kind is Kind.BOOLEAN:
            truths = " ".join(f"WHEN '{word}' THEN {truth:d}" for word, truth in TRUTHS.items())
            cases.append(f"WHEN {is_text} THEN CASE {self.folded(text)} {truths} END")
        else:
            for word, code in column.rules.word_codes.items():
                spellings = dict.fromkeys([word.lower(), word.encode().lower().decode()])  # some lower only A to Z
                is_word = f"{self.exact(self.folded(text))} IN ({', '.join(map(self.text, spellings))})"
                cases.append(f"WHEN {is_text} AND {is_word} THEN {self.bound(code)}")
            may_be_value = self.may_be_number if column.kind is Kind.NUMBER else self.may_be_date
            cases.append(f"WHEN {is_text} AND NOT {may_be_value.format(text)} THEN NULL")
        if column.rules.notation == "time":
            cases.append("WHEN {} THEN {}".format(*self.clock).format(name, text))
            value = self.readings[Kind.NUMBER].format(text)  # an engine may refuse even to plan a cast of a TIME
        elif column.rules.notation == "bounds":
            cases += [f"WHEN {is_text} AND {test} THEN {number}" for test, number in self._bounds(text)]
        return f"CASE {' '.join(cases)} ELSE {value} END"

    def _bounds(self, text: str) -> Iterator[tuple[str, str]]:
        """Yield the tests for cells such as <0.4, >=90 and <LOD, in order, each with its number."""
        digits = self.strip_signs.format(text, signs=self.text(BOUND_SIGNS))
        limit, text = self.readings[Kind.NUMBER].format(digits), f"LTRIM({text})"
        nudge = f"{self.bound(BOUND_NUDGE)} * COALESCE(NULLIF(ABS({limit}), 0), 1)"
        for sign, side in (("<", "-"), (">", "+")):
            if (infinity := self.double(float(f"{side}inf"))) != "NULL":
                yield f"{text} LIKE '{sign}%' AND NOT {self.may_be_number.format(digits)}", infinity
            yield f"{text} LIKE '{sign}%' AND {text} NOT LIKE '{sign}=%'", f"{limit} {side} {nudge}"
        yield "TRUE", limit

    def trimmed(self, text: str) -> str:
        return f"CASE WHEN {self.has_plain_ends.format(text)} THEN {text} ELSE {self.trim.format(text)} END"

    def folded(self, text: str) -> str:
        return f"LOWER({self.trimmed(text)})"

    def is_among_words(self, text: str, words: Sequence[str]) -> str:
        """Test whether a text is one of the words, but for padding."""
        return f"{self.exact(self.trimmed(text))} IN ({', '.join(map(self.text, words))})"

    def exact(self, text: str) -> str:
        """Make a text compare byte for byte."""
        return text

    def greatest(self, numbers: Sequence[str]) -> Lines:
        return filled("GREATEST(", numbers, ")") if len(numbers) > 1 else [numbers[0]]

    def pick(self, points: Floats, groups: Sequence[str]) -> Lines:
        """Select the points of a row's group or pair of groups, numbered from 1. The last number is no group."""
        position = groups[0] if len(groups) == 1 else f"({groups[0]} - 1) * {points.shape[1]} + {groups[1]}"
        numbers = [self.double(number) for number in points.ravel().tolist()]
        return filled(self.array[0], numbers, self.array[1].format(position))

    def reference(self, step: str, column: str) -> str:
        return f"{step}.{column}"

    def joined(self, steps: Sequence[Step]) -> Lines:
        """Clauses to follow FROM, after which `output` gives the last step's columns."""
        return [line for step in steps for line in [f"-- {step.comment}", *self._step(step)]]

    def _step(self, step: Step) -> Lines:
        return block("CROSS JOIN LATERAL (", select(selected(step.columns)), f") AS {step.name}")

    def subquery(self, tables: Lines, result: Step, source: str) -> Lines:
        """As `joined`, for one step that reads `source`, which is among the `tables` of a WITH clause."""
        query = [*tables, f"-- {result.comment}", *select(selected(result.columns)), f"FROM {source}"]
        return block("CROSS JOIN LATERAL (", query, f") AS {result.name}")

    def output(self, column: str) -> str:
        """Refer to a column of `result`."""
        return column

    def view(self, name: str, query: Lines) -> Lines:
        return [f"CREATE OR REPLACE VIEW {name} AS", *around("", query, ";")]

    def refuse_same_names(self, names: Iterable[str]) -> None:
        seen: dict[str, str] = {}
        for name in names:
            if (twin := seen.setdefault(self.identity(name), name)) != name:
                self.refuse(name, f"it cannot tell a column of that name from {twin!r}")


class InOneSubquery(Dialect):
    """The steps are the WITH tables of a subquery that runs once for each row."""

    fence: ClassVar[str]  # ends a table, so that the planner does not copy its expressions into their every use

    def reference(self, step: str, column: str) -> str:
        return column

    def joined(self, steps: Sequence[Step]) -> Lines:
        return self.subquery(with_tables(self.chained(steps[:-1])), steps[-1], steps[-2].name)

    def chained(self, steps: Sequence[Step]) -> Tables:
        """Make each step a table that reads the one before."""
        tables: Tables = []
        source: Lines = []
        for step in steps:
            passed = [filled("", step.passes, "")] if step.passes else []
            tables.append((step.name, step.comment, [*select(passed + selected(step.columns)), *source, self.fence]))
            source = [f"FROM {step.name}"]
        return tables


class WithoutArrays(Dialect):
    def pick(self, points: Floats, groups: Sequence[str]) -> Lines:
        opening = f"CASE {groups[0]} "
        if len(groups) == 1:
            cases = [f"WHEN {n} THEN {self.double(number)}" for n, number in enumerate(points[:-1].tolist(), 1)]
            return filled(opening, cases, f" ELSE {self.double(float(points[-1]))} END", "")
        rows = [around(f"WHEN {n} THEN ", self.pick(row, groups[1:])) for n, row in enumerate(points[:-1], 1)]
        return block(
            opening.rstrip(), [line for row in rows for line in row], f"ELSE {self.double(float(points[-1, -1]))} END"
        )
