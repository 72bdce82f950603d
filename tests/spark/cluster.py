"""Run as a program by test_cluster.py, since a process can hold only one Spark context."""

import os
import socket
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from support.installed import installed
from support.spark import is_spark_3, spark

import tablebayes as tb

from .mixed import AS_TEXT, assert_same, collected, mixed

HAS_CONNECT = not is_spark_3()  # the server comes in the package since 4.0


def failing_once(folder):
    """The first try at each of a query's partitions hands over all its rows, and then fails."""

    def relay(arrows):
        from pyspark import TaskContext

        task = TaskContext.get()
        yield from arrows
        (folder / f"try-{task.attemptNumber()}-executor-{os.getppid()}").touch()
        if task.partitionId() == 1 and task.attemptNumber() == 0:
            raise OSError("a planned failure")

    return relay


def check(frame, rows):
    model = tb.fit(frame, "y")
    assert_same(model, tb.fit(rows, "y"))
    for scorer in (model, tb.fit(rows, "y", exclude=AS_TEXT)):  # in Python, and in Spark's expressions
        scored = collected(scorer.predict(frame)).sort("id")
        np.testing.assert_allclose(scored[:, -3:].to_numpy(), scorer.predict_proba(rows), rtol=0, atol=1e-12)


def main(folder):
    rows, path = mixed(), str(folder / "rows.parquet")
    rows.write_parquet(path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin" if HAS_CONNECT else "",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    with spark("local-cluster[2,1,1024]", settings) as session:
        frame = session.read.parquet(path).repartition(4).toDF(*(f"c{at}" for at in range(rows.width)))
        check(frame.mapInArrow(failing_once(folder), frame.schema).toDF(*rows.columns), rows)
        if not HAS_CONNECT:
            return
        with patch.dict(os.environ, SPARK_CONNECT_MODE_ENABLED="1"):
            sessions = installed("pyspark.sql.connect.session").SparkSession
            client = sessions.builder.remote(f"sc://127.0.0.1:{port}").create()
            check(client.read.parquet(path), rows)
            client.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
