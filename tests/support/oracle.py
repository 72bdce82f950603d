"""Slow and obvious versions of counting and scoring, which read nothing but the two printed tables."""

import math
from collections import Counter
from datetime import date, datetime


def is_in(value, line, suffix=""):
    """Whether a value belongs to the group that a line of the feature table defines."""
    low, high, values, missing = (line[name + suffix] for name in ("low", "high", "values", "missing"))
    if value is None or value != value or value == "":
        return missing
    if missing:
        return False
    if values == []:  # any other value, which is listed after the values that have a group
        return True
    if values is not None:
        return (str(value).lower() if isinstance(value, bool) else str(value)) in values
    if isinstance(value, datetime):
        value = (value - datetime(1970, 1, 1)).total_seconds()
    elif isinstance(value, date):
        value = (value - date(1970, 1, 1)).days
    return (low is None or value > low) and (high is None or value <= high)


def matches(row, line):
    first = is_in(row[line["column"]], line)
    return first and (line["column_2"] is None or is_in(row[line["column_2"]], line, "_2"))


def lines_of(row, lines):
    """For each feature and class, the position of the first line that takes the row. "(no evidence)" takes any."""
    found = {}
    for at, line in enumerate(lines):
        if line["probability"] is None or matches(row, line):
            found.setdefault((line["feature"], line["class"]), at)
    return found.values()


def recount(model, data, target="y"):
    """The feature table's `count` column, counted afresh from its definitions."""
    rows = data.to_dicts()
    lines = model.feature_table().to_dicts()
    counts = Counter(at for row in rows for at in lines_of(row, lines) if lines[at]["class"] == row[target])
    return [None if line["probability"] is None else counts[at] for at, line in enumerate(lines)]


def scores(model, data):
    lines = model.feature_table().to_dicts()
    result = []
    for row in data.to_dicts():
        total = Counter(dict(model.class_table().select("class", "points").rows()))
        for at in lines_of(row, lines):
            total[lines[at]["class"]] += lines[at]["points"]
        result.append([total[label] for label in model.classes])
    return result


def probabilities(model, data):
    odds = [[math.exp(score - max(row)) for score in row] for row in scores(model, data)]
    return [[odd / sum(row) for odd in row] for row in odds]
