"""Keeping rows in a temporary file, for input that comes only once or is slow to read."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind
from tablebayes.io.convert import convert
from tablebayes.io.schema import TextStyle
from tablebayes.io.table import Block, Table
from tablebayes.io.unstable import WIDE_INTEGER

IN_MEMORY = 4 << 20  # bytes, so that a small table never touches the disk

Stored = dict[str, tuple[int, int]]  # where each column of a block starts in the file, and its size


@contextmanager
def temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise TableBayesError(
            f'cannot keep a working copy in "{tempfile.gettempdir()}": {cause}; set TMPDIR to a folder with room'
        ) from error


class Spool:
    """A temporary file of columns, each of which can be read alone. It has no name, and cannot be left behind."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY, buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, columns: Mapping[str, Any]) -> Stored:
        stored = {}
        for name, column in columns.items():
            packed = memoryview(pickle.dumps(column, pickle.HIGHEST_PROTOCOL))
            with self._lock, temporary_space():
                stored[name] = self._file.seek(0, 2), len(packed)
                while packed:  # a disk that fills up takes a part first
                    packed = packed[self._file.write(packed) :]
        return stored

    def get(self, place: tuple[int, int]) -> Any:
        with self._lock:
            self._file.seek(place[0])
            packed = self._file.read(place[1])
        return pickle.loads(packed)


class Spooled(Table):
    """A table kept from blocks that come only once. Their columns and dtypes may differ, as in JSON and SQLite."""

    def __init__(self, label: str, blocks: Iterable[Block], is_untyped: bool = False) -> None:
        self.label, self.style = label, TextStyle(is_untyped)
        self._spool = Spool()
        self.defaults: dict[str, Any] = {}  # what an absent value stands for, in the columns where it is not missing
        self._blocks: list[tuple[int, Stored, Sequence[int]]] = []
        dtypes: dict[str, set[pl.DataType]] = {}
        for frame, _, bad_rows in blocks:
            self._blocks.append((frame.height, self._spool.put(frame.to_dict()), bad_rows))
            for name, dtype in frame.schema.items():
                dtypes.setdefault(name, set()).add(dtype)
        self.dtypes = {name: common_dtype(found) for name, found in dtypes.items()}

    def blocks(self, names: Sequence[str]) -> Iterator[Block]:
        def column(name: str, height: int, stored: Stored) -> pl.Series:
            cells = as_dtype(
                self._spool.get(stored[name]) if name in stored else pl.Series([None] * height), self.dtypes[name]
            )
            return cells.fill_null(self.defaults[name]) if name in self.defaults else cells

        for number, (height, stored, bad_rows) in enumerate(self._blocks, 1):
            frame = pl.DataFrame({name: column(name, height, stored) for name in names})
            yield Block(frame, number / len(self._blocks), bad_rows)


def common_dtype(dtypes: set[pl.DataType]) -> pl.DataType:
    dtypes = dtypes - {pl.Null()} or {pl.String()}
    if len(dtypes) == 1:
        return next(iter(dtypes))
    if all(dtype.is_numeric() for dtype in dtypes):
        return WIDE_INTEGER if all(dtype.is_integer() for dtype in dtypes) else pl.Float64()
    return pl.Datetime("us") if all(dtype in (pl.Date, pl.Datetime) for dtype in dtypes) else pl.String()


def as_dtype(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    column = column.alias("")  # Polars takes a name such as ^x$ for a pattern
    if dtype == pl.String and column.dtype != dtype:
        column = convert(column, Kind.TEXT).series
    return column.cast(dtype)
