"""A new model on one screen, however many columns and classes it has: how good it is, and what matters most."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from math import isclose

import numpy as np
from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console, Group, RenderableType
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
NAME_WIDTH = 24  # of a class
FEATURE_WIDTH = 32
MOST_LINES, MOST_RULE_LINES = 2, 3  # that a feature's name or sign may wrap to


def fit_view(summary: Summary, estimate: Estimate | None) -> Group:
    largest = sorted(summary.classes, key=lambda class_: -class_.probability)
    shares = [f'"{_short(class_.name)}" {percent(class_.probability)}' for class_ in largest]
    are_counted = all(isclose(class_.probability * (summary.rows or 0), class_.count or 0) for class_ in largest)
    return Group(
        title(summary),
        _line(counted(len(shares), "class", "classes") + ("" if are_counted else ", with the priors"), shares),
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
    names = [_wrapped(feature.name, FEATURE_WIDTH) for feature in shown]
    room = WIDTH - max(cell_len(line) for name in [*names, ["feature"]] for line in name) - len("    importance")
    rows = [
        line
        for name, feature in zip(names, shown, strict=True)
        for line in zip_longest(name, _saying(summary, feature, room), [percent(feature.importance)], fillvalue="")
    ]
    yield table(["feature", "what it says most", "importance"], rows, labels=2)
    if rest:
        yield plain(f"and {len(rest):,} more, with {percent(sum(feature.importance for feature in rest))}", "dim")


def _saying(summary: Summary, feature: FeatureSummary, room: int) -> list[str]:
    """Return the lines of as many signs as fit in one, and at least of the first."""
    signs = _signs(summary, feature)
    text = ", ".join(signs[: _count_fitting(signs, room)])
    if not feature.expected:
        return _wrapped(text, room)
    lines = _lines(text, room)  # a part of a rule would mislead
    return lines if len(lines) <= MOST_RULE_LINES else [f"{counted(len(feature.groups), 'long rule')}; run show"]


def _signs(summary: Summary, feature: FeatureSummary) -> list[str]:
    """List groups, each with the class that it speaks for: a class once, and the most telling first."""
    if feature.telling_terms:
        best = [(slots[0], class_) for class_, slots in enumerate(feature.telling_terms) if slots]
    else:
        points, chances = np.array(feature.points), np.array(feature.probability)
        behind = (points - points.max(axis=1, keepdims=True)).clip(min=-DECISIVE)
        priors = np.array([class_.probability for class_ in summary.classes])
        # A pair's or a segment's points can favour a class that is rare in the group, which would read as false.
        speaks = (behind == 0) & (chances > (chances @ priors)[:, None])
        # A group must hold many of the class's rows, or a fluke would come first. So would a tiny class among several.
        strengths = -behind.mean(axis=1, keepdims=True) * chances * speaks
        strengths *= np.sqrt(priors) if summary.positive is None else 1
        order = np.argsort(-strengths.max(axis=0), kind="stable")
        best = [(int(strengths[:, class_].argmax()), class_) for class_ in order if strengths[:, class_].any()]
    return [f"{feature.groups[group]} → {_short(summary.classes[class_].name)}" for group, class_ in best]


def _unused(summary: Summary) -> Iterator[RenderableType]:
    reasons: dict[str, list[str]] = {}
    for column, why in summary.left_out.items():
        reasons.setdefault(f"Left out ({why})", []).append(column)
    reasons |= {reason: [feature.name for feature in own] for reason, own in idle_features(summary).items()}
    lines = list(reasons.items())
    if len(lines) > MOST_REASONS:
        lines[MOST_REASONS - 1 :] = [
            ("Also without a weight", [name for _, own in lines[MOST_REASONS - 1 :] for name in own])
        ]
    for reason, names in lines:
        yield _line(reason, [f'"{_short(name, FEATURE_WIDTH)}"' for name in names])


def _line(opening: str, items: list[str]) -> Text:
    """List as many items as one line holds, and count the others."""
    whole = plain(f"{opening}: {', '.join(items)}")
    if whole.cell_len <= WIDTH:
        return whole
    room = WIDTH - len(f"{opening}:  and {len(items):,} more")
    kept = _count_fitting(items, room)
    return plain(f"{opening}: {', '.join(items[:kept])}" + f" and {len(items) - kept:,} more" * (kept < len(items)))


def _wrapped(text: str, width: int) -> list[str]:
    """Break a text into a few lines. Only one that is too long for them loses its middle."""
    if len(lines := _lines(text, width)) <= MOST_LINES:
        return lines
    return chop_cells(_short(text, MOST_LINES * (width - 1)), width)


def _lines(text: str, width: int) -> list[str]:
    return [line.plain.rstrip() for line in plain(text).wrap(Console(), width)]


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
