"""The lookup query for an engine without arrays, which joins each row to the lookup tables."""

from collections.abc import Sequence

from tablebayes.export.fields import Field
from tablebayes.export.sql.dialect import INPUT, Dialect, InOneSubquery
from tablebayes.export.sql.inline import RESULT_COMMENT, finding_groups, is_winner, relative_odds
from tablebayes.export.sql.tables import (
    ANY_ROW,
    FOLDED,
    IN_RANGE,
    MISSING,
    OTHERS,
    field_name,
    fields_of,
    table_names,
    whole_key,
)
from tablebayes.export.sql.text import Lines, QueryFrame, Step, block, listed, with_tables
from tablebayes.model.state import ModelState
from tablebayes.scoring.plan import USUAL_WORDS, Conditions, Exact


def joining_frame(model: ModelState, table: str, name: str, dialect: Dialect, outputs: Sequence[str]) -> QueryFrame:
    """The frame gives the `outputs`: the predicted class's number from 1, then each probability."""
    assert isinstance(dialect, InOneSubquery)
    classes, features, groups = table_names(name, dialect)
    any_row = [f"('{ANY_ROW}', '', CAST(NULL AS {dialect.type('DOUBLE')}))"]
    fields = fields_of(model).values()
    steps, numbers = finding_groups((f for f in fields if isinstance(f.first, Conditions)), dialect, "_0", ())
    reads = {
        f: f"(SELECT {numbers[f]} FROM {steps[-1].name})" if f in numbers else dialect.value(f.input) for f in fields
    }
    values = listed([any_row, *(row for field, value in reads.items() for row in _values(field, value, dialect))])
    found = [
        "SELECT COALESCE(",
        f"  MIN(g.first_cell) FILTER (WHERE g.field <> '{ANY_ROW}') + MIN(g.cells_on),",
        f"  MIN(g.first_cell) FILTER (WHERE g.field = '{ANY_ROW}')",
        ") AS cell",
        f"FROM fields AS x CROSS JOIN {groups} AS g",
        'WHERE g.field = x.field AND g."value" = x."value"',
        "  AND (g.low IS NULL OR x.number > g.low) AND (g.high IS NULL OR x.number <= g.high)",
        "GROUP BY g.feature",
    ]
    scores = [
        'SELECT "class", SUM(points) AS score',
        "FROM (",
        f'  SELECT "class", points FROM {classes}',
        "  UNION ALL",
        f'  SELECT "class", points FROM found AS x CROSS JOIN {features} AS f WHERE f.cell = x.cell',
        ") AS summands",
        'GROUP BY "class"',
    ]
    tables = [
        *dialect.chained(steps),
        ('fields (field, "value", number)', "The row, a column at a time", ["VALUES", *values]),
        (
            "found",
            "The first group that matches in each feature, or else no evidence. A pair needs both columns",
            found,
        ),
        ("scores", "ln G of each class: its points, plus those of the groups", scores),
        ("largest", "The largest ln G", ["SELECT *, MAX(score) OVER () AS best FROM scores"]),
        ("odds", "G over the largest G", [f"SELECT *, {relative_odds('score', 'best')} AS g FROM largest"]),
    ]
    result = Step("result", RESULT_COMMENT, dict(zip(outputs, _results(model, dialect), strict=True)))
    return QueryFrame([f"FROM {table} AS {INPUT}", *dialect.subquery(with_tables(tables), result, "odds")])


def _results(model: ModelState, dialect: Dialect) -> list[Lines]:
    owns = [f'"class" = {dialect.label(label)}' for label in model.classes]
    cases = [f"WHEN {own} THEN {number}" for number, own in enumerate(owns, 1)]
    winner = block(f"MIN(CASE WHEN {is_winner('score', 'best')} THEN CASE", cases, "END END)")
    return [winner, *([f"SUM(CASE WHEN {own} THEN g ELSE 0 END) / SUM(g)"] for own in owns)]


def _values(field: Field, value: str, dialect: Dialect) -> list[Lines]:
    """Give the keys that an input's value has in the groups table, each with its field and number."""
    name = field_name(field)
    if field.is_text:
        named = field.missing_words
        cases, folded = [f"WHEN {value} IS NULL THEN '{MISSING}'"], dialect.folded(value)
        if named:
            cases.append(f"WHEN {dialect.is_among_words(value, named)} THEN '{MISSING}'")
            folded = f"CASE WHEN NOT {dialect.is_among_words(value, named)} THEN {folded} END"
        cases += [f"WHEN {dialect.is_among_words(value, USUAL_WORDS)} THEN {dialect.trimmed(value)}", f"ELSE {value}"]
        return [
            block(f"({dialect.text(name)}, CASE", cases, "END, NULL)"),
            [f"({dialect.text(name + FOLDED)}, {folded}, NULL)"],
            _any_value(name, f"NOT {dialect.is_among_words(value, [*USUAL_WORDS, *named])}", dialect),
        ]
    is_category = isinstance(field.first, Exact)
    key = f"COALESCE({whole_key(value)}, '{IN_RANGE}')" if is_category else f"'{IN_RANGE}'"
    cases = [f"WHEN {value} IS NULL THEN '{MISSING}'", f"ELSE {key}"]
    others = [_any_value(name, f"{value} IS NOT NULL", dialect)] * is_category
    return [block(f"({dialect.text(name)}, CASE", cases, f"END, {value})"), *others]


def _any_value(name: str, is_present: str, dialect: Dialect) -> Lines:
    return [f"({dialect.text(name + OTHERS)}, CASE WHEN {is_present} THEN '' END, NULL)"]
