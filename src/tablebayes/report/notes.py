"""Taking cells and file names out of notes, since a report is made to be shared."""

import re
from collections.abc import Iterable

from tablebayes.model.classes import class_name
from tablebayes.model.groups import Categories
from tablebayes.model.state import ModelState

WITHHELD = "[…]"
QUOTATION = re.compile(r'"([^"]*)"')
ADDRESS = re.compile(r"\S*[/\\@]\S*")  # a path, a URL or an e-mail address


def shareable(notes: Iterable[str], model: ModelState) -> list[str]:
    """Return the notes with nothing quoted in them but what the model itself names.

    Notes put users' text in double quotes. This lists what may stay and not what must go, so a new note is covered too.
    """
    names = {*model.known_columns, *model.left_out, model.target, model.recipe.weight, *map(class_name, model.classes)}
    names |= {feature.name for feature in model.features}
    sides = (side for feature in model.scored for side in feature.groups if isinstance(side, Categories))
    names |= {str(value) for side in sides for value in side.slot_of}
    return list(dict.fromkeys(_without_private(note, names) for note in notes))


def _without_private(note: str, names: set[str | None]) -> str:
    # A cell may hold quotes of its own, so all goes from the first unknown quotation to the last.
    masked = QUOTATION.sub(lambda found: "_" * len(found[0]) if found[1] in names else found[0], note)
    first, last = masked.find('"'), masked.rfind('"')
    spans = [found.span() for found in ADDRESS.finditer(masked) if not first <= found.start() <= last]
    spans += [(first, last + 1 if last > first else len(note))] if first >= 0 else []
    parts, end = [], 0
    for start, stop in sorted(spans):
        parts += [note[end:start], WITHHELD]
        end = max(end, stop)
    return "".join([*parts, note[end:]])
