"""`tablebayes fit`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from tablebayes.api import library
from tablebayes.base.errors import TableBayesError, counted
from tablebayes.cli.console import say, say_all, show
from tablebayes.cli.options import Jobs, Weight, column_names, number, refuse_overwriting
from tablebayes.cli.reading import Data, Reading, reads_data
from tablebayes.evaluation.estimate import estimate
from tablebayes.io.databases.urls import scheme_of
from tablebayes.io.files.paths import STANDARD_INPUT
from tablebayes.model.inputs import SEGMENTS_NAME
from tablebayes.model.state import Method
from tablebayes.model.summary import summarise
from tablebayes.terminal.fit import WIDTH, fit_view


def _columns(help_: str) -> Any:
    return typer.Option(metavar="COLUMNS", help=f"{help_} Repeat it, or list them with commas.")


@reads_data
def fit(
    reading: Reading,
    data: Data,
    target: Annotated[str, typer.Option("--target", "-t", metavar="COLUMN", help="The column to predict.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to save the model.")] = Path("model.json"),
    method: Annotated[Method, typer.Option(help="Learned weights, or the textbook formula.")] = "weighted",
    smoothing: Annotated[
        float | None, typer.Option(help="Rows added to every cell. Learned if weighted, and 1 if classic.")
    ] = None,
    bins: Annotated[
        list[str] | None,
        typer.Option(
            metavar="N | COLUMN=CUTS | MODEL",
            help="A number of equal groups; cuts, as in age=30,50, or groups, as in 'region=N,NE;S' (repeat it); "
            "or a model whose cuts to reuse.",
        ),
    ] = None,
    pairs: Annotated[
        list[str] | None,
        typer.Option(metavar="0 | A,B", help="No pairs, or two columns to read as one (repeat it)."),
    ] = None,
    priors: Annotated[
        str | None,
        typer.Option(
            metavar="uniform | smoothed | CLASS=P,...",
            help="Class probabilities in place of the counted ones, as in no=0.9,yes=0.1 or no=7/17,yes=10/17.",
        ),
    ] = None,
    sample_weight: Weight = None,
    categorical: Annotated[list[str] | None, _columns("Numbers or dates to take as categories.")] = None,
    exclude: Annotated[list[str] | None, _columns("Columns to leave out.")] = None,
    text: Annotated[list[str] | None, _columns("Columns to read as words. They are found if not given.")] = None,
    no_text: Annotated[bool, typer.Option("--no-text", help="Read no column as words.")] = False,
    entity: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Rows that share it are one customer, say. It is found if not given."),
    ] = None,
    no_entity: Annotated[
        bool, typer.Option("--no-entity", help="Take every row for an observation of its own.")
    ] = False,
    time: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="When each row happened, to validate forward in time.")
    ] = None,
    positive: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="Of two classes, the one to report on. The default is the rarer."),
    ] = None,
    monotone: Annotated[
        list[str] | None,
        typer.Option(
            metavar="auto | COLUMN[=up|down]",
            help="Make the positive class's probability go one way with a column (repeat it), or with all numbers.",
        ),
    ] = None,
    special: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=CODES", help="Codes that each keep a group, as in income=-999,-1 (repeat it)."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Also write an HTML report, with cross-validated scores.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Learn a model from a table, save it, and say how good it is and what matters most."""
    if report:
        refuse_overwriting(output, report)
    if entity is not None and no_entity:
        raise TableBayesError("both --entity and --no-entity were given; give one of them")
    if text and no_text:
        raise TableBayesError("both --text and --no-text were given; give one of them")
    cuts = _bins(bins)
    source = reading.open(data, [target], [output, report or output])
    model = library.fit(
        source,
        target,
        method=method,
        smoothing=smoothing,
        bins=cuts,
        pairs=_pairs(pairs),
        priors=_priors(priors),
        sample_weight=sample_weight,
        categorical=column_names(categorical, source.names),
        exclude=_excluded(exclude or [], source.names),
        text=False if no_text else column_names(text, source.names) or None,
        entity=False if no_entity else entity,
        time=time,
        positive=positive,
        monotone=_monotone(monotone, source.names),
        special=_special(special),
        n_jobs=jobs,
    )
    model.save(output)
    summary = summarise(model.state)
    rows = counted(summary.rows or 0, "row") + (" by weight" if sample_weight else "")
    say(f"Read {rows} and {counted(len(source.names), 'column')}.")
    say_all(model.notes)
    scores = estimate(
        model.state,
        model.held_out,
        lambda cv: model.evaluate(source, target, cv=cv, sample_weight=sample_weight, n_jobs=jobs),
    )
    reading.bar.clear()
    show(fit_view(summary, scores))
    say("")
    say(f'Saved the model to "{output}". Next:')
    say_all(_next_steps(output, data))
    if report:
        model.report(report, source, target, sample_weight=sample_weight)
        reading.bar.clear()
        say(f'Wrote the report to "{report}". Open it in a browser.')


def _next_steps(output: Path, data: Sequence[str]) -> list[str]:
    """A URL is not repeated, since it may hold a password."""
    is_one_path = len(data) == 1 and data[0] != STANDARD_INPUT and not scheme_of(data[0])
    model, rows = shlex.quote(str(output)), shlex.quote(data[0]) if is_one_path else "DATA"
    steps = {
        f"  tablebayes show {model}": "its tables",
        f"  tablebayes evaluate {model} {rows}": "full scores",
        f"  tablebayes explain {model} {rows}": "one row's answer",
        f"  tablebayes predict {model} NEW_DATA -o scored.csv": "new rows",
    }
    width = max(map(len, steps))
    with_purposes = [f"{step:{width}}  # {purpose}" for step, purpose in steps.items()]
    return with_purposes if max(map(len, with_purposes)) <= WIDTH else list(steps)


def _excluded(texts: Sequence[str], columns: Sequence[str]) -> list[str]:
    """A derived feature's name is no list, though it has commas: those of segments, or of one of its columns."""
    marks = [SEGMENTS_NAME.format(""), *(column for column in columns if "," in column)]
    return column_names(texts, [*columns, *(text for text in texts if any(mark in text for mark in marks))])


def _bins(texts: Sequence[str] | None) -> Any:
    if not texts or texts == ["auto"]:
        return "auto"
    if len(texts) == 1 and texts[0].lstrip("-").isdecimal():
        return int(texts[0])
    if len(texts) == 1 and ("=" not in texts[0] or Path(texts[0]).is_file()):
        return library.load(texts[0])
    if not all("=" in text for text in texts):
        raise TableBayesError("--bins can be repeated only to give cuts, as in --bins age=30,50 --bins fare=10")
    return {
        column: [own.split(",") for own in given.split(";") if own] if ";" in given else given.split(",")
        for column, _, given in (text.rpartition("=") for text in texts)
    }


def _monotone(texts: Sequence[str] | None, columns: Sequence[str]) -> Any:
    if not texts or texts == ["auto"]:
        return "auto" if texts else None
    named = (text if "=" in text and text not in columns else f"{text}=auto" for text in column_names(texts, columns))
    return {column: direction for column, _, direction in (text.rpartition("=") for text in named)}


def _special(texts: Sequence[str] | None) -> dict[str, list[float]] | None:
    special: dict[str, list[float]] = {}
    for column, _, codes in (text.rpartition("=") for text in texts or ()):
        if not column:
            raise TableBayesError(f'"{codes}" names no column; write it as in --special income=-999')
        special.setdefault(column, []).extend(number(code, "--special", "income=-999") for code in codes.split(","))
    return special or None


def _pairs(texts: Sequence[str] | None) -> Any:
    if not texts or texts == ["auto"]:
        return "auto"
    return 0 if texts == ["0"] else [tuple(text.split(",")) for text in texts]


def _priors(text: str | None) -> Any:
    if text is None or not {",", "="} & set(text):
        return text
    entries = [entry.rpartition("=") for entry in text.split(",")]
    return {label: prior for label, _, prior in entries} if "=" in text else text.split(",")
