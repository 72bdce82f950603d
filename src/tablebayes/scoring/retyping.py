"""What a category becomes when another reader has given its column a type."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal

from tablebayes.base.folding import fold
from tablebayes.base.kinds import Value, text_of
from tablebayes.io.convert import TRUTHS

DECIMAL = re.compile(r"[-+]?[0-9]{1,18}(?:\.[0-9]{1,9})?")


def retyped_slots(slots: Mapping[str, int], categories: Iterable[Value]) -> dict[str, int]:
    """Give slots to what other readers make of folded categories: true of yes, 7 of 007, and 1.5 of 1.50.

    A form that is a category itself, or that two categories share, gets none.
    """
    # Among other words, y and f are only letters, and no reader makes a number of 007.
    is_boolean = {"yes", "no"} <= slots.keys() or slots.keys() <= TRUTHS.keys()
    are_numbers = all(map(DECIMAL.fullmatch, slots))
    found: dict[str, set[int]] = {}
    for key, slot in slots.items():
        forms = [text_of(TRUTHS[key]), str(int(TRUTHS[key]))] if is_boolean and key in TRUTHS else []
        if are_numbers:
            forms.append(f"{Decimal(key).normalize():f}")
        for form in forms:
            if form not in slots:
                found.setdefault(form, set()).add(slot)
    taken = {fold(str(text)) for text in categories} if found else ()
    return {form: min(own) for form, own in found.items() if len(own) == 1 and form not in taken}
