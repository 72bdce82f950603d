"""What a notebook shows: the report in a frame of its own, and the terminal's views as real tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

from rich.console import Group
from rich.table import Table
from rich.text import Text

from tablebayes.base.atomic import PathLike, replacing
from tablebayes.base.formatting import escaped
from tablebayes.terminal.style import WideTable

# The sandbox lets the form run, and keeps the page and the notebook from each other's styles and scripts.
FRAME = (
    '<iframe title="Report" sandbox="allow-scripts" srcdoc="{}" '
    'style="width:100%;height:720px;border:1px solid #d5dae1;border-radius:8px;resize:vertical"></iframe>'
)


@dataclass(frozen=True, repr=False)
class Report:
    """One HTML page, which a notebook shows inline."""

    html: str

    def save(self, path: PathLike) -> None:
        """Write the page. A file is replaced whole, or not at all."""
        with replacing(path) as draft:
            draft.write_bytes(self.html.encode())

    def __repr__(self) -> str:
        return '<Report: a notebook shows it, and .save("report.html") writes it>'

    def _repr_html_(self) -> str:
        # In a frame, a link to #features would otherwise lead to the notebook's own address.
        return FRAME.format(escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)))


def as_html(view: Group) -> str:
    """Turn a terminal's view into paragraphs and tables, which take the notebook's own styles."""
    # The classes keep Jupyter from reading text between two $ signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(_elements(view))}</div>'


def _elements(part: object) -> Iterator[str]:
    if isinstance(part, Group):
        for inner in part.renderables:
            yield from _elements(inner)
    elif isinstance(part, Table):
        yield _table([(own.header, list(own.cells), own.justify) for own in part.columns])
    elif isinstance(part, WideTable):
        numbers = [(name, cells, "right") for section in part.sections for name, cells in section]
        yield _table([(part.corner, part.labels, "left"), *numbers])
    elif isinstance(part, Text) and (text := part.plain.strip()):
        is_heading = "bold" in [part.style, *(span.style for span in part.spans)]
        yield f"<p><b>{escape(text)}</b></p>" if is_heading else f"<p>{escape(text)}</p>"


def _table(columns: Sequence[tuple[object, Sequence[object], str]]) -> str:
    """Each column is a heading, its cells, and the side that they keep to."""
    headings, cells, sides = zip(*columns, strict=True)

    def row(tag: str, texts: Iterable[object]) -> str:
        pairs = zip(texts, sides, strict=True)
        inside = "".join(f'<{tag} style="text-align:{side}">{escape(escaped(text))}</{tag}>' for text, side in pairs)
        return f"<tr>{inside}</tr>"

    body = "".join(row("td", texts) for texts in zip(*cells, strict=True))
    return (
        f'<div style="overflow-x:auto"><table><thead>{row("th", headings)}</thead><tbody>{body}</tbody></table></div>'
    )
