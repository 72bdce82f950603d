"""The `tablebayes` command: its list of commands, and how it ends."""

import io
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from tablebayes.base.errors import TableBayesError, TableBayesWarning
from tablebayes.cli.console import say
from tablebayes.cli.evaluate import evaluate
from tablebayes.cli.explain import explain
from tablebayes.cli.export import export
from tablebayes.cli.fit import fit
from tablebayes.cli.predict import predict
from tablebayes.cli.report import report
from tablebayes.cli.scorecard import scorecard
from tablebayes.cli.show import show
from tablebayes.cli.update import merge, update

COMMANDS = (fit, show, predict, explain, evaluate, scorecard, report, update, merge, export)

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tablebayes {version('tablebayes')}")
        raise typer.Exit


@app.callback()
def tablebayes(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Naive Bayes for tables. Start with: tablebayes fit data.csv --target COLUMN"""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "dim")


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit status. A user's mistake ends in one line, never a traceback."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", TableBayesWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}", "yellow")
        try:
            status = app(list(arguments) or ["--help"], prog_name="tablebayes", standalone_mode=False)
            sys.stdout.flush()
        except TableBayesError as error:
            return _fail(error)
        except typer.TyperException as error:
            return _fail(f"{error.format_message().rstrip('.')}; see --help", status=2)
        except (KeyboardInterrupt, typer.Abort):
            return 130
        except (BrokenPipeError, SystemExit):  # Typer and Rich turn a closed pipe into an exit
            return 141
        except OSError as error:
            return _fail(f"cannot go on: {(error.strerror or str(error)).lower()}; check the disk and the output")
        except MemoryError:
            return _fail("out of memory; exclude some columns, or use a larger machine")
    return status or 0


def _fail(message: object, status: int = 1) -> int:
    say(f"Error: {message}", "red")
    return status


def run_process() -> int:
    """`run`, for a process that does nothing else."""
    log = logging.getLogger("tablebayes")
    log.addHandler(_Messages())
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = run(sys.argv[1:])
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        where = "to see where, run it again with PYTHONDEVMODE=1"
        status = _fail(f"tablebayes itself failed ({type(error).__name__}: {error}); {where}", status=70)
    if status:
        # Python would try once more to flush to a closed pipe or a full disk, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status
