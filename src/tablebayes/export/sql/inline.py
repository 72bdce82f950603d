"""The query that holds the model: read the values, find their groups, add the points, normalise."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from tablebayes.base.errors import TableBayesError
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Kind, Value, from_number, text_of, to_number
from tablebayes.export.fields import field_of, loose_keys, sides_of
from tablebayes.export.sql.dialect import Dialect
from tablebayes.export.sql.text import Lines, Step, around, block, filled, indented, runs, summed
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import TIE
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories, Groups, Intervals
from tablebayes.model.state import ModelState

MOST_POINTS = 2_000_000  # some 50 MB of SQL, which is more than a server takes in one statement
RESULT_COMMENT = "The first class with the largest G, and each G over the sum of G"
LOOSE = "_loose"  # ends the working name of a text in lower case and without padding
LEAST_EXPONENT = -700  # PostgreSQL raises an error where EXP underflows


def steps_of(model: ModelState, dialect: Dialect, outputs: Sequence[str]) -> list[Step]:
    """The last step has the `outputs`: the predicted class's number from 1, then each probability."""
    size = sum(feature.points.size for feature in model.scored)
    if size > MOST_POINTS:
        raise TableBayesError(
            f"the model has {size:,} points, and one query can hold {MOST_POINTS:,}; export it as lookup tables"
        )
    if len(model.scored) > dialect.most_features:
        raise TableBayesError(
            f"a query for {dialect.title} can hold {dialect.most_features:,} features, and the model has "
            f"{len(model.scored):,}; fit with fewer columns"
        )
    names = [_working_name("s", number, class_name(label)) for number, label in enumerate(model.classes, 1)]
    scores = [dialect.double(points) for points in model.class_points.tolist()]
    steps: list[Step] = []
    # Each run of features carries on from the sums before it, so points are added in the library's order.
    for number, features in enumerate(runs(model.scored) or [()], 1):
        suffix, passes = (f"_{number}", names) if steps else ("", [])
        found, groups = _finding_groups(sides_of(features), dialect, suffix, passes)
        sums = {name: _sum(scores[at], features, at, groups, dialect) for at, name in enumerate(names)}
        steps += [*found, Step(f"scores{suffix}", "ln G of each class: its points, plus those of the groups", sums)]
        scores = [dialect.reference(steps[-1].name, name) for name in names]
    return [*steps, *_normalising(scores, dialect, outputs)]


def relative_odds(score: str, best: str) -> str:
    """G / the largest G."""
    return f"CASE WHEN {score} - {best} < {LEAST_EXPONENT} THEN 0 ELSE EXP({score} - {best}) END"


def is_winner(score: str, best: str) -> str:
    return f"{score} >= {best} - {TIE}"


def _finding_groups(
    sides: Sequence[Groups], dialect: Dialect, suffix: str, passes: Sequence[str]
) -> tuple[list[Step], dict[Groups, str]]:
    if not sides:
        return [], {}
    fields = {groups: field_of(groups) for groups in sides}
    x = {field: _working_name("x", n, field.column) for n, field in enumerate(dict.fromkeys(fields.values()), 1)}
    g = {groups: _working_name("g", n, groups.column) for n, groups in enumerate(sides, 1)}
    readings, texts = {}, set()
    for field, name in x.items():
        readings[name] = [dialect.read(field)]
        if field.kind is Kind.TEXT:
            readings[name + LOOSE] = [dialect.fold(dialect.read(field))]
            texts |= {name, name + LOOSE}
    comment = "Each column as text or a double. Dates are days since 1970, and timestamps seconds"
    read = Step(f"fields{suffix}", comment, readings, frozenset(texts), passes)
    cases = {g[groups]: _group(groups, dialect.reference(read.name, x[fields[groups]]), dialect) for groups in sides}
    found = Step(f"found{suffix}", "The group of each value. The highest number adds nothing", cases, passes=passes)
    return [read, found], {groups: dialect.reference(found.name, name) for groups, name in g.items()}


def _group(groups: Groups, value: str, dialect: Dialect) -> Lines:
    """Groups are numbered from 1, in the order of the feature table."""
    is_text = field_of(groups).kind is Kind.TEXT
    if isinstance(groups, Intervals):
        cuts = [_number(cut, from_number(cut, groups.kind), dialect) for cut in groups.cuts]
        tests = [[f"{value} <= {cut}"] for cut in cuts] + [[f"{value} IS NOT NULL"]]
    elif is_text:
        tests = [_spelt_as(value, set_, groups, dialect) for set_ in groups.members]
    else:
        tests = [
            _among(value, [_number(to_number(v, groups.kind), v, dialect) for v in set_]) for set_ in groups.members
        ]
    if groups.missing:
        as_text = [dialect.is_blank.replace("@", value), dialect.is_missing_word(value)] if is_text else []
        tests.append([f"{value} IS NULL", *indented(f"OR {test}" for test in as_text)])
    cases = [line for number, test in enumerate(tests, 1) for line in around("WHEN ", test, f" THEN {number}")]
    return block("CASE", [*cases, f"ELSE {len(groups) + 1}"], "END")


def _spelt_as(value: str, members: Sequence[Value], groups: Categories, dialect: Dialect) -> Lines:
    """A category is matched loosely, and also exactly if its loose spelling is shared or beyond some engine."""
    texts = [*map(text_of, members)]
    loosely = {text: fold(text) for text in texts if fold(text) in groups.by_folded}
    exactly = [text for text in texts if loosely.get(text) != text.strip(" ").encode().lower().decode()]
    keys = [key for spelling in loosely.values() for key in loose_keys(spelling)]
    first, *others = (
        _among(dialect.exact(name), [*map(dialect.text, spellings)])
        for name, spellings in ((value + LOOSE, keys), (value, exactly))
        if spellings
    )
    return first + [line for other in others for line in indented(around("OR ", other))]


def _among(value: str, literals: Sequence[str]) -> Lines:
    return [f"{value} = {literals[0]}"] if len(literals) == 1 else filled(f"{value} IN (", literals, ")")


def _number(number: float, meaning: Value, dialect: Dialect) -> str:
    return dialect.bound(number) + ("" if type(meaning) in (int, float) else f" /* {text_of(meaning)} */")


def _sum(start: str, features: Sequence[Feature], class_: int, groups: Mapping[Groups, str], dialect: Dialect) -> Lines:
    lines = [f"CAST({start} AS {dialect.type('DOUBLE')})"]
    for feature in features:
        points = np.pad(feature.points[..., class_], (0, 1))
        lines += indented(around("+ ", dialect.pick(points, [groups[side] for side in feature.groups])))
    return lines


def _normalising(scores: Sequence[str], dialect: Dialect, outputs: Sequence[str]) -> list[Step]:
    best, total = dialect.reference("largest", "best"), dialect.reference("summed", "total")
    odds = [relative_odds(score, best) for score in scores]
    winner = block("CASE", [f"WHEN {is_winner(score, best)} THEN {n}" for n, score in enumerate(scores, 1)], "END")
    results = dict(zip(outputs, [winner, *([f"{share} / {total}"] for share in odds)], strict=True))
    sum_ = {"total": summed(odds)}
    return [
        Step("largest", "The largest ln G", {"best": dialect.greatest(scores)}, passes=scores),
        Step("summed", "The sum of G, over the largest G", sum_, passes=[*scores, best]),
        Step("result", RESULT_COMMENT, results),
    ]


def _working_name(letter: str, number: int, meaning: str) -> str:
    """Unique by its number, and with as much of its meaning as any engine takes without quotes."""
    return "_".join([f"{letter}{number}", *re.findall("[a-z0-9]+", meaning.lower())])[:32]
