"""Class labels: how they are written, found and returned."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import not_found
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Value, text_of


def class_name(label: Value) -> str:
    """A class as it is written in a heading, such as p_<class>."""
    return str(label)


def find_class(given: Any, classes: Sequence[Value]) -> Value:
    found = class_meant(given, classes)
    if found is None:
        raise not_found("class", given, classes)
    return found


def class_meant(given: Any, classes: Sequence[Value]) -> Value | None:
    """Return the class that a user means, who may have typed it as text or in another letter case; or None."""
    if given in classes:
        return classes[classes.index(given)]
    spellings = {spell(label): label for label in classes for spell in (class_name, text_of)}
    text = str(given) if str(given) in spellings else by_folded(map(text_of, classes)).get(fold(str(given)))
    return None if text is None else spellings[text]


def positive_position(given: str | None, classes: Sequence[Value], sizes: Floats) -> int | None:
    """Of two classes, return the position of the one that was given, or else of the rarer, or else of the second."""
    if len(classes) != 2:
        return None
    label = None if given is None else class_meant(given, classes)
    return int(sizes[1] <= sizes[0]) if label is None else classes.index(label)


def sorted_classes(labels: Iterable[Value]) -> tuple[Value, ...]:
    """Return the distinct labels, sorted and of one type. Where 1 and 1.0 both occur, the first stands."""
    classes = sorted(dict.fromkeys(labels))
    if any(isinstance(label, float) for label in classes):
        return tuple(float(label) for label in classes)  # type: ignore[arg-type]
    return tuple(classes)


def label_array(classes: Sequence[Value]) -> NDArray[Any]:
    if isinstance(classes[0], date):
        return np.array(classes, "datetime64[us]" if isinstance(classes[0], datetime) else "datetime64[D]")
    return np.array(classes, object if isinstance(classes[0], str) else None)
