"""A model with everything that is hard to write down, and rows that visit all its corners."""

from datetime import date, datetime

import numpy as np
import polars as pl

import tablebayes as tb
from tablebayes.base.kinds import Kind
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import ModelState

WORDS = [
    *["*", "?", "a", "A", "007", "7", "=1+1", "@home", "-", "+44 20", "'=x", "NA", "null", " padded ", "New York"],
    *['say "hi"', '"quoted"', "a, b", "[x]", "{y, z}", "(missing)", "<= 30", "北京", "two\nlines", "#N/A", "TRUE"],
    *["<r><t>x</t></r>", "_x0041_", "bell\x07", "x & y", "cr\r\nlf", "tab\tbed", "1e5", "2024-01-05", "~*"],
]
MANY = [f"town {number}" for number in range(4000)]
DAYS = [date(2024, 1, 31), date(2024, 2, 1), date(1969, 12, 31), date(1970, 1, 1), date(2030, 5, 5)]
NOON = datetime(2024, 3, 1, 12, 30)
CHOICES = {
    "word": [*WORDS, "new york", " NEW YORK ", "New  York", "padded", "unseen", "**", " a", "  "],
    "town": ["town 0", "town 1", "town 3999", "TOWN 2", "town 4000", "town*"],
    "size": [-1e300, -2.5, -2.4999, 0.0, 0.3, 0.3000001, 30.0, 1e9],
    "rooms": [1.0, 2.0, 2.5, 3.0, 0.0],
    "member": [True, False],
    "day": DAYS,
    "holiday": DAYS,
    "seen": [NOON, NOON.replace(second=1), NOON.replace(minute=29), datetime(1999, 1, 1)],
    "=uncut": [1.0, 5.0],
    "only paired": [0.5, 1.0, 1.5],
}


def awkward_model(classes=(" NA", "007", "=1+1"), seed=0):
    rng = np.random.default_rng(seed)
    word = Categories.each_alone(Input.of("word", Kind.TEXT), WORDS, missing=True)
    member = Categories.each_alone(Input.of("member", Kind.BOOLEAN), [True, False])
    uncut = Intervals(Input.of("=uncut", Kind.NUMBER), (), missing=True)
    word_sets = Categories(Input.of("word", Kind.TEXT), (("*", "a", "007"), ("x & y",), ("A", "New York")))
    features = [
        (word,),
        (Categories(Input.of("town", Kind.TEXT), (tuple(MANY[::2]), tuple(MANY[1::2]))),),
        (Intervals(Input.of("size", Kind.NUMBER), (-2.5, 1e-20 / 3, 0.1 + 0.2, 30.0), (-5.0, 50.0), missing=True),),
        (Categories(Input.of("rooms", Kind.NUMBER), ((1,), (2.5, 3))),),
        (member,),
        (Intervals(Input.of("day", Kind.DATE), (-1.0, 19753.0)),),
        (Categories.each_alone(Input.of("holiday", Kind.DATE), DAYS[:3]),),
        (Intervals(Input.of("seen", Kind.TIMESTAMP), (1709296200.0,), missing=True),),
        (uncut,),
        (word_sets, Intervals(Input.of("size", Kind.NUMBER), (0.0, 30.0), missing=True)),
        (Intervals(Input.of("only paired", Kind.NUMBER), (1.0,), missing=True), member),
        (uncut, word_sets),
    ]
    counted = []
    for at, groups in enumerate(features):
        counts = rng.integers(1, 40, (*map(len, groups), len(classes))).astype(float)
        has_zeros = at in (3, 9)
        if has_zeros:
            counts[(0,) * len(groups) + (0,)] = 0
            counts[1:, ..., -1] = 0
        weight = 0.0 if groups[0].name == "holiday" else rng.uniform(0.2, 1.2)
        name = " × ".join(side.name for side in groups)
        counted.append(Feature.counted(name, groups, counts, Smoothing(0.0 if has_zeros else 0.5), weight))
    class_counts = rng.integers(20, 90, len(classes)).astype(float)
    adjustment = rng.normal(size=len(classes))
    return tb.Model(
        ModelState("weighted", "y", classes, class_counts, None, adjustment, tuple(counted), tuple(CHOICES))
    )


def awkward_rows(height=400, seed=0):
    """Each column takes its choices and null in turn, in an order of its own."""
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            column: [[*choices, None][at % (len(choices) + 1)] for at in rng.permutation(height)]
            for column, choices in CHOICES.items()
        }
    )
