"""Options that several commands share, and the small notations in which they are typed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from tablebayes.base.errors import TableBayesError
from tablebayes.base.folding import fold

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file, or a folder of its CSV tables.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Target = Annotated[
    str | None,
    typer.Option("--target", "-t", metavar="COLUMN", help="The true classes. The default is the model's target."),
]
Folds = Annotated[
    int | None,
    typer.Option("--cv", metavar="FOLDS", help="Cross-validate. The default is 5 folds on training rows, else 0."),
]
Jobs = Annotated[int | None, typer.Option("--jobs", help="Threads to use. The default is one per core.")]
Weight = Annotated[
    str | None,
    typer.Option("--sample-weight", metavar="COLUMN", help="A column of weights: 3 is three rows."),
]
Threshold = Annotated[
    str | None,
    typer.Option(
        metavar="[CLASS=]P",
        help="Predict the class (of two, by default the second) from this probability up.",
    ),
]
Costs = Annotated[
    list[str] | None,
    typer.Option(
        "--cost",
        metavar="ACTUAL:PREDICTED=COST",
        help="Predict the class of least expected cost. Repeat it; other mistakes cost 1.",
    ),
]
ReasonCount = Annotated[
    int,
    typer.Option(
        "--reasons", metavar="N", min=0, max=100, help="Also write the N columns that did most for the answer."
    ),
]
ReasonsFor = Annotated[
    str | None,
    typer.Option(metavar="CLASS", help='Give the reasons for this class, or for the "positive" one, in every row.'),
]


def refuse_overwriting(model: Path, output: Path) -> None:
    """The model may not have been saved yet."""
    first, second = model.expanduser().resolve(), output.expanduser().resolve()
    if first == second or (first.exists() and second.exists() and first.samefile(second)):
        raise TableBayesError(f'"{output}" is the model itself; choose another output')


def column_names(given: Sequence[str] | None, known: Sequence[str]) -> list[str]:
    """A repeated option, each a name or a list with commas. A real name may hold commas itself."""
    names = {fold(name) for name in known}
    return list(
        dict.fromkeys(name for text in given or () for name in ([text] if fold(text) in names else text.split(",")))
    )


def number(text: str, option: str, example: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise TableBayesError(f'"{text}" is not a number; write it as in {option} {example}') from None


def threshold_in(text: str | None) -> float | dict[str, float] | None:
    if text is None:
        return None
    label, _, least = text.rpartition("=")
    value = number(least, "--threshold", "yes=0.3")
    return {label: value} if label else value


def costs_in(texts: Sequence[str] | None, classes: Sequence[object]) -> dict[tuple[str, str], float] | None:
    if not texts:
        return None
    costs = {}
    names = {fold(str(label)) for label in classes}
    for text in texts:
        mistake, _, cost = text.rpartition("=")
        splits = [(mistake[:at], mistake[at + 1 :]) for at, character in enumerate(mistake) if character == ":"]
        if not splits:
            raise TableBayesError(f'cannot read the cost "{text}"; write it as in --cost yes:no=5')
        # A class may have a colon in its name.
        best = max(splits, key=lambda split: sum(fold(name) in names for name in split))
        costs[best] = number(cost, "--cost", "yes:no=5")
    return costs
