"""The lookup tables turned into arrays, once for each run of a query, so that a row is scored without a join.

A refresh may change cuts, categories and pairs, so the query works all this out from the tables. The values of a field
that every feature treats alike are one *slot*: 0 is missing, then come its ranges from the highest down, then its keys.
"""

import math
from collections.abc import Sequence

from tablebayes.base.kinds import Kind, Value
from tablebayes.export.fields import Field
from tablebayes.export.sql.dialect import Dialect
from tablebayes.export.sql.tables import ANY_ROW, FOLDED, IN_RANGE, MISSING, OTHERS, field_name, table_names
from tablebayes.export.sql.text import Lines, Tables, around, block, filled, listed
from tablebayes.scoring.plan import USUAL_WORDS

MISSING_SLOT, ANY_VALUE_SLOT = 0, 1  # a text has no cuts, so its one range takes whatever no key does
EXACT_MARK, FOLDED_MARK = "=", "~"  # part a field's number from its value in a key
NO_CELL = 10**9  # past the end of the points. Twice this is still an INT
RULED_OUT = "1e300"  # taken off the points of a class that a refresh has dropped

# The queries of the arrays that every engine has, and of the rows from which each makes its own.
ARRAYS = {
    "class_points": ["SELECT ARRAY_AGG(points ORDER BY c) FROM tablebayes_points"],
    "points": ["SELECT ARRAY_AGG(by_cell ORDER BY c) FROM tablebayes_points"],
    "cells": ["SELECT ARRAY_AGG(cell ORDER BY place) FROM tablebayes_cells"],
}
RANGES = "FROM tablebayes_slots WHERE high IS NOT NULL"
KEYS = "FROM tablebayes_slots WHERE high IS NULL"
KEY = f"""n || CASE WHEN is_folded THEN '{FOLDED_MARK}' ELSE '{EXACT_MARK}' END || "value\""""


def array_tables(fields: Sequence[Field], classes: Sequence[Value], name: str, dialect: Dialect) -> Tables:
    """Return the tables that the arrays are made of, given the name of the lookup tables. Fields count from 1."""
    class_table, features, groups = table_names(name, dialect)
    numbered = [[f"({n}, {dialect.text(field_name(own))}, {own.is_text})"] for n, own in enumerate(fields, 1)]
    return [
        ("tablebayes_fields (n, field, is_text)", "The inputs", ["VALUES", *listed(numbered or [["(1, '', False)"]])]),
        ("tablebayes_slots", "The values of each that some feature tells apart", _slots(groups, dialect)),
        ("tablebayes_keys", "What to find each slot by in the groups table", _keys(dialect)),
        ("tablebayes_matches", "The first group that a slot matches in each feature", _matches(groups)),
        ("tablebayes_cells", "The same in one run, with the slots that match none", _cells()),
        ("tablebayes_sides", "Each feature's one or two inputs, and where they start in that run", _sides(groups)),
        ("tablebayes_points", "Each class's points, and each cell's", _points(classes, class_table, features, dialect)),
    ]


def cell_of(side: str, slots: str, cells: str) -> Lines:
    """Give a row's cell in one feature, from a row of tablebayes_sides and the arrays of its slots and of `cells`.

    A value in no group is past every cell, so that the line of no evidence is the lesser, if there is one.
    """
    first = f"{cells}[{side}.start + {slots}[{side}.n]]"
    second = f"{cells}[{side}.second_start + {slots}[{side}.second_n]]"
    in_pair = f"  + CASE WHEN {side}.second_n IS NULL THEN 0 ELSE {second} END,"
    return block("LEAST(", [first, in_pair, f"{side}.no_evidence"], ")")


def _slots(groups: str, dialect: Dialect) -> Lines:
    """Every spelling of missing is a key, so that a value which is none of the keys is known to be present."""
    own = f"FROM tablebayes_fields AS x JOIN {groups} AS g ON g.field = x.field"
    words = filled("(VALUES ", [f"({dialect.text(word)})" for word in USUAL_WORDS], ") AS words (word)")
    values = [
        f"""SELECT x.*, '{IN_RANGE}' AS "value", FALSE AS is_folded, high FROM tablebayes_fields AS x, LATERAL (""",
        f"  SELECT UNNEST(ARRAY[low, high]) FROM {groups} WHERE field = x.field",
        f"  UNION SELECT {dialect.double(math.inf)}",
        ") AS ends (high) WHERE high IS NOT NULL",
        f"""UNION SELECT x.*, g."value", g.field <> x.field, NULL {own} || '{FOLDED}'""",
        f"""UNION SELECT x.*, g."value", FALSE, NULL {own}""",
        f"""  WHERE is_text OR g."value" <> '{IN_RANGE}'""",
        *around("UNION SELECT x.*, word, FALSE, NULL FROM tablebayes_fields AS x, ", words),
        f"  WHERE is_text OR word = '{MISSING}'",
    ]
    return [
        "SELECT *, CAST(ROW_NUMBER() OVER (",
        f"""  PARTITION BY n ORDER BY is_folded, "value" <> '{MISSING}', high DESC NULLS LAST, "value\"""",
        *block(") AS INT) - 1 AS slot FROM (", values, ") AS v"),
    ]


def _keys(dialect: Dialect) -> Lines:
    """A text that one feature knows exactly may match in another only when folded, or as any other value."""
    folded = dialect.folded("(" + dialect.readings[Kind.TEXT].format('"value"') + ")")
    return [
        'SELECT n, slot, field, "value", high',
        "  FROM tablebayes_slots WHERE NOT is_folded AND NOT (is_text AND high IS NOT NULL)",
        f"""UNION ALL SELECT n, slot, field || '{FOLDED}', CASE WHEN is_folded THEN "value" ELSE {folded} END, NULL""",
        f"  {KEYS} AND is_text",
        f"UNION ALL SELECT n, slot, field || '{OTHERS}', '', NULL",
        *filled(
            '  FROM tablebayes_slots WHERE is_folded OR "value" NOT IN (', [*map(dialect.text, USUAL_WORDS)], "  )"
        ),
    ]


def _matches(groups: str) -> Lines:
    return [
        "SELECT g.feature, g.first_cell IS NULL AS is_second, k.n, k.slot,",
        "  MIN(COALESCE(g.first_cell, g.cells_on)) AS cell",
        f'FROM tablebayes_keys AS k JOIN {groups} AS g ON g.field = k.field AND g."value" = k."value"',
        "WHERE (g.low IS NULL OR k.high > g.low) AND (g.high IS NULL OR k.high <= g.high)",
        "GROUP BY 1, 2, 3, 4",
    ]


def _cells() -> Lines:
    return [
        f"SELECT feature, is_second, n, slot, COALESCE(MIN(cell), {NO_CELL}) AS cell,",
        "  CAST(ROW_NUMBER() OVER (ORDER BY feature, is_second, n, slot) AS INT) AS place",
        "FROM (",
        "  SELECT * FROM tablebayes_matches",
        "  UNION ALL SELECT feature, is_second, n, slot, NULL",
        "  FROM (SELECT DISTINCT feature, is_second, n FROM tablebayes_matches) AS sides",
        "  JOIN tablebayes_slots USING (n)",
        ") AS cells",
        "GROUP BY 1, 2, 3, 4",
    ]


def _sides(groups: str) -> Lines:
    return [
        "SELECT MIN(n) FILTER (WHERE NOT is_second) AS n, MIN(place) FILTER (WHERE NOT is_second) AS start,",
        "  MIN(n) FILTER (WHERE is_second) AS second_n, MIN(place) FILTER (WHERE is_second) AS second_start,",
        "  MIN(g.first_cell) AS no_evidence",
        f"FROM tablebayes_cells AS x LEFT JOIN {groups} AS g ON g.feature = x.feature AND g.field = '{ANY_ROW}'",
        f"WHERE slot = {MISSING_SLOT}",
        "GROUP BY x.feature",
    ]


def _points(classes: Sequence[Value], class_table: str, features: str, dialect: Dialect) -> Lines:
    """Every class and cell has its place in the arrays, even where its row has been deleted."""
    labels = [f"({c}, {dialect.label(label)})" for c, label in enumerate(classes, 1)]
    return [
        f"SELECT c, COALESCE(MIN(k.points), MIN(MIN(k.points)) OVER () - {RULED_OUT}) AS points,",
        "  ARRAY_AGG(COALESCE(f.points, 0) ORDER BY cell) AS by_cell",
        *filled("FROM (VALUES ", labels, ') AS labels (c, "class")'),
        f'LEFT JOIN {class_table} AS k USING ("class")',
        f"CROSS JOIN GENERATE_SERIES(1, (SELECT COALESCE(MAX(cell), 1) FROM {features})) AS cells (cell)",
        f'LEFT JOIN {features} AS f USING (cell, "class")',
        "GROUP BY c",
    ]
