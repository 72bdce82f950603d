"""Pointing out classes and categories that may be one word typed in two ways."""

from collections.abc import Collection

from tablebayes.base.errors import quoted
from tablebayes.base.kinds import Value
from tablebayes.model.groups import Categories
from tablebayes.model.state import ModelState


def spelling_notes(model: ModelState) -> list[str]:
    sides = (feature.groups[0] for feature in model.shown if not feature.is_pair)
    columns: dict[str, Collection[Value]] = {"the target": model.classes}
    columns |= {f'"{side.name}"': side.slot_of for side in sides if isinstance(side, Categories)}
    return [
        f"Kept {quoted(twins)} apart in {column}, though they differ only in letter case or padding; "
        "--letter-case lower reads them as one."
        for column, values in columns.items()
        if (twins := _first_lookalikes(values))
    ]


def _first_lookalikes(values: Collection[Value]) -> tuple[str, ...]:
    seen: dict[str, str] = {}
    for value in values:
        if isinstance(value, str) and (twin := seen.setdefault(value.strip().lower(), value)) != value:
            return twin, value
    return ()
