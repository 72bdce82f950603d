"""Charts, drawn by Pygal as inline SVG, so that they print and need no script. charts.css styles them."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style
from rich.cells import cell_len

from tablebayes.base.arrays import Floats
from tablebayes.base.formatting import count_text, escaped, percent
from tablebayes.evaluation.ranking import CalibrationBin
from tablebayes.report.formatting import PALETTE, colour, shortened

# Importing Pygal leaves a finder for its maps, of a kind so old that it breaks other programs' imports.
sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__module__ != "pygal"]

WIDTH, ROW, CELL = 380, 24, 7  # in pixels; CELL is a generous width for a Latin letter
LABEL_CELLS = 24
LEADERS = 4  # classes named in a bar, where there are too many to tell by colour
GREY = "#dfe3e8"
LONG_NUMBER = re.compile(r"(\.\d)\d+")


class Part(NamedTuple):
    """Of a stacked bar."""

    name: str
    chance: float
    colour: str


def class_bars(labels: Sequence[str], chances: Floats, classes: Sequence[str]) -> Markup:
    """A bar per label, divided among the classes."""
    chart = _bars(pygal.HorizontalStackedBar, labels, top=1, margin_right=20)
    room = (WIDTH - chart.config.margin_left - 20) / CELL
    rows = [_parts(row, classes) for row in chances[::-1]]
    for parts in zip(*rows, strict=True):
        chart.add("", [_bar(part, _inscription(part, room * part.chance, len(classes))) for part in parts])
    return _svg(chart, "The chance of each class in each group")


def chance_bars(labels: Sequence[str], chances: Floats, name: str, at: int) -> Markup:
    """A bar per label for one class, on a scale that suits a rare one. The first bar is the one to compare with."""
    top = next(top for top in (0.002, 0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1) if chances.max() <= top)
    chart = _bars(pygal.HorizontalBar, labels, top, margin_right=48, print_values_position="top")
    parts = [Part(name, chance, colour(at) if row else GREY) for row, chance in enumerate(chances.tolist())]
    chart.add("", [_bar(part, percent(part.chance, 0 if top > 0.1 else 1)) for part in parts[::-1]])
    return _svg(chart, f"The chance of {name} in each group", "one-class")


def roc(curves: Mapping[int, list[list[float]]]) -> Markup:
    """The curves come by their class's position."""
    chart = _square("False alarms, of the other rows", "Found, of the class's rows")
    for curve in curves.values():
        chart.add("", list(map(tuple, curve)), show_dots=False)
    return _svg(chart, "ROC curve", "square", [colour(at) for at in curves])


def calibration(bins: Sequence[CalibrationBin]) -> Markup:
    chart = _square("The model said", "It came true")
    most = max(each.rows for each in bins)
    dots = [
        {
            "value": (each.stated, each.observed),
            "node": {"r": round(2.5 + 7 * math.sqrt(each.rows / most), 1)},
            "tooltip": f"Said {percent(each.stated)}, true {percent(each.observed)}, rows {count_text(each.rows)}",
        }
        for each in bins
    ]
    chart.add("", dots, stroke=False)
    return _svg(chart, "Calibration", "square")


def _parts(chances: Floats, classes: Sequence[str]) -> list[Part]:
    if len(classes) <= len(PALETTE):
        return [Part(name, float(chances[at]), colour(at)) for at, name in enumerate(classes)]
    leaders = np.argsort(-chances, kind="stable")[:LEADERS].tolist()
    parts = [Part(classes[at], float(chances[at]), colour(at)) for at in leaders]
    return [*parts, Part("others", float(np.delete(chances, leaders).sum()), GREY)]


def _inscription(part: Part, cells: float, classes: int) -> str:
    """The most that fits. A few classes have a legend, so they can do without their names."""
    name, share = escaped(part.name), percent(part.chance, 0)
    texts = (f"{name}: {share}", share if classes <= len(PALETTE) else name, share)
    return next((text for text in texts if cell_len(text) + 1 <= cells), "")


def _bar(part: Part, text: str) -> dict[str, Any]:
    tooltip = f"{shortened(part.name, 80)}: {percent(part.chance)}"
    return {"value": part.chance, "style": f"fill:{part.colour}", "tooltip": tooltip, "formatter": lambda _: text}


def _bars(kind: Any, labels: Sequence[str], top: float, **options: Any) -> Any:
    texts = [shortened(label, LABEL_CELLS) for label in labels]
    left = 10 + CELL * max(10, *map(cell_len, texts))
    height = ROW * len(labels) + 22
    chart = _chart(
        kind, height=height, range=(0, top), print_values=True, margin_left=left, margin_bottom=22, **options
    )
    chart.x_labels = texts[::-1]  # Pygal starts from the bottom
    chart.y_labels = _ticks(top, 2)
    return chart


def _square(across: str, up: str) -> Any:
    """From 0 to 100% both ways, with the diagonal as the first series."""
    margins = {"margin_left": 62, "margin_bottom": 46, "margin_right": 20, "margin_top": 8}
    chart = _chart(pygal.XY, height=330, range=(0, 1), xrange=(0, 1), x_title=across, y_title=up, **margins)
    chart.x_labels = chart.y_labels = _ticks(1, 4)
    chart.add("", [(0, 0), (1, 1)], show_dots=False)
    return chart


def _ticks(top: float, steps: int) -> list[dict[str, Any]]:
    return [{"value": value, "label": f"{value * 100:g}%"} for value in np.linspace(0, top, steps + 1).tolist()]


def _chart(kind: Any, **options: Any) -> Any:
    # Pygal sizes margins by counting characters, which is wrong for Chinese. So it is told that text takes no room.
    style = Style(label_font_size=0, major_label_font_size=0, value_font_size=0, title_font_size=0.01)
    bare = {"js": [], "css": [], "show_legend": False, "truncate_label": -1, "margin": 0, "spacing": 0}
    return kind(width=WIDTH, style=style, **bare, **options)


def _svg(chart: Any, description: str, kind: str = "", lines: Sequence[str] = ()) -> Markup:
    """`lines` colours the series after the first."""
    root = chart.render_tree()
    _trim(root)
    paths = [path for path in root.iter("path") if "reactive" in path.get("class", "")]
    for path, line in zip(paths[1:], lines, strict=False):
        path.set("style", f"stroke:{line}")
    root.attrib.update({"class": f"chart {kind}", "role": "img", "aria-label": escaped(description)})
    return Markup(etree.tostring(root, encoding="unicode"))


def _trim(node: Any) -> None:
    """Take out what only Pygal's own script and styles read, which is most of a chart."""
    for child in list(node):
        _trim(child)
        is_empty = child.tag in ("g", "text") and not (len(child) or child.text)
        is_stray_title = child.tag == "title" and node.get("class") not in ("bar", "dots")
        if is_empty or is_stray_title or child.tag in ("defs", "desc") or child.get("class") == "tooltip":
            node.remove(child)
    is_bar = node.tag == "rect" and node.get("class") != "background"
    for name, value in list(node.items()):
        if not value or name in ("id", "rx", "ry") or (is_bar and name == "class"):
            del node.attrib[name]
        elif name in ("x", "y", "cx", "cy", "width", "height", "d", "transform"):
            node.set(name, LONG_NUMBER.sub(r"\1", value))
