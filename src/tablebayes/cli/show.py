"""`tablebayes show`."""

from dataclasses import replace
from typing import Annotated

import typer

from tablebayes.api import library
from tablebayes.base.errors import TableBayesError
from tablebayes.cli import console
from tablebayes.cli.options import AsJson, ModelPath, column_names
from tablebayes.model.summary import summarise
from tablebayes.terminal.model import features_view, model_view


def show(
    model: ModelPath,
    feature: Annotated[
        list[str] | None,
        typer.Option("--feature", "-f", metavar="NAME", help="Just this feature, with every group and its counts."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a model's class table and feature tables."""
    state = library.load(model).state
    summary = summarise(state)
    names = [state.feature(name).name for name in column_names(feature, [f.name for f in state.features])]
    for name in names:
        if name in summary.left_out:
            raise TableBayesError(f'"{name}" is constant, so it has no table; choose another feature')
    if as_json:
        console.show_json(replace(summary, features=[f for f in summary.features if f.name in names or not names]))
    elif names:
        console.show(features_view(summary, names))
    else:
        console.show(model_view(summary, tables=None, groups=40, ranks=None))
