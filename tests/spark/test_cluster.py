import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.engines import require
from support.installed import installed
from support.spark import is_spark_3


@pytest.mark.engine
def test_real_executors_with_retried_tasks_and_spark_connect_give_the_local_model(tmp_path):
    require(shutil.which("java"), "Java")
    if not is_spark_3():
        installed("grpc")
    command = [sys.executable, "-m", "spark.cluster", tmp_path]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr[-4_000:]
    tries = [path.name.split("-") for path in tmp_path.glob("try-*")]
    assert {attempt for _, attempt, _, _ in tries} == {"0", "1"}
    assert len({executor for *_, executor in tries}) == 2
