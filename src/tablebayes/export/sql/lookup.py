"""The query that reads the model from the lookup tables, by way of the arrays that arrays.py makes of them.

It holds only the model's inputs, its segments' rules and its classes.
Cuts, categories, pairs and points are all in the tables.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from tablebayes.export.fields import Field
from tablebayes.export.sql import arrays
from tablebayes.export.sql.dialect import INPUT, Dialect
from tablebayes.export.sql.inline import finding_groups, normalising
from tablebayes.export.sql.joins import joining_frame
from tablebayes.export.sql.tables import ANY_ROW, fields_of, table_names, term_field, whole_key
from tablebayes.export.sql.terms import term_tables
from tablebayes.export.sql.text import (
    Lines,
    QueryFrame,
    Step,
    Tables,
    around,
    block,
    filled,
    listed,
    runs,
    select,
    selected,
    with_tables,
)
from tablebayes.model.groups import Terms
from tablebayes.model.state import ModelState
from tablebayes.scoring.plan import USUAL_WORDS, Conditions, Cuts

OWN = "tablebayes_"  # starts each working name, as in DuckDB they stand beside the user's columns
MODEL, ROW = f"{OWN}model", f"{OWN}row"  # the one row of arrays, and the number of a row of the user's table
FEW_RANGES = 12  # more than most fields have; DuckDB tests so many in turn sooner than it filters a list


def lookup_frame(model: ModelState, table: str, name: str, dialect: Dialect, outputs: Sequence[str]) -> QueryFrame:
    """The frame gives the `outputs`: the predicted class's number from 1, then each probability."""
    if dialect.name not in QUERIES:
        return joining_frame(model, table, name, dialect, outputs)
    return QUERIES[dialect.name](model, name, dialect).frame(table, outputs)


class _ArrayQuery(ABC):
    """Takes a row to a slot in each field, to a cell in each feature, and to its points."""

    searched: ClassVar[Mapping[str, Lines]]  # the queries of the arrays that only this engine has
    find: ClassVar[str]  # gives the slot of a key {0}, or NULL

    def __init__(self, model: ModelState, name: str, dialect: Dialect) -> None:
        self.model, self.name, self.dialect = model, name, dialect
        self.fields = list(fields_of(model).values())
        self.texts = {f"{OWN}text_{n}": text.terms for n, text in enumerate(model.texts, 1) if text.terms}
        self.scores = [f"{OWN}s{c}" for c in range(1, len(model.classes) + 1)]

    @abstractmethod
    def frame(self, table: str, outputs: Sequence[str]) -> QueryFrame: ...

    @abstractmethod
    def rank(self, n: int, number: str) -> Lines:
        """Count the ranges of field `n` that end at or above a number. For NULL, give 0 or NULL."""

    @abstractmethod
    def sums(self, slots: str) -> Lines:
        """Give an array of each class's points, summed over the cells of the features and texts."""

    def tables(self) -> Tables:
        return arrays.array_tables(self.fields, self.model.classes, self.name, self.dialect)

    def arrays(self) -> Lines:
        queries = {**arrays.ARRAYS, **self.searched}
        return select(selected({name: around("(", query, ")") for name, query in queries.items()}))

    def steps(self) -> list[Step]:
        """Return the steps that end in the `scores`. Fields go a run at a time, as a table has only so many columns."""
        texts = {name: self._term_cells(terms, name) for name, terms in self.texts.items()}
        comment = "The cell of each term of a text, or if it has none, of no evidence"
        steps = [Step("texts", comment, texts)] if texts else []
        segments = [field for field in self.fields if isinstance(field.first, Conditions)]
        finding, numbers = finding_groups(segments, self.dialect, "_0", [*texts], OWN)
        steps, kept = [*steps, *finding], [*texts, *(numbers[field] for field in segments)]
        slots: list[str] = []
        for number, run in enumerate(runs([*enumerate(self.fields, 1)]), 1):
            values = {f"{OWN}x{n}": [numbers.get(field) or self.dialect.value(field.input)] for n, field in run}
            found = listed([self._slot(n, field, value) for (n, field), value in zip(run, values, strict=True)])
            so_far = {f"{OWN}slots_{number}": block(" || ".join([*slots, "ARRAY["]), found, "]")}
            steps.append(Step(f"fields_{number}", "Each input as text or a double", values, passes=[*kept, *slots]))
            steps.append(Step(f"found_{number}", "The slot of each", so_far, passes=kept))
            slots = [*so_far]
        sums = {f"{OWN}sums": self.sums(slots[0] if slots else "(ARRAY[0])")}
        scores = {
            name: [f"{MODEL}.class_points[{c}] + COALESCE({OWN}sums[{c}], 0)"] for c, name in enumerate(self.scores, 1)
        }
        return [
            *steps,
            Step("sums", "The cell in each feature, and each class's sum of their points", sums),
            Step("scores", "ln G of each class", scores),
        ]

    def _slot(self, n: int, field: Field, value: str) -> Lines:
        dialect = self.dialect

        def find(key: str, mark: str = arrays.EXACT_MARK) -> str:
            return self.find.format(f"('{n}{mark}' || {key})")

        if not field.is_text:
            by_key = [] if isinstance(field.first, Cuts) else [[find(whole_key(value))]]
            return around("COALESCE(", listed([*by_key, self.rank(n, value)]), f", {arrays.MISSING_SLOT})")
        named = field.missing_words
        is_missing = f"{value} IS NULL" + (f" OR {dialect.is_among_words(value, named)}" if named else "")
        tries = [
            f"CASE WHEN {is_missing} THEN {arrays.MISSING_SLOT} ELSE {find(value)} END",
            f"CASE WHEN {dialect.is_among_words(value, USUAL_WORDS)} THEN {find(dialect.trimmed(value))} END",
            find(dialect.folded(value), arrays.FOLDED_MARK),
            str(arrays.ANY_VALUE_SLOT),
        ]
        return filled("COALESCE(", tries, ")")

    def _term_cells(self, terms: Terms, name: str) -> Lines:
        groups, field = table_names(self.name, self.dialect)[2], self.dialect.text(term_field(terms))
        cells = f"SELECT ARRAY_AGG(g.first_cell) FROM {groups} AS g"
        known = [
            *with_tables(term_tables(terms.input, name, self.dialect)),
            f'{cells} JOIN {name} AS x ON g.field = {field} AND g."value" = x.term{self.dialect.usual_collation}',
        ]
        no_evidence = f"""{cells} WHERE g.field = {field} AND g."value" = '{ANY_ROW}'"""
        return block("COALESCE((", known, f"), ({no_evidence}))")


class _DuckDBQuery(_ArrayQuery):
    """A MAP is searched from end to end, so the keys are hashed into many small ones."""

    searched: ClassVar[Mapping[str, Lines]] = {
        "sides": ["SELECT LIST(side ORDER BY start) FROM tablebayes_sides AS side"],
        "highs": [f"SELECT LIST(own ORDER BY n) FROM (SELECT n, LIST(high) AS own {arrays.RANGES} GROUP BY n)"],
        "maps": [
            f"WITH keyed AS (SELECT {arrays.KEY} AS key, slot {arrays.KEYS})",
            "  SELECT LIST(own ORDER BY bucket) FROM RANGE((SELECT COUNT(*) FROM keyed)) AS buckets (bucket)",
            "  LEFT JOIN (",
            "    SELECT HASH(key) % (SELECT COUNT(*) FROM keyed) AS bucket, MAP(LIST(key), LIST(slot)) AS own",
            "    FROM keyed GROUP BY bucket",
            "  ) USING (bucket)",
        ],
    }
    find = f"{MODEL}.maps[1 + CAST(HASH({{0}}) % CAST(LEN({MODEL}.maps) AS UBIGINT) AS INT)][{{0}}]"

    def frame(self, table: str, outputs: Sequence[str]) -> QueryFrame:
        """Each step is a table that adds to the last, since a LATERAL that holds a list becomes a slow join."""
        # Only a text takes a join, after which the rows must be put back in order.
        rows = {ROW: ["ROW_NUMBER() OVER ()"]} if self.texts else {}
        steps = [Step("rows", "Each row, beside the arrays", {**rows, MODEL: [MODEL]}), *self.steps()]
        tables = [*self.tables(), (MODEL, "The arrays", self.arrays())]
        source = f"{table} AS {INPUT} CROSS JOIN {MODEL}"
        for step in steps:
            query = [*select([[f"{INPUT}.*"], *selected(step.columns)]), f"FROM {source}"]
            tables.append((OWN + step.name, step.comment, query))
            source = f"{OWN}{step.name} AS {INPUT}"
        results = self.dialect.joined(normalising(self.scores, self.dialect, outputs))
        return QueryFrame(
            [f"FROM {source}", *results, *(f"ORDER BY {row}" for row in rows)],
            before=with_tables(tables),
            everything=f"* EXCLUDE ({', '.join(name for step in steps for name in step.columns)})",
        )

    def rank(self, n: int, number: str) -> Lines:
        highs = f"{MODEL}.highs[{n}]"
        tests = [f"WHEN {number} > {highs}[{count + 1}] THEN {count}" for count in range(1, FEW_RANGES)]
        cases = [
            f"WHEN {number} IS NULL THEN 0",
            *filled("", tests, "", ""),
            f"WHEN LEN({highs}) <= {FEW_RANGES} THEN LEN({highs})",
            f"ELSE LEN(LIST_FILTER({highs}, lambda high: high >= {number}))",
        ]
        return block("CASE", cases, "END")

    def sums(self, slots: str) -> Lines:
        side = f"{OWN}side"  # a user's column of the same name would hide a struct's fields
        cell = arrays.cell_of(side, slots, f"{MODEL}.cells")
        cells = block(f"LIST_TRANSFORM({MODEL}.sides, lambda {side}:", cell, ")")
        cells = around("LIST_CONCAT(", cells, f", {', '.join(self.texts)})") if self.texts else cells
        sums = f"LIST_TRANSFORM({MODEL}.points, lambda own: LIST_SUM(LIST_TRANSFORM(cells, lambda cell: own[cell])))"
        # A list of one names the cells, so that they are found once for all classes.
        return block("LIST_TRANSFORM([", cells, f"], lambda cells: {sums})[1]")


class _PostgreSQLQuery(_ArrayQuery):
    """WIDTH_BUCKET and JSONB both search by halves. The first counts ends at or below a number, so both are negated."""

    searched: ClassVar[Mapping[str, Lines]] = {
        "highs": [f"SELECT ARRAY_AGG(-high ORDER BY n, slot) {arrays.RANGES}"],
        "starts": [
            f"SELECT 1 || ARRAY(SELECT 1 + SUM(COUNT(*)) OVER (ORDER BY n)::INT {arrays.RANGES} GROUP BY n ORDER BY n)"
        ],
        "slots": [f"SELECT JSONB_OBJECT_AGG({arrays.KEY}, slot) {arrays.KEYS}"],
    }
    find = f"CAST({MODEL}.slots ->> {{0}} AS INT)"

    def frame(self, table: str, outputs: Sequence[str]) -> QueryFrame:
        """The arrays are no table of the WITH clause, whose row would be copied for each row that is scored."""
        once = block("CROSS JOIN (", [*self.arrays(), "OFFSET 0"], f") AS {MODEL}")
        steps = [*self.steps(), *normalising(self.scores, self.dialect, outputs)]
        after = [f"FROM {table} AS {INPUT}", "-- The arrays", *once, *self.dialect.joined(steps)]
        return QueryFrame(after, before=with_tables(self.tables(), materialized=True))

    def rank(self, n: int, number: str) -> Lines:
        return [f"WIDTH_BUCKET(-{number}, {MODEL}.highs[{MODEL}.starts[{n}] : {MODEL}.starts[{n + 1}] - 1])"]

    def sums(self, slots: str) -> Lines:
        cells = around("SELECT ", arrays.cell_of("side", slots, f"{MODEL}.cells"), " FROM tablebayes_sides AS side")
        cells += [*(f"UNION ALL SELECT UNNEST({text})" for text in self.texts), "OFFSET 0"]
        sums = [f"SUM({MODEL}.points[{c}][cell])" for c in range(1, len(self.scores) + 1)]
        return block("(", [*filled("SELECT ARRAY[", sums, "]"), *block("FROM (", cells, ") AS cells (cell)")], ")")


QUERIES: dict[str, type[_ArrayQuery]] = {"duckdb": _DuckDBQuery, "postgres": _PostgreSQLQuery}
