"""Bringing the documents of earlier format versions up to date, one version at a time."""

from collections.abc import Callable
from typing import Any

Document = dict[str, Any]


def _from_version_1(old: Document) -> Document:
    """Version 1 named a column in each grouping, and had one set of reading rules for the whole table."""
    recipe = dict(old["recipe"])
    rules = {name: recipe.pop(name) for name in ("missing", "letter_case", "date_format")}
    kinds = {groups["column"]: groups["type"] for feature in old["features"] for groups in feature["groups"]}
    return old | {
        "version": 2,
        "recipe": recipe | {"entity": None, "time": None, "not_derived": []},
        "observation": None,
        "fitted_rows": sum(old["class_counts"] or ()) if old["method"] == "weighted" else None,
        "target_rules": rules,
        "column_order": old["inputs"],
        "inputs": [{"name": name, "type": kind, **rules} for name, kind in kinds.items()],
        "features": [
            feature | {"groups": [groups | {"input": groups["column"]} for groups in feature["groups"]]}
            for feature in old["features"]
        ],
    }


MIGRATIONS: dict[int, Callable[[Document], Document]] = {1: _from_version_1}
