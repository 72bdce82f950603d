"""One column from any frame library, as a Polars Series."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from importlib import import_module
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.base.arrays import MIXER, Codes
from tablebayes.base.errors import TableBayesError
from tablebayes.io.distinct import number_hashes
from tablebayes.io.pool import pool_works, taken

MANY_ROWS = 10_000


def comes_from(data: object, library: str) -> bool:
    """Say whether `data` is an object of this library, which may not be installed."""
    return any(type_.__module__.partition(".")[0] == library for type_ in type(data).__mro__)


def all_to_series(columns: Sequence[tuple[str, Any]]) -> list[pl.Series]:
    """Convert named columns. Polars converts Arrow's texts on several cores only if they come in one table."""
    texts = {at: text for at, (_, column) in enumerate(columns) if (text := _long_arrow_text(column)) is not None}
    if len(texts) > 1 and len(set(map(len, texts.values()))) == 1 and pool_works():
        table = import_module("pyarrow").table({str(at): text for at, text in texts.items()})
        converted = dict(zip(texts, pl.DataFrame(table), strict=True))
        columns = [(name, converted.get(at, column)) for at, (name, column) in enumerate(columns)]
    return [to_series(name, column) for name, column in columns]


def _long_arrow_text(column: Any) -> Any:
    if _is_backed_by_arrow(column):
        column = import_module("pyarrow").array(column.array)
    is_text = comes_from(column, "pyarrow") and str(column.type) in ("string", "large_string")
    return column if is_text and len(column) > MANY_ROWS else None


def _is_backed_by_arrow(column: Any) -> bool:
    array = getattr(column, "array", None)
    return comes_from(array, "pandas") and isinstance(array, import_module("pandas").arrays.ArrowExtensionArray)


def to_series(name: str, column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        is_objects = column.dtype == pl.Object
        return _from_objects(name, column.to_list()) if is_objects else column.alias(name)
    if comes_from(column, "pandas") and column.ndim == 1:
        return _from_pandas(name, column)
    if comes_from(column, "pyarrow"):
        return _from_arrow(name, column)
    if hasattr(column, "__array__"):
        return _from_numpy(name, np.asanyarray(column))
    if isinstance(column, Iterable) and not isinstance(column, str | bytes | dict | set):
        return _from_objects(name, list(column))
    raise TableBayesError(f"{name} is a {type(column).__name__}; give a list or array with a value per row")


def _from_arrow(name: str, column: Any) -> pl.Series:
    if column.type.num_fields:  # Polars 1 corrupts lists of text, unless they come in a table
        return pl.DataFrame(import_module("pyarrow").table([column], ["_"])).to_series().alias(name)
    return pl.Series(column).alias(name)


def _from_pandas(name: str, column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return _from_numpy(name, column.to_numpy())
    if _is_backed_by_arrow(column):
        return _from_arrow(name, import_module("pyarrow").array(column.array))
    if column.dtype.kind == "M":  # with a zone, and this gives UTC
        return _from_numpy(name, column.to_numpy("datetime64[us]"))
    if column.dtype.kind in "biuf":  # nullable or sparse
        series = _from_numpy(name, column.to_numpy(column.dtype.type, na_value=0, copy=True))
        return series.scatter(gaps, None) if len(gaps := np.flatnonzero(column.isna())) else series
    if column.dtype.name == "category" and hasattr(column, "cat"):
        return _gathered(name, column.cat.categories.tolist(), column.cat.codes.to_numpy())
    if column.dtype.name in ("object", "str", "string") and len(column) > MANY_ROWS:
        objects = np.asarray(column, object)
        # Where equal texts are one object, as read_csv leaves them, addresses are compared far faster than texts.
        if len(_distinct_objects(objects[:MANY_ROWS])[1]) < MANY_ROWS / 2:
            codes, firsts = _distinct_objects(objects)
            return _gathered(name, objects[firsts].tolist(), codes)
        if isinstance(objects[0], str):
            with suppress(TypeError, UnicodeError):  # Polars takes only strings and None
                return pl.Series(name, objects, pl.String)
    try:
        codes, values = column.factorize()
    except TypeError:  # lists and the like cannot be hashed
        return _from_objects(name, column.tolist())
    return _gathered(name, values.tolist(), codes)


def _distinct_objects(objects: NDArray[np.object_]) -> tuple[Codes, Codes]:
    return number_hashes(np.frombuffer(objects.tobytes(), np.uintp).astype(np.uint64, copy=False) * MIXER)


def _gathered(name: str, values: list[Any], codes: Any) -> pl.Series:
    """Build `values[codes]`. The code -1 is missing: it wraps round to pick a None at the end."""
    return taken(_from_objects(name, [*values, None]), np.minimum(codes.astype(np.uint32), len(values)))


def _from_numpy(name: str, array: Any) -> pl.Series:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise TableBayesError(f"{name} has shape {array.shape}; give one value per row")
    if array.dtype.kind == "c":
        raise TableBayesError(f'"{name}" holds complex numbers; give their real parts or their sizes')
    if array.dtype.kind in "OS" or np.ma.isMaskedArray(array):
        return _from_objects(name, array.tolist())
    if array.dtype.kind in "mM" and np.datetime_data(array.dtype)[0] != "D":
        array = array.astype(f"{array.dtype.kind}8[us]")
    elif array.dtype.kind == "f" and array.dtype != np.float32:
        array = array.astype(np.float64, copy=False)
    return pl.Series(name, np.ascontiguousarray(array, array.dtype.newbyteorder("=")))


def _from_objects(name: str, objects: Sequence[Any]) -> pl.Series:
    """Give Python objects the narrowest dtype that holds them all. A true mixture is text."""
    values, types = objects, set(map(type, objects))
    if not types <= {str, int, type(None)}:
        values = list(map(_plain, objects))
        types = set(map(type, values))
    types.discard(type(None))
    if types == {date, datetime}:
        return pl.Series(name, values, pl.Datetime("us"), strict=False)
    if types == {int, float}:
        return pl.Series(name, values, pl.Float64, strict=False)
    is_too_long = types == {int} and max(map(abs, filter(None, values)), default=0) >= 2**63
    if len(types) > 1 or is_too_long:
        return pl.Series(name, [None if value is None else str(value) for value in values], pl.String)
    try:
        return pl.Series(name, values, strict=False)
    except UnicodeError as error:
        raise TableBayesError(f'"{name}" holds text that was decoded wrongly; read it in its own encoding') from error


def _plain(value: Any) -> Any:
    if type(value) in (float, int, str):  # the commonest, and quick to tell
        return value if value == value else None
    if isinstance(value, np.datetime64 | np.timedelta64):
        return _from_numpy("", np.array([value]))[0]
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool):
        return value
    if isinstance(value, Integral) or (isinstance(value, Decimal) and value.as_tuple().exponent == 0):
        return int(value)
    if isinstance(value, Real | Decimal):
        return None if value != value else float(value)
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        return datetime.combine(moment.date(), moment.time())
    if isinstance(value, time):
        return datetime.combine(date.min, value, tzinfo=None) - datetime.min
    if isinstance(value, timedelta):
        return timedelta(value.days, value.seconds, value.microseconds)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if isinstance(value, date) else str(value)
