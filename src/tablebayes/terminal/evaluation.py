"""An evaluation, drawn for a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from tablebayes.base.errors import quoted
from tablebayes.base.formatting import count_text, percent
from tablebayes.base.kinds import text_of
from tablebayes.evaluation.result import EvaluationResult
from tablebayes.terminal.style import WideTable, heading, plain, table

MOST_CONFUSED = 30  # classes; past this the matrix is left to the JSON
RARE = 0.2  # with a smaller share of positive rows, accuracy says little
MOST_MOVED = 3  # features that are named for a part


def evaluation_view(evaluation: EvaluationResult) -> Group:
    is_sound = "training rows" not in evaluation.basis
    parts: list[RenderableType] = [plain(evaluation.description, "bold" if is_sound else "bold yellow")]
    if evaluation.classes:
        parts += _scores(evaluation)
    if evaluation.drift:
        parts += _drift(evaluation)
    if evaluation.by:
        parts += _parts(evaluation)
    return Group(*parts, *(plain(note, "dim") for note in evaluation.notes))


def _scores(e: EvaluationResult) -> Iterator[RenderableType]:
    yield plain("")
    accuracy = ["accuracy", f'always "{e.majority_class}"', percent(e.accuracy), percent(e.baseline_accuracy)]
    loss = ["log-loss", "the class shares", _fixed(e.log_loss), _fixed(e.baseline_log_loss)]
    ranking = [["AUC", "a coin", _fixed(e.auc), _fixed(0.5)]]
    if e.positive is not None:
        ranking += [["Gini", "a coin", _fixed(e.gini), _fixed(0)], ["KS", "a coin", _fixed(e.ks), _fixed(0)]]
    is_rare = e.positive_rate is not None and min(e.positive_rate, 1 - e.positive_rate) < RARE
    rows = [*ranking, loss, accuracy] if is_rare else [accuracy, loss, *ranking]
    yield table(["score", "the baseline is", "model", "baseline"], rows, labels=2)

    if e.gains:
        yield heading(f'Gains: picking the rows that are likeliest to be "{e.positive}"')
        rows = [
            [
                f"{g.top:.0%}",
                text_of(g.cutoff),
                count_text(g.rows),
                percent(g.hit_rate),
                f"{g.lift:.2f}",
                percent(g.reached),
            ]
            for g in e.gains
        ]
        yield table(["top", "cut-off", "rows", "hit rate", "lift", "reached"], rows, labels=2)
        yield plain(f"To apply a cut-off, give it as the threshold of that class: --threshold {e.positive}=P", "dim")

    yield heading("By class")
    rows = [[c.name, count_text(c.rows), percent(c.precision), percent(c.recall), _fixed(c.auc)] for c in e.classes]
    yield table(["class", "rows", "precision", "recall", "AUC"], rows)

    if len(e.classes) <= MOST_CONFUSED:
        yield heading("Confusion matrix: a row per actual class, a column per predicted class")
        columns = [(c.name, [count_text(row[at]) for row in e.confusion]) for at, c in enumerate(e.classes)]
        yield WideTable("actual", e.actual_classes, [columns])

    claim = "the likeliest class" if e.calibrated_class is None else f'"{e.calibrated_class}"'
    yield heading(f"Calibration of the probability of {claim}")
    rows = [
        [
            f"{percent(b.low, 2)} to {percent(b.high, 2)}",
            count_text(b.rows),
            percent(b.stated, 2),
            percent(b.observed, 2),
        ]
        for b in e.calibration
    ]
    yield table(["probability", "rows", "stated", "came true"], rows)
    yield plain(f"The two differ by {percent(e.calibration_error)} on average.", "dim")


def _drift(e: EvaluationResult) -> Iterator[RenderableType]:
    yield heading("Drift since training (population stability index)")
    yield plain(f"Moved: {quoted(e.moved, 20)}", "yellow") if e.moved else plain("No feature has moved.")
    shown = e.drift[: min(20, max(3, len(e.moved)))]
    if score := e.score_drift:
        shown = [score, *shown]
        verdict = "The score has moved." if score.moved else "The score has not moved."
        predicted = f'"{e.positive}" is predicted for {percent(e.predicted_rate)} of the rows.'
        yield plain(f"{verdict} {predicted}", "yellow" if score.moved else "")
    rows = [[d.feature, d.group, percent(d.share_before), percent(d.share_now), f"{d.psi:.3f}"] for d in shown]
    yield table(["feature", "largest change", "training", "now", "PSI"], rows, labels=2)


def _parts(e: EvaluationResult) -> Iterator[RenderableType]:
    parts = e.by.values()
    columns = {"rows": [count_text(part.rows) for part in parts]}
    if e.positive is not None:
        columns["predicted"] = [percent(part.predicted_rate) for part in parts]
        columns["stated"] = [percent(part.mean_probability) for part in parts]
    if e.classes and e.positive is not None:
        columns["came true"] = [percent(part.positive_rate) for part in parts]
        columns["Gini"], columns["KS"] = [_fixed(part.gini) for part in parts], [_fixed(part.ks) for part in parts]
    elif e.classes:
        columns["accuracy"] = [percent(part.accuracy) for part in parts]
        columns["log-loss"] = [_fixed(part.log_loss) for part in parts]
    if any(part.score_drift for part in parts):
        columns["score PSI"] = [f"{part.score_drift.psi:.3f}" if part.score_drift else "-" for part in parts]
    yield heading("Part by part" + ("" if e.positive is None else f', for the class "{e.positive}"'))
    yield WideTable("part", list(e.by), [list(columns.items())])
    for label, part in e.by.items():
        moved = ["the score"] if part.score_drift and part.score_drift.moved else []
        if moved := moved + ([quoted(part.moved, MOST_MOVED)] if part.moved else []):
            yield plain(f"Moved in {label}: {', and '.join(moved)}", "yellow")


def _fixed(number: float | None) -> str:
    return "-" if number is None else f"{number:.4f}"
