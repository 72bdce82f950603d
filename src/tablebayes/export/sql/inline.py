"""The query that holds the model: read the values, find their groups, add the points, normalise."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, Value, from_number, text_of, to_number
from tablebayes.export.fields import Field, refuse_texts
from tablebayes.export.sql.dialect import Dialect
from tablebayes.export.sql.text import Lines, Step, around, block, filled, indented, runs, summed
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import TIE
from tablebayes.model.state import ModelState
from tablebayes.scoring.plan import Conditions, Cuts, Exact, Folded, Matcher, MissingWords, Rule, ScoringPlan, Summand

MOST_POINTS = 2_000_000  # some 50 MB of SQL, which is more than a server takes in one statement
RESULT_COMMENT = "The first class with the largest G, and each G over the sum of G"
FOLDED = "_folded"  # ends the working name of a text in lower case and without padding
LEAST_EXPONENT = -700  # PostgreSQL raises an error where EXP underflows


def steps_of(model: ModelState, dialect: Dialect, outputs: Sequence[str]) -> list[Step]:
    """Return the query's steps. The last has the `outputs`: the winner's number from 1, then each probability."""
    refuse_texts(model, f"a single query for {dialect.title}")
    names = [_working_name("s", number, class_name(label)) for number, label in enumerate(model.classes, 1)]
    starts = dict(zip(names, model.class_points.tolist(), strict=True))
    comment = "ln G of each class: its points, plus those of the groups"
    steps, scores = summing_steps(ScoringPlan(model).summands, starts, comment, dialect)
    return [*steps, *normalising(scores, dialect, outputs)]


def summing_steps(
    summands: Sequence[Summand], starts: Mapping[str, float], comment: str, dialect: Dialect
) -> tuple[list[Step], list[str]]:
    """Return steps that add a column of the summands' points to each named start, and how to refer to each sum."""
    size = sum(summand.feature.points.size for summand in summands)
    if size > MOST_POINTS:
        raise TableBayesError(
            f"the model has {size:,} points, and one query can hold {MOST_POINTS:,}; export it as lookup tables"
        )
    if len(summands) > dialect.most_features:
        raise TableBayesError(
            f"a query for {dialect.title} can hold {dialect.most_features:,} features, and the model has "
            f"{len(summands):,}; fit with fewer columns"
        )
    names, scores = list(starts), [dialect.double(points) for points in starts.values()]
    steps: list[Step] = []
    # Each run of features carries on from the sums before it, so points are added in the library's order.
    for number, run in enumerate(runs(summands) or [()], 1):
        suffix, passes = (f"_{number}", names) if steps else ("", [])
        found, groups = finding_groups((m for summand in run for m in summand.matchers), dialect, suffix, passes)
        sums = {name: sum_of_points(scores[at], run, at, groups, dialect) for at, name in enumerate(names)}
        steps += [*found, Step(f"scores{suffix}", comment, sums)]
        scores = [dialect.reference(steps[-1].name, name) for name in names]
    return steps, scores


def relative_odds(score: str, best: str) -> str:
    """G / the largest G."""
    return f"CASE WHEN {score} - {best} < {LEAST_EXPONENT} THEN 0 ELSE EXP({score} - {best}) END"


def is_winner(score: str, best: str) -> str:
    return f"{score} >= {best} - {TIE}"


def finding_groups(
    matchers: Iterable[Matcher], dialect: Dialect, suffix: str, passes: Sequence[str], prefix: str = ""
) -> tuple[list[Step], dict[Matcher, str]]:
    """Return the steps that find the groups, and the name of each matcher's group number.

    With a `prefix`, each step is to be a table that adds to the last, and its columns are known by their bare names.
    """

    def refer(step: Step, column: str) -> str:
        return column if prefix else dialect.reference(step.name, column)

    wanted = list(dict.fromkeys(matchers))
    fields = {reader: Field(reader.groups) for matcher in wanted for reader in matcher.readers}
    if not fields:
        return [], {}
    inputs = dict.fromkeys(field.input for field in fields.values())
    x = {input_: prefix + _working_name("x", n, input_.name) for n, input_ in enumerate(inputs, 1)}
    g = {m: prefix + _working_name("g", n, m.input.name) for n, m in enumerate(dict.fromkeys([*fields, *wanted]), 1)}
    readings, texts = {}, set()
    for input_, name in x.items():
        readings[name] = [dialect.value(input_)]
        if input_.kind is Kind.TEXT:
            readings[name + FOLDED] = [dialect.folded(dialect.value(input_))]
            texts |= {name, name + FOLDED}
    comment = "Each input as text or a double. Dates are days since 1970, and timestamps seconds"
    read = Step(f"fields{suffix}", comment, readings, frozenset(texts), passes)
    cases = {g[m]: _group(field, refer(read, x[field.input]), dialect) for m, field in fields.items()}
    comment = "The group of each value. The highest number is no group, and no evidence"
    found = Step(f"found{suffix}", comment, cases, passes=passes)
    numbers = {matcher: refer(found, g[matcher]) for matcher in fields}
    rules = {m: _segment(m.first, numbers) for m in wanted if isinstance(m.first, Conditions)}
    if not rules:
        return [read, found], numbers
    kept = [*passes, *(g[matcher] for matcher in wanted if matcher in fields)]
    last = Step(f"segments{suffix}", "The first segment whose rule holds", {g[m]: rules[m] for m in rules}, passes=kept)
    return [read, found, last], numbers | {matcher: refer(last, g[matcher]) for matcher in rules}


def _segment(conditions: Conditions, numbers: Mapping[Matcher, str]) -> Lines:
    cases = []
    for slot, tests in conditions.tests.items():
        holds = (f"{numbers[matcher]} IN ({', '.join(str(at + 1) for at in slots)})" for matcher, slots in tests)
        cases.append(f"WHEN {' AND '.join(holds)} THEN {slot + 1}")
    otherwise = conditions.missing_slot + 1
    return block("CASE", [*cases, f"ELSE {otherwise}"], "END") if cases else [str(otherwise)]


def _group(field: Field, value: str, dialect: Dialect) -> Lines:
    """Groups are numbered from 1, in the order of the feature table."""
    tests = [([f"{value} IS NULL"], field.missing_slot)]
    tests += [test for rule in field.rules for test in _tests(rule, field, value, dialect)]
    cases = [line for test, slot in tests for line in around("WHEN ", test, f" THEN {slot + 1}")]
    last_slot = len(field.first.cuts) if isinstance(field.first, Cuts) else field.default_slot
    otherwise = min(last_slot, len(field.groups)) + 1
    return block("CASE", [*cases, f"ELSE {otherwise}"], "END")


def _tests(rule: Rule, field: Field, value: str, dialect: Dialect) -> list[tuple[Lines, int]]:
    """Translate a rule into conditions, each with the slot that it leads to."""
    kind = field.input.kind
    match rule:
        case Cuts(cuts):
            highs = enumerate(cuts[: field.missing_slot])
            return [([f"{value} <= {_number(c, from_number(c, kind), dialect)}"], at) for at, c in highs]
        case MissingWords(words):
            return [([dialect.is_among_words(value, words)], field.missing_slot)]
        case Folded(keys):
            return _by_slot(dialect.exact(value + FOLDED), {dialect.text(key): slot for key, slot in keys.items()})
        case Exact(slots) if field.is_text:
            # A text that every engine folds to a key of the next rule need not be listed twice.
            folded = next((other.slots for other in field.rules if isinstance(other, Folded)), {})
            texts = {str(t): s for t, s in slots.items() if str(t).strip(" ").encode().lower().decode() not in folded}
            return _by_slot(dialect.exact(value), {dialect.text(text): slot for text, slot in texts.items()})
        case Exact(slots):
            return _by_slot(value, {_number(to_number(v, kind), v, dialect): slot for v, slot in slots.items()})
    raise AssertionError(rule)


def _by_slot(value: str, slots: Mapping[str, int]) -> list[tuple[Lines, int]]:
    literals: dict[int, list[str]] = {}
    for literal, slot in slots.items():
        literals.setdefault(slot, []).append(literal)
    return [(_among(value, own), slot) for slot, own in literals.items()]


def _among(value: str, literals: Sequence[str]) -> Lines:
    return [f"{value} = {literals[0]}"] if len(literals) == 1 else filled(f"{value} IN (", literals, ")")


def _number(number: float, meaning: Value, dialect: Dialect) -> str:
    return dialect.bound(number) + ("" if type(meaning) in (int, float) else f" /* {text_of(meaning)} */")


def sum_of_points(
    start: str, summands: Sequence[Summand], class_: int, groups: Mapping[Matcher, str], dialect: Dialect
) -> Lines:
    lines = [f"CAST({start} AS {dialect.type('DOUBLE')})"]
    for _, matchers, points in summands:
        by_slot = points[:, class_].reshape([matcher.slots for matcher in matchers])
        by_number = by_slot[tuple(slice(len(matcher.groups) + 1) for matcher in matchers)]
        lines += indented(around("+ ", dialect.pick(by_number, [groups[matcher] for matcher in matchers])))
    return lines


def normalising(scores: Sequence[str], dialect: Dialect, outputs: Sequence[str]) -> list[Step]:
    """Return the steps from each class's ln G to the `outputs`."""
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
    """Make a name that is unique by its number, readable, and needs no quotes in any engine."""
    return "_".join([f"{letter}{number}", *re.findall("[a-z0-9]+", meaning.lower())])[:32]
