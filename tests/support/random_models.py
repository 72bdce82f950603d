"""Seeded random models, built without fitting, and rows that probe every edge of their groups."""

import math
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import cycle, product

import numpy as np
import polars as pl

from tablebayes.base.kinds import EPOCH, Kind, from_number
from tablebayes.base.reading_rules import ReadingRules
from tablebayes.model.conditions import Condition
from tablebayes.model.feature import Feature, columns_of
from tablebayes.model.groups import Categories, Intervals, Segments
from tablebayes.model.inputs import Column, Input
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import ModelState
from tablebayes.model.transforms import TRANSFORMS
from tablebayes.scoring.plan import Matcher

AWKWARD_TEXTS = (
    *("O'Neil", 'say "hi"', "back\\slash", "end\\", "two\nlines", "cr\r\nlf", "tab\tbed", "北京", "😀", "😁"),
    *("a", "A", "a ", " a", "á", "Éa", "Straße", "NULL", "None", "nan", "1", "01", "1.0", "true", "(missing)", "range"),
    *("${x}", "$$", "%s", "?", ":x", "{0}", "@", "-- no", "/* no */", "'; DROP TABLE t; --", "<&>]]>", "`tick`"),
)
AWKWARD_NAMES = (
    *("order", "select", "group", "class", "O'Neil", 'say "hi"', "`tick`", "back\\slash", "two\nlines", "年龄"),
    *("a.b", "50% off", "{0}", "@", "#", "<&>", "-- no", "/*", "input", "result", "value", "key", "found"),
    *("fields", "scores", "best", "total", "x1_order", "g1_order", "s1_a", "_0", "_slot_1", "score", "g", "field"),
)
OTHER_TEXTS = [
    "unseen",
    "NA",
    " N/A ",
    "Na",
    "\\N",
    "NaN",
    "o'NEIL  ",
    " True",
    "A ",
    "ä",
    "",
    " ",
    "\t\n",
    "\u3000\u00a0",
]
NOON = datetime(2021, 3, 14, 12)
# Of each kind: values to be categories, and values that are never one.
VALUES = {
    Kind.TEXT: (AWKWARD_TEXTS, OTHER_TEXTS),
    Kind.NUMBER: ((-math.inf, -7, 0, 0.1, 1, 2.5, 16_777_217, 1e20, math.inf), [-0.0, 3, 0.5, 1e-7, math.nan]),
    Kind.BOOLEAN: ((False, True), []),
    Kind.DATE: ((date(1969, 12, 31), date(1970, 1, 1), date(2024, 2, 29)), [date(2000, 1, 1)]),
    Kind.TIMESTAMP: ((datetime(1960, 1, 1), NOON, NOON + timedelta(microseconds=1)), [datetime(2000, 1, 1)]),
}
DTYPES = {
    Kind.TEXT: pl.String,
    Kind.NUMBER: pl.Float64,
    Kind.BOOLEAN: pl.Boolean,
    Kind.DATE: pl.Date,
    Kind.TIMESTAMP: pl.Datetime("us"),
}
MIXED = (Kind.NUMBER, Kind.TEXT, Kind.DATE, Kind.TIMESTAMP, Kind.BOOLEAN, Kind.NUMBER, Kind.TEXT)


def model_of(features, classes=("A", "B"), *, priors=None, adjustment=None, method="classic"):
    """A model with these features. Its classes are equally likely unless `priors` are given."""
    columns = tuple(column.name for column in columns_of(features))
    adjustment = np.zeros(len(classes)) if adjustment is None else np.array(adjustment)
    priors = None if priors is None else np.array(priors)
    counts = np.full(len(classes), 100.0)
    return ModelState(method, "y", tuple(sorted(classes)), counts, priors, adjustment, tuple(features), columns)


def feature_of(groups, counts, smoothing=1.0, weight=1.0):
    """`groups` is one column's, or a list of two. `counts` has an axis for each, and then one for the class."""
    sides = tuple(groups) if isinstance(groups, list) else (groups,)
    name = " & ".join(side.name for side in sides)
    return Feature.counted(name, sides, np.array(counts, float), Smoothing(smoothing), weight)


def random_model(seed, columns=14, classes=("A", "B", "C"), *, pairs=0, smoothing=1.0, kinds=MIXED, weighted=None):
    """`columns` is a number or a list of names. A model with pairs is weighted, unless told otherwise."""
    rng = np.random.default_rng(seed)
    weighted = bool(pairs) if weighted is None else weighted
    names = [f"c{number}" for number in range(columns)] if isinstance(columns, int) else columns
    sides = [[random_groups(rng, name, kind)] for name, kind in zip(names, cycle(kinds))]
    own = [side for (side,) in sides]
    chosen = {tuple(sorted(rng.choice(len(own), 2, replace=False))): None for _ in range(pairs)}
    for pair in chosen:
        sides.append([own[at] if rng.random() < 0.3 else random_groups(rng, names[at], own[at].kind) for at in pair])
    # Many strong features would leave every probability at 0 or 1, where errors cannot be seen.
    strength = min(1.0, 3 / math.sqrt(len(sides) or 1))
    features = []
    for groups in sides:
        shape = (*map(len, groups), len(classes))
        counts = np.round(40 * np.exp(strength * rng.normal(size=shape)))
        counts[rng.random(shape) < 0.15 * strength**4] = 0
        weight = rng.choice([0, *rng.uniform(0.05, 1.2, 9)]) if weighted else 1.0
        features.append(feature_of(groups, counts, smoothing, float(weight)))
    adjustment = rng.normal(size=len(classes)) * weighted
    priors = rng.dirichlet(np.full(len(classes), 5))
    return model_of(features, classes, priors=priors, adjustment=adjustment, method=["classic", "weighted"][weighted])


def with_fallbacks(model, seed=0):
    """The model with limits, groups of any other value and no-evidence points here and there."""
    rng = np.random.default_rng(seed)

    def changed(side):
        if rng.random() < 0.3:
            return side
        if isinstance(side, Categories):
            return replace(side, members=(*side.members[:-1], ()))
        last = max(side.cuts, default=0.0)
        return replace(side, limit=last + 3 if abs(last) < 1e12 else abs(last) * 2)

    features = [
        replace(
            feature,
            groups=tuple(map(changed, feature.groups)),
            no_evidence=rng.normal(size=len(model.classes)) if rng.random() < 0.7 else None,
        )
        for feature in model.features
    ]
    return replace(model, features=tuple(features), method="weighted")


def only_others():
    """Columns that store no value at all, and tell only whether there is one."""
    sides = [Categories(Input.of(str(kind), kind), ((),), missing=True) for kind in (Kind.TEXT, Kind.NUMBER)]
    return model_of([feature_of(side, [[9, 1], [2, 8]]) for side in sides])


def random_groups(rng, column, kind):
    missing = bool(rng.random() < 0.5)
    if kind.is_ordered and rng.random() < 0.75:
        return Intervals(
            Input.of(column, kind), _cuts(rng, kind, rng.integers(0 if missing else 1, 8)), missing=missing
        )
    known = VALUES[kind][0]
    values = [known[at] for at in rng.permutation(len(known))[: rng.integers(2, len(known) + 1)]]
    count = rng.integers(2, min(len(values), 8) + 1)
    return Categories(
        Input.of(column, kind), tuple(tuple(sorted(values[at::count])) for at in range(count)), missing=missing
    )


def _cuts(rng, kind, count):
    if kind is Kind.DATE:
        cuts = rng.integers(-5_000, 25_000, count)
    elif kind is Kind.TIMESTAMP:
        cuts = rng.integers(-(10**15), 2 * 10**15, count) // (step := rng.choice([1, 10**6], count)) * step / 1e6
    else:
        scales = rng.choice([1e-30, 1e-3, 1, 1, 1, 1e4, 1e18], count)
        cuts = [float(f"{x:.{rng.choice([0, 1, 5, 16])}e}") for x in rng.normal(size=count) * scales]
        cuts[:1] = [rng.choice([0, 0.3, *cuts[:1]])] * bool(count)
    return tuple(sorted({float(cut) for cut in cuts}))


def random_rows(model, seed, height=150):
    """Values on and next to each cut, each category, unseen values, infinities and every way to be missing."""
    rng = np.random.default_rng(seed)
    probes = {column: [None] for column in model.columns}
    for feature in model.shown:
        for groups in feature.groups:
            for own in (reader.groups for reader in Matcher(groups).readers):
                for column in own.input.columns:
                    probes[column.name] += _operands(rng, column.kind) if own.input.transform else _probes(own)
                    probes[column.name] += _named_missing(column)
    columns = [pl.Series("id", range(height))]
    for column, values in probes.items():
        values = list({repr(value): value for value in values}.values())
        picks = rng.permutation(max(height, len(values)))[:height] % len(values)
        is_long = any(isinstance(value, int) and abs(value) > 2**53 for value in values)
        dtype = pl.Int64 if is_long else DTYPES[model.columns[column]]
        columns.append(pl.Series(column, [values[at] for at in picks], dtype, strict=False))
    return pl.DataFrame(columns)


def _operands(rng, kind):
    return (
        [0.0, 0.1, 0.2, 0.3, 0.6, 0.8, 1.0, 2.5, -3.0, 6.0, 12.0, 1e9] if kind is Kind.NUMBER else _moments(rng, kind)
    )


def _moments(rng, kind):
    """Days on either side of 1970, leap days and the ends of months, at random times and on either side of midnight."""
    days = [date(2000, 2, 29), date(1900, 2, 28), date(1900, 3, 1), date(1969, 12, 31), date(2100, 3, 1)]
    days += [EPOCH.date() + timedelta(days=day) for day in rng.integers(-400, 400, 40).tolist()]
    times = [0, -1, 6 * 3600 * 10**6, *rng.integers(0, 86_400 * 10**6, 8).tolist()]
    moments = [datetime.combine(day, EPOCH.time()) + timedelta(microseconds=at) for day, at in zip(days, cycle(times))]
    return days if kind is Kind.DATE else moments


def _named_missing(column):
    words = column.rules.missing or ()
    if column.kind is Kind.TEXT:
        return [spelling for word in words for spelling in (word, f" {word} ", word.upper(), word.title())]
    return [from_number(number, column.kind) for number in column.missing_numbers]


def every_transform():
    """A model with each transform on each mix of the kinds that it takes, as intervals, categories and pairs."""
    rng = np.random.default_rng(0)
    sides = []
    # PMML and ONNX refuse a word among numbers, so it has tests of its own.
    for transform in (own for key, own in TRANSFORMS.items() if key != "word"):
        for kinds in product(*map(sorted, transform.takes)):
            input_ = Input(tuple(Column(f"{kind} {at}", kind) for at, kind in enumerate(kinds)), transform)
            sides.append(Intervals(input_, (-30.0, 0.0, 1.0, 2.5, 6.0, 11.0, 100.0), missing=True))
            sides.append(Categories(input_, ((1,), (2, 7), (0, 6, 12))))
    layout = [[side] for side in sides[::2]] + [[a, b] for a, b in zip(sides[1::2], sides[2::2], strict=False)]
    return model_of([feature_of(groups, rng.integers(20, 60, (*map(len, groups), 2))) for groups in layout])


def with_segments(seed=0):
    """A model with four tables of segments, which are random trees over inputs of every kind, and a ratio."""
    rng = np.random.default_rng(seed)
    model = with_fallbacks(random_model(seed, 7, pairs=1), seed)
    ratio = Input((Column("amount", Kind.NUMBER), Column("price", Kind.NUMBER)), TRANSFORMS["ratio"])
    own = [f for f in model.features[:7] if f.groups[0].kind is not Kind.NUMBER]  # a spreadsheet rounds their cuts
    sides = [
        *(feature.groups[0] for feature in own),
        Intervals(ratio, (0.5, 3.0), missing=True),
        Intervals(Input.of("size", Kind.NUMBER), (-2.5, 0.0, 0.3, 7.0), limit=1e4),
        Categories(Input.of("rooms", Kind.NUMBER), ((1,), (2, 7), (0.5, 12), ())),
    ]

    def rules(unused, depth):
        if not depth or (depth < 4 and rng.random() < 0.15):
            return [[]]
        side, rest = unused[0], [unused[1 + at] for at in rng.permutation(len(unused) - 1)]
        ordinary, cut, missing = side.definitions[: side.missing_slot], max(1, side.missing_slot // 2), rng.integers(3)
        halves = [_condition(side, own, missing == at) for at, own in enumerate((ordinary[:cut], ordinary[cut:]))]
        return [[half, *rule] for half in halves for rule in rules(rest, depth - 1)]

    features = []
    for number in range(4):
        segments = Segments.of(f"segments by {number}", rules(sides[2 * number :] + sides[: 2 * number], 4))
        counts, expected = rng.integers(5, 60, (len(segments), 3)), rng.dirichlet(np.full(len(segments), 9), 3).T
        more = {"expected": expected, "no_evidence": rng.normal(size=3) if number % 2 else None}
        features.append(Feature.counted(segments.name, (segments,), 1.0 * counts, Smoothing(apart=3), 0.8, **more))
    return model_of([*own, *features], model.classes, adjustment=model.adjustment, method="weighted")


def _condition(side, groups, missing):
    if isinstance(side, Intervals) and groups:
        return Condition(side.input, groups[0].low, groups[-1].high, missing=bool(missing))
    values, others = sorted(value for group in groups for value in group.values), any(not g.values for g in groups)
    return Condition(side.input, values=tuple(values), others=others, missing=bool(missing or not groups))


def with_named_missing():
    """Spellings that the user named as missing, in each kind of column that can have them."""
    rng = np.random.default_rng(0)
    rules = ReadingRules(missing=("-999", "unknown", "n.k. (?)", "1930-01-01"))
    day = Column("day", Kind.DATE, rules)
    sides = [
        Intervals(Input.of("size", Kind.NUMBER, rules), (-5.0, 5.0), missing=True),
        Categories.each_alone(Input.of("rooms", Kind.NUMBER, rules), [1, 2], missing=True),
        Categories.each_alone(Input.of("word", Kind.TEXT, rules), ["red", "Unknown", "NA"], missing=True),
        Categories.each_alone(Input.of("never blank", Kind.TEXT, rules), ["red", "Unknown"]),
        Intervals(Input((day,)), (0.0,), missing=True),
        Intervals(Input((day,), TRANSFORMS["weekday"]), (1.0, 5.0), missing=True),
    ]
    features = [feature_of(groups, rng.integers(5, 60, (len(groups), 2))) for groups in sides]
    return model_of(features)


def _probes(groups):
    if isinstance(groups, Categories):
        return [*groups.slot_of, *VALUES[groups.kind][1]]
    cuts = groups.cuts if groups.limit is None else (*groups.cuts, groups.limit)
    if groups.kind is Kind.NUMBER:
        near = [math.nextafter(cut, to) for cut in cuts for to in (-math.inf, cut, math.inf)]
        return [*near, 0.0, -0.0, -math.inf, math.inf, math.nan]
    if groups.kind is Kind.DATE:
        return [EPOCH.date() + timedelta(days=cut + step) for cut in (*cuts, 0) for step in (-1, 0, 1)]
    return [EPOCH + timedelta(seconds=cut, microseconds=step) for cut in (*cuts, 0) for step in (-1, 0, 1)]
