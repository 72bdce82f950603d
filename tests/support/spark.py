"""A real Spark session on loopback that lasts as long as a `with` block."""

import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from unittest.mock import patch

from support.engines import require
from support.installed import installed


@contextmanager
def spark(master="local[2]", settings=None):
    """Yields a SparkSession. The master "local-cluster[2,1,1024]" has real executors."""
    require(shutil.which("java"), "Java")
    pyspark = installed("pyspark")
    environment = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    with tempfile.TemporaryDirectory(prefix="tablebayes-spark-") as folder, patch.dict(os.environ, environment):
        defaults = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": folder,
            "spark.sql.warehouse.dir": f"{folder}/warehouse",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.legacy.createHiveTableByDefault": "false",
        }
        builder = installed("pyspark.sql").SparkSession.builder
        session = builder.master(master).config(map=defaults | (settings or {})).getOrCreate()
        try:
            session.sparkContext.setLogLevel("ERROR")
            yield session
        finally:
            session.stop()
            _stop_java(pyspark.SparkContext)


def is_spark_3():
    return installed("pyspark").__version__.startswith("3.")


def _stop_java(context):
    """PySpark would keep it, and its settings, until Python ends."""
    gateway = context._gateway
    context._gateway = context._jvm = None
    gateway.shutdown()
    gateway.proc.stdin.close()
    gateway.proc.wait()
