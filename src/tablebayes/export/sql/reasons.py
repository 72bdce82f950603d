"""Each row's top reasons, in SQL. It translates scoring/reasons.py."""

from collections.abc import Mapping, Sequence

from tablebayes.base.errors import TableBayesError
from tablebayes.export.sql.decisions import decided
from tablebayes.export.sql.dialect import Dialect
from tablebayes.export.sql.inline import finding_groups, sum_of_points
from tablebayes.export.sql.text import Lines, Step, around, block, filled
from tablebayes.model.conventions import TIE
from tablebayes.scoring.decide import Decision
from tablebayes.scoring.plan import Matcher, ScoringPlan
from tablebayes.scoring.reasons import DECIMALS, Candidate, candidates, reason_names

MOST_REASONS, MOST_FEATURES = 10, 300  # MySQL joins 61 steps, and PostgreSQL selects 1,664 columns
PER_INPUT = 2_000_000  # a reason is its input's number times this, plus its group's


def with_reasons(
    steps: Sequence[Step], plan: ScoringPlan, most: int, for_: int | Decision, dialect: Dialect
) -> list[Step]:
    """Add so many reasons to the last step's columns: each as a number for `reason_text`, and its effect.

    They are for the class at a position, or for the one that a rule decides on from that step's probabilities.
    """
    if most > MOST_REASONS or len(plan.summands) > MOST_FEATURES:
        raise TableBayesError(
            f"SQL gives up to {MOST_REASONS} reasons, among up to {MOST_FEATURES} features; "
            "ask for fewer, or write them with predict"
        )
    *steps, last = steps
    results = {f"r{number}": lines for number, lines in enumerate(last.columns.values(), 1)}
    steps.append(Step("answer", last.comment, results))
    carried = [dialect.reference("answer", name) for name in results]
    outputs = [[name] for name in carried]

    if not isinstance(for_, int):
        predicted = {"predicted": decided(for_, carried[0], carried[1:], dialect)}
        steps.append(Step("decided", "The class that the reasons are for", predicted, passes=list(carried)))
        carried.append(dialect.reference("decided", "predicted"))
    class_ = for_ if isinstance(for_, int) else carried[-1]

    inputs = candidates(plan)
    found, groups = finding_groups(plan.matchers, dialect, "_again", list(carried))
    columns: dict[str, Lines] = {}
    for number, candidate in enumerate(inputs, 1):
        columns[f"e{number}"] = _effect(candidate, class_, groups, dialect)
        columns[f"c{number}"] = [f"{number * PER_INPUT} + {groups[candidate.matcher]}"]
    if inputs:
        steps += [
            *found,
            Step(
                "effects", "Each input's effect, with half of each pair's, and its group", columns, passes=list(carried)
            ),
        ]
    own = [dialect.reference("effects", name) for name in columns]
    carried, pairs = [*carried, *own], list(zip(own[::2], own[1::2], strict=True))

    taken: list[str] = []
    for rank in range(1, most + 1):
        left = [(f"CASE WHEN {c} IN ({', '.join(taken)}) THEN 0 ELSE {e} END" if taken else e, c) for e, c in pairs]
        top, which = (dialect.reference(f"{name}s_{rank}", f"{name}_{rank}") for name in ("top", "pick"))
        picks = [f"WHEN {top} <= {TIE} THEN 0", *(f"WHEN {e} >= {top} - {TIE} THEN {c}" for e, c in left)]
        largest = dialect.greatest(["0", *(effect for effect, _ in left)])
        steps += [
            Step(f"tops_{rank}", "The largest effect that is left", {f"top_{rank}": largest}, passes=list(carried)),
            Step(
                f"picks_{rank}",
                "Its input and group",
                {f"pick_{rank}": block("CASE", picks, "END")},
                passes=[*carried, top],
            ),
        ]
        carried, taken = [*carried, top, which], [*taken, which]
        outputs += [[which], [f"CASE WHEN {which} > 0 THEN FLOOR({top} * 1e{DECIMALS} + 0.5) / 1e{DECIMALS} END"]]
    names = [*last.columns, *map(dialect.identifier, reason_names(most))]
    return [*steps, Step(last.name, "The answer and its reasons", dict(zip(names, outputs, strict=True)))]


def reason_text(plan: ScoringPlan, reason: str, dialect: Dialect) -> Lines:
    """Turn a reason's number into its text, which is NULL where there is no reason."""
    cases = [
        f"WHEN {number * PER_INPUT + group} THEN {dialect.text(text)}"
        for number, candidate in enumerate(candidates(plan), 1)
        for group, text in enumerate(candidate.texts[: len(candidate.matcher.groups) + 1], 1)
    ]
    return filled(f"CASE {reason} ", cases, " END", "") if cases else ["NULL"]


def _effect(candidate: Candidate, class_: int | str, groups: Mapping[Matcher, str], dialect: Dialect) -> Lines:
    """`class_` is a position, or the name of a column that holds a class's number."""
    parts = list(candidate.parts.values())
    if isinstance(class_, int):
        return sum_of_points("0", parts, class_, groups, dialect)
    sums = (sum_of_points("0", parts, at, groups, dialect) for at in range(parts[0].points.shape[1]))
    cases = [line for number, own in enumerate(sums, 1) for line in around(f"WHEN {number} THEN ", own)]
    return block(f"CASE {class_}", cases, "END")
