"""A model's two tables, and how to use them by hand."""

from collections.abc import Callable, Iterator, Sequence

from rich.console import Group, RenderableType

from tablebayes.base.errors import counted, listed, quoted
from tablebayes.base.formatting import count_text
from tablebayes.model.feature import NO_EVIDENCE_LABEL
from tablebayes.model.summary import BY_HAND_WITH_SEGMENTS, FeatureSummary, Summary, by_hand, idle_features
from tablebayes.terminal.style import Numbers, WideTable, heading, plain, probability_text, table

MANY_CLASSES = 30  # with more, even one feature's table is too long for a first look
FEW_TERMS = 6  # for each class, where there are more classes than that
TEXTBOOK = "For the textbook formula on raw frequencies, fit with --method classic --smoothing 0."


def model_view(summary: Summary, tables: int | None = 3, groups: int | None = 12, ranks: int | None = 30) -> Group:
    """At most `ranks` classes and features are listed, `tables` features shown, and `groups` rows of each."""
    return Group(*_model(summary, tables, groups, ranks))


def features_view(summary: Summary, names: Sequence[str]) -> Group:
    """Show these features in full, with their counts."""
    features = {feature.name: feature for feature in summary.features}
    return Group(*(part for name in names for part in _feature(summary, features[name], None, in_full=True)))


def title(summary: Summary) -> RenderableType:
    target = "" if summary.target is None else f' for "{summary.target}"'
    rows = "" if summary.rows is None else f", from {counted(summary.rows, 'row')}"
    return plain(f"{summary.method.capitalize()} naive Bayes{target}{rows}", "bold")


def _model(summary: Summary, tables: int | None, groups: int | None, ranks: int | None) -> Iterator[RenderableType]:
    yield title(summary)

    yield heading("Class table")
    yield _classes(summary, ranks)
    if ranks and len(summary.classes) > ranks:
        yield plain(f"and {len(summary.classes) - ranks:,} more", "dim")
    if tables and len(summary.classes) > MANY_CLASSES:
        tables = 0

    used = [feature for feature in summary.features if feature.weight]
    yield heading("Features, by importance")
    yield _ranking(used[:ranks]) if used else plain("None tells more than chance, so the model gives the class shares.")
    if unranked := len(used) - len(used[:ranks]):
        yield plain(f"and {unranked:,} more", "dim")
    yield from _unused(summary)

    for feature in used[:tables]:
        yield from (_telling_terms if feature.telling_terms else _feature)(summary, feature, groups)
    yield plain("")
    if unshown := len(used) - len(used[:tables]):
        yield plain(f"{counted(unshown, 'more table')} not shown.", "dim")
    yield plain(by_hand(summary))
    if summary.rows is not None:
        yield plain(TEXTBOOK, "dim")


def _classes(summary: Summary, most: int | None) -> RenderableType:
    classes = summary.classes[:most]
    columns = {"class": [c.name for c in classes]}
    if summary.rows is not None:
        columns["count"] = [count_text(c.count) for c in classes]
    columns["probability"] = [probability_text(c.probability) for c in classes]
    if summary.method == "weighted":
        columns["adjustment"] = [f"{c.adjustment:.4f}" for c in classes]
        columns["points"] = [f"{c.points:.4f}" for c in classes]
    return table(list(columns), zip(*columns.values(), strict=True))


def _ranking(features: Sequence[FeatureSummary]) -> RenderableType:
    rows = [[f.name, f.type, f"{len(f.groups):,}", f.weight_text, f"{f.importance:.1%}"] for f in features]
    return table(["feature", "type", "groups", "weight", "importance"], rows, labels=2)


def _unused(summary: Summary) -> Iterator[RenderableType]:
    for reason, features in idle_features(summary).items():
        yield plain(f"{reason}: " + listed((f'"{feature.name}" ({feature.type})' for feature in features), 20))
    for reason in dict.fromkeys(summary.left_out.values()):
        yield plain(f"Left out ({reason}): {quoted((c for c, why in summary.left_out.items() if why == reason), 20)}")
    if summary.likely_leaks:
        yield plain(f"Likely leak, as it alone nearly determines the target: {quoted(summary.likely_leaks)}", "yellow")


def _telling_terms(summary: Summary, feature: FeatureSummary, most: int | None) -> Iterator[RenderableType]:
    """List for each class the terms that speak most for it, each with its effect."""
    rows = []
    for at, slots in enumerate(feature.telling_terms or ()):
        slots = slots[: FEW_TERMS if len(summary.classes) > FEW_TERMS else most]
        terms = (f"{feature.groups[slot]} {feature.effect(slot, at):+.1f}" for slot in slots)
        rows.append([summary.classes[at].name, ",  ".join(terms)])
    yield heading(feature.name) + plain(f"  the most telling of {counted(len(feature.groups), 'term')}", "dim")
    yield table(["class", "terms, each with its points above the average class's"], rows, labels=2)


def _feature(
    summary: Summary, feature: FeatureSummary, most: int | None, in_full: bool = False
) -> Iterator[RenderableType]:
    is_weighted = summary.method == "weighted"
    largest = sorted(range(len(feature.groups)), key=lambda at: -feature.share[at])
    shown = sorted(largest[:most])

    labels = [feature.groups[at] for at in shown] + [NO_EVIDENCE_LABEL] * bool(feature.no_evidence)

    def column(texts: list[str]) -> list[str]:
        return texts + [""] * (len(labels) - len(texts))

    def by_class(
        title: str, numbers: list[list[float]], text: Callable[[float], str], last: list[float] | None = None
    ) -> list[Numbers]:
        lines = [numbers[at] for at in shown] + ([last] if last else [])
        names = (title.replace("class", c.name) for c in summary.classes)
        return [(name, column([text(line[c]) for line in lines])) for c, name in enumerate(names)]

    sections: list[list[Numbers]] = [[("P(group)", column([probability_text(feature.share[at]) for at in shown]))]]
    if in_full and feature.counts is not None:
        sections.append(by_class("count class", feature.counts, count_text))
    sections.append(by_class("P(group | class)", feature.probability, probability_text))
    if feature.expected:
        sections.append(by_class("expected class", feature.expected, probability_text))
    if feature.term_weights:
        sections.append([("weight", column([f"{feature.term_weights[at]:g}" for at in shown]))])
    if in_full or is_weighted:
        sections.append(by_class("points class", feature.points, "{:.4f}".format, feature.no_evidence))

    yield heading(feature.name) + plain(f"  weight {feature.weight_text}" if is_weighted else "", "dim")
    yield WideTable("group", labels, sections)
    if len(shown) < len(largest):
        yield plain(f"and {counted(len(largest) - len(shown), 'smaller group')}", "dim")
    if in_full and feature.smoothing:
        yield plain(f"P(group | class) = {feature.smoothing}", "dim")
    if in_full and feature.expected:
        yield plain(BY_HAND_WITH_SEGMENTS, "dim")
