"""A new model on one screen, however many columns and classes it has: how good it is, and what matters most."""

from collections.abc import Iterable, Iterator

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.console import Group, RenderableType
from rich.text import Text

from tablebayes.base.errors import counted
from tablebayes.base.formatting import escaped, percent
from tablebayes.evaluation.estimate import Estimate
from tablebayes.model.importance import DECISIVE
from tablebayes.model.summary import FeatureSummary, Summary, idle_features
from tablebayes.terminal.model import title
from tablebayes.terminal.style import plain, table

WIDTH = 80
MOST_FEATURES = 5
MOST_REASONS = 3  # why columns are not used; with more, the last line takes the rest
NAME_WIDTH, GROUP_WIDTH = 24, 40  # the second holds a range of timestamps


def fit_view(summary: Summary, estimate: Estimate | None) -> Group:
    largest = sorted(summary.classes, key=lambda class_: -class_.probability)
    shares = [f'"{_short(class_.name)}" {percent(class_.probability)}' for class_ in largest]
    return Group(
        title(summary),
        _line(counted(len(shares), "class", "classes"), shares),
        plain(""),
        *_scores(estimate),
        plain(""),
        *_features(summary),
        *_unused(summary),
    )


def _scores(estimate: Estimate | None) -> Iterator[RenderableType]:
    if estimate is None:
        yield plain("Not scored, as no fair test is quick here. For one, run evaluate.")
        return
    majority = f'always "{_short(estimate.majority_class)}"'
    rows = [
        ["accuracy", majority, percent(estimate.accuracy), percent(estimate.baseline_accuracy)],
        ["log-loss", "the class shares", f"{estimate.log_loss:.3f}", f"{estimate.baseline_log_loss:.3f}"],
        *([] if estimate.auc is None else [["AUC", "a coin", f"{estimate.auc:.3f}", "0.500"]]),
    ]
    yield table(["score", "the baseline is", "model", "baseline"], rows, labels=2)
    yield plain(estimate.basis, "dim")


def _features(summary: Summary) -> Iterator[RenderableType]:
    used = [feature for feature in summary.features if feature.weight]
    if not used:
        yield plain("No column tells more than chance, so the model gives the class shares.")
        return
    shown, rest = used[:MOST_FEATURES], used[MOST_FEATURES:]
    names = [_short(feature.name) for feature in shown]
    room = WIDTH - max(cell_len(name) for name in [*names, "feature"]) - len("    importance")
    rows = [
        [name, _fitting(_signs(summary, f), room), percent(f.importance)] for name, f in zip(names, shown, strict=True)
    ]
    yield table(["feature", "what it says most", "importance"], rows, labels=2)
    if rest:
        yield plain(f"and {len(rest):,} more, with {percent(sum(feature.importance for feature in rest))}", "dim")


def _signs(summary: Summary, feature: FeatureSummary) -> list[str]:
    """List groups, each with the class that it speaks for: a class once, and the most telling first."""
    if feature.telling_terms:
        best = [(slots[0], class_) for class_, slots in enumerate(feature.telling_terms) if slots]
    else:
        points, chances = np.array(feature.points), np.array(feature.probability)
        behind = (points - points.max(axis=1, keepdims=True)).clip(min=-DECISIVE)
        # A group must hold many of the class's rows, or a fluke would come first.
        strengths = -behind.mean(axis=1, keepdims=True) * chances * (behind == 0)
        order = np.argsort(-strengths.max(axis=0), kind="stable")
        best = [(int(strengths[:, class_].argmax()), class_) for class_ in order if strengths[:, class_].any()]
    return [
        f"{_short(feature.groups[group], GROUP_WIDTH)} → {_short(summary.classes[class_].name)}"
        for group, class_ in best
    ]


def _unused(summary: Summary) -> Iterator[RenderableType]:
    reasons: dict[str, list[str]] = {}
    for column, why in summary.left_out.items():
        reasons.setdefault(f"Left out ({why})", []).append(column)
    reasons |= {reason: [feature.name for feature in own] for reason, own in idle_features(summary).items()}
    lines = list(reasons.items())
    if len(lines) > MOST_REASONS:
        lines[MOST_REASONS - 1 :] = [("Also not used", [name for _, own in lines[MOST_REASONS - 1 :] for name in own])]
    for reason, names in lines:
        yield _line(reason, [f'"{_short(name)}"' for name in names])


def _line(opening: str, items: list[str]) -> Text:
    """List as many items as one line holds, and count the others."""
    whole = plain(f"{opening}: {', '.join(items)}")
    if whole.cell_len <= WIDTH:
        return whole
    room = WIDTH - len(f"{opening}:  and {len(items):,} more")
    kept = _count_fitting(items, room)
    return plain(f"{opening}: {', '.join(items[:kept])}" + f" and {len(items) - kept:,} more" * (kept < len(items)))


def _fitting(items: list[str], room: int) -> str:
    return _short(", ".join(items[: _count_fitting(items, room)]), room)


def _count_fitting(items: Iterable[str], room: int) -> int:
    """Count the first items that fit in so many cells with commas between them, and at least one."""
    ends = np.cumsum([cell_len(item) + len(", ") for item in items]) - len(", ")
    return max(1, int(np.count_nonzero(ends <= room)))


def _short(name: str, width: int = NAME_WIDTH) -> str:
    """Cut out the middle of a long name, since names often differ only at one end."""
    text = escaped(name)
    if cell_len(text) <= width:
        return text
    start, end = set_cell_size(text, width // 2), set_cell_size(text[::-1], (width - 1) // 2)[::-1]
    return f"{start.rstrip()}…{end.lstrip()}"
