"""The query that joins to the lookup tables.

It knows only the model's columns and classes. Cuts, categories, pairs and points are all in the tables.
"""

from collections.abc import Sequence

from tablebayes.export.fields import LARGEST_EXACT, Field
from tablebayes.export.sql.dialect import INPUT, Dialect
from tablebayes.export.sql.inline import RESULT_COMMENT, is_winner, relative_odds
from tablebayes.export.sql.tables import (
    ANY_ROW,
    FOLDED,
    IN_RANGE,
    MISSING,
    OTHERS,
    field_name,
    fields_of,
    table_names,
    term_field,
)
from tablebayes.export.sql.terms import Tables, term_tables
from tablebayes.export.sql.text import Lines, QueryFrame, Step, block, listed, select, selected, with_tables
from tablebayes.model.groups import Terms
from tablebayes.model.state import ModelState
from tablebayes.scoring.plan import USUAL_WORDS, Exact

ROWS, ROW = "tablebayes_rows", "tablebayes_row"  # the table with its rows numbered, and their number


def lookup_frame(model: ModelState, table: str, name: str, dialect: Dialect, outputs: Sequence[str]) -> QueryFrame:
    """The frame gives the `outputs`: the predicted class's number from 1, then each probability."""
    any_row = [f"('{ANY_ROW}', '', CAST(NULL AS {dialect.type('DOUBLE')}))"]
    values = listed([any_row, *(row for field in fields_of(model).values() for row in _values(field, dialect))])
    result = Step("result", RESULT_COMMENT, dict(zip(outputs, _results(model, dialect), strict=True)))
    if not dialect.numbers_rows:
        tables = _scoring(model, name, dialect, ["VALUES", *values], table_names(name, dialect)[0], key="")
        return QueryFrame([f"FROM {table} AS {INPUT}", *dialect.subquery(tables, result, "odds")])

    fields = block(f"SELECT {ROW}, UNNEST([", values, f"], RECURSIVE := TRUE) FROM {ROWS} AS {INPUT}")
    classes = f"(SELECT {ROW} FROM {ROWS}) CROSS JOIN {table_names(name, dialect)[0]}"
    tables = _scoring(model, name, dialect, fields, classes, key=f"{ROW}, ")
    scored = [*tables, f"-- {result.comment}", *select([[ROW], *selected(result.columns)]), f"FROM odds GROUP BY {ROW}"]
    return QueryFrame(
        [f"FROM {ROWS} AS {INPUT}", *block("JOIN (", scored, f") AS result USING ({ROW})"), f"ORDER BY {ROW}"],
        before=[f"WITH {ROWS} AS MATERIALIZED (SELECT *, ROW_NUMBER() OVER () AS {ROW} FROM {table})"],
        everything=f"* EXCLUDE ({ROW})",
    )


def _scoring(model: ModelState, name: str, dialect: Dialect, fields: Lines, classes: str, key: str) -> Lines:
    """A WITH clause that ends in `odds`. `key` leads each list of columns, where rows are scored together."""
    _, features, groups = table_names(name, dialect)
    found = [
        f"SELECT {key}COALESCE(",
        f"  MIN(g.first_cell) FILTER (WHERE g.field <> '{ANY_ROW}') + MIN(g.cells_on),",
        f"  MIN(g.first_cell) FILTER (WHERE g.field = '{ANY_ROW}')",
        ") AS cell",
        f"FROM fields AS x CROSS JOIN {groups} AS g",
        'WHERE g.field = x.field AND g."value" = x."value"',
        "  AND (g.low IS NULL OR x.number > g.low) AND (g.high IS NULL OR x.number <= g.high)",
        f"GROUP BY {key}g.feature",
    ]
    texts = {f"text_{number}": text.terms for number, text in enumerate(model.texts, 1) if text.terms}
    cells = ["found", *(f"{own}_found" for own in texts)]
    added = f'  SELECT {key}"class", points FROM {{}} AS x CROSS JOIN {{}} AS f WHERE f.cell = x.cell'
    scores = [
        f'SELECT {key}"class", SUM(points) AS score',
        "FROM (",
        f'  SELECT {key}"class", points FROM {classes}',
        *(line for own in cells for line in ("  UNION ALL", added.format(own, features))),
        ") AS summands",
        f'GROUP BY {key}"class"',
    ]
    largest = f"SELECT *, MAX(score) OVER ({key and f'PARTITION BY {ROW}'}) AS best FROM scores"
    return with_tables(
        [
            (f'fields ({key}field, "value", number)', "The row, a column at a time", fields),
            (
                "found",
                "The first group that matches in each feature, or else no evidence. A pair needs both columns",
                found,
            ),
            *(table for own, terms in texts.items() for table in _finding_terms(terms, own, groups, dialect, key)),
            ("scores", "ln G of each class: its points, plus those of the groups", scores),
            ("largest", "The largest ln G", [largest]),
            ("odds", "G over the largest G", [f"SELECT *, {relative_odds('score', 'best')} AS g FROM largest"]),
        ]
    )


def _finding_terms(terms: Terms, name: str, groups: str, dialect: Dialect, key: str) -> Tables:
    """Return tables that end in <name>_found: the cell of each term of a text, or if it has none, of no evidence."""
    field, source = dialect.text(term_field(terms)), key and f"FROM {ROWS} AS {INPUT}"
    known = [
        f"SELECT {key}g.first_cell AS cell FROM {name} AS x CROSS JOIN {groups} AS g",
        f'WHERE g.field = {field} AND g."value" = x.term{dialect.usual_collation}',
    ]
    found = [
        f"SELECT * FROM {name}_known",
        "UNION ALL",
        f"SELECT {key}g.first_cell FROM {groups} AS g {key and f'CROSS JOIN {ROWS} AS x'}",
        f"""WHERE g.field = {field} AND g."value" = '{ANY_ROW}'""",
        f"  AND NOT EXISTS (SELECT 1 FROM {name}_known AS k{key and f' WHERE k.{ROW} = x.{ROW}'})",
    ]
    return [
        *term_tables(terms.input, name, dialect, key, source),
        (f"{name}_known", "Those that the model has", known),
        (f"{name}_found", "Or if there are none, no evidence", found),
    ]


def _results(model: ModelState, dialect: Dialect) -> list[Lines]:
    owns = [f'"class" = {dialect.label(label)}' for label in model.classes]
    cases = [f"WHEN {own} THEN {number}" for number, own in enumerate(owns, 1)]
    winner = block(f"MIN(CASE WHEN {is_winner('score', 'best')} THEN CASE", cases, "END END)")
    return [winner, *([f"SUM(CASE WHEN {own} THEN g ELSE 0 END) / SUM(g)"] for own in owns)]


def _values(field: Field, dialect: Dialect) -> list[Lines]:
    """Give the keys that an input's value has in the groups table, each with its field and number."""
    name, value = field_name(field), dialect.value(field.input)
    if field.is_text:
        named = [word for word in field.input.columns[0].rules.missing or () if word]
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
    cases, others = [f"WHEN {value} IS NULL THEN '{MISSING}'"], []
    if isinstance(field.first, Exact):
        is_whole = f"ABS({value}) < {LARGEST_EXACT} AND {value} = FLOOR({value})"
        cases.append(f"WHEN {is_whole} THEN CAST(CAST({value} AS BIGINT) AS TEXT)")
        others.append(_any_value(name, f"{value} IS NOT NULL", dialect))
    return [block(f"({dialect.text(name)}, CASE", [*cases, f"ELSE '{IN_RANGE}'"], f"END, {value})"), *others]


def _any_value(name: str, is_present: str, dialect: Dialect) -> Lines:
    return [f"({dialect.text(name + OTHERS)}, CASE WHEN {is_present} THEN '' END, NULL)"]
