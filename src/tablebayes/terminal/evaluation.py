"""An evaluation, drawn for a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from tablebayes.base.errors import quoted
from tablebayes.base.formatting import count_text, percent
from tablebayes.evaluation.result import EvaluationResult
from tablebayes.terminal.style import WideTable, heading, plain, table

MOST_CONFUSED = 30  # classes; past this the matrix is left to the JSON


def evaluation_view(evaluation: EvaluationResult) -> Group:
    is_sound = "training rows" not in evaluation.basis
    parts: list[RenderableType] = [plain(evaluation.description, "bold" if is_sound else "bold yellow")]
    if evaluation.classes:
        parts += _scores(evaluation)
    if evaluation.drift:
        parts += _drift(evaluation)
    return Group(*parts, *(plain(note, "dim") for note in evaluation.notes))


def _scores(e: EvaluationResult) -> Iterator[RenderableType]:
    yield plain("")
    rows = [
        ["accuracy", f'always "{e.majority_class}"', percent(e.accuracy), percent(e.baseline_accuracy)],
        ["log-loss", "the class shares", _fixed(e.log_loss), _fixed(e.baseline_log_loss)],
        ["AUC", "a coin", _fixed(e.auc), _fixed(0.5)],
    ]
    yield table(["score", "the baseline is", "model", "baseline"], rows, labels=2)

    yield heading("By class")
    rows = [[c.name, count_text(c.rows), percent(c.precision), percent(c.recall), _fixed(c.auc)] for c in e.classes]
    yield table(["class", "rows", "precision", "recall", "AUC"], rows)

    if len(e.classes) <= MOST_CONFUSED:
        yield heading("Confusion matrix: a row per actual class, a column per predicted class")
        columns = [(c.name, [count_text(row[at]) for row in e.confusion]) for at, c in enumerate(e.classes)]
        yield WideTable("actual", [c.name for c in e.classes], [columns])

    claim = "the likeliest class" if e.calibrated_class is None else f'"{e.calibrated_class}"'
    yield heading(f"Calibration of the probability of {claim}")
    rows = [
        [f"{b.low:.0%} to {b.high:.0%}", count_text(b.rows), percent(b.stated), percent(b.observed)]
        for b in e.calibration
    ]
    yield table(["probability", "rows", "stated", "came true"], rows)
    yield plain(f"The two differ by {percent(e.calibration_error)} on average.", "dim")


def _drift(e: EvaluationResult) -> Iterator[RenderableType]:
    yield heading("Drift since training (population stability index)")
    yield plain(f"Moved: {quoted(e.moved, 20)}", "yellow") if e.moved else plain("No feature has moved.")
    shown = e.drift[: min(20, max(3, len(e.moved)))]
    rows = [[d.feature, d.group, percent(d.share_before), percent(d.share_now), f"{d.psi:.3f}"] for d in shown]
    yield table(["feature", "largest change", "training", "now", "PSI"], rows, labels=2)


def _fixed(number: float | None) -> str:
    return "-" if number is None else f"{number:.4f}"
