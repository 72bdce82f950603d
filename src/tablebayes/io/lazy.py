"""What Polars can stream: Parquet and Arrow files, LazyFrames and Arrow streams."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.io.spool import Spooled
from tablebayes.io.table import Block, Table, Watch, block_rows
from tablebayes.io.unstable import streamed

PANDAS_INDEX = re.compile(r"__index_level_[0-9]+__")


class Scan(Table):
    """A plan as a table. `check_file` is given for a file, whose rows are cheap to count, and runs after each pass."""

    def __init__(self, plan: pl.LazyFrame, label: str, check_file: Callable[[], None] | None = None) -> None:
        self.plan, self.label, self.check_file = plan, label, check_file
        with self._explained():
            schema = plan.collect_schema()
            self.height = plan.select(pl.len()).collect().item() if check_file else None
        self.dtypes = {name: dtype for name, dtype in schema.items() if not PANDAS_INDEX.fullmatch(name)}
        if len(self.dtypes) < len(schema):
            self.guesses = [f"Left out the index that pandas saved in {label}."]

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        rows = 0
        with self._explained():
            plan = self.plan.select(pl.nth([self.plan.collect_schema().names().index(name) for name in names]))
            for frame in streamed(plan, block_rows(len(names))):
                rows += frame.height
                yield Block(frame, rows / self.height if self.height else None)
        if self.check_file:
            self.check_file()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise TableBayesError(f"cannot read {self.label}, which may be damaged or cut short: {cause}") from error


def read_once(plan: pl.LazyFrame, label: str, watch: Watch) -> Table:
    """Run a plan once and keep its rows: a stream cannot be read again, and a query may change their order."""
    scan = Scan(plan, label)
    table = Spooled(label, watch(scan.blocks(list(scan.dtypes)), "Reading"))
    table.dtypes, table.guesses = scan.dtypes, scan.guesses
    return table
