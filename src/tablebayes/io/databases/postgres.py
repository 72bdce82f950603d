"""Fetching PostgreSQL's values as the exported SQL will see them."""

from datetime import UTC, date, datetime
from typing import Any

import numpy as np
from psycopg import Connection
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format

# Values of any other built-in type, such as jsonb, inet or an array, have another spelling in Python than in SQL.
PLAIN_TYPES = {"bool", "int2", "int4", "int8", "oid", "float4", "float8", "numeric", "money", "uuid", "name"}
PLAIN_TYPES |= {"text", "varchar", "bpchar", '"char"', "date", "time", "timetz", "timestamp", "timestamptz", "interval"}
# What -infinity and infinity become: earlier and later than any real value.
EXTREMES = {
    "date": (date.min, date.max),
    "timestamp": (datetime(1, 1, 2), datetime(9999, 12, 31)),
    "timestamptz": (datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)),
}


class AsBytes(Loader):
    def load(self, data: Buffer) -> bytes:
        return bytes(data)


class AsReal(Loader):
    """A `real` is sent as its shortest decimal, which is not the number that it becomes as a double in SQL."""

    def load(self, data: Buffer) -> float:
        return float(np.float32(bytes(data)))


def prepare(connection: Connection[Any]) -> None:
    connection.execute("SET DateStyle TO ISO; SET IntervalStyle TO postgres; SET extra_float_digits TO 3")
    adapters = connection.adapters
    for info in adapters.types:
        adapters.register_loader(info.array_oid, AsBytes)
        if info.name not in PLAIN_TYPES:
            adapters.register_loader(info.oid, AsBytes)
    adapters.register_loader("float4", AsReal)
    for name, extremes in EXTREMES.items():
        usual = adapters.get_loader(adapters.types[name].oid, Format.TEXT)
        assert usual
        adapters.register_loader(name, _with_infinity(usual(adapters.types[name].oid, connection), *extremes))


def _with_infinity(usual: Any, first: date, last: date) -> type[Loader]:
    extremes = {b"-infinity": first, b"infinity": last}

    class WithInfinity(Loader):
        def load(self, data: Buffer) -> Any:
            return extremes.get(bytes(data)) or usual.load(data)

    return WithInfinity
