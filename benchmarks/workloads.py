"""Seeded tables to time, and the clocks that the benchmarks share."""

import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status != 0)
"""


def floats(rows, columns, classes=2, skewed=False):
    """Every column tells something, and they overlap through a common factor, so there are weights to learn."""
    random = np.random.default_rng(0)
    y = random.integers(0, classes, rows)
    X = random.standard_normal((rows, columns))
    X += random.normal(0, 0.3, (classes, columns))[y]
    X += random.normal(0, 0.5, (rows, 1))
    return np.exp(2 * X, out=X) if skewed else X, y


def mixed(rows, values=(2, 3, 5, 12, 30, 100, 300, 1000), numbers=12):
    """A pandas frame of strings, floats and integers, with gaps in every third column of numbers."""
    X, y = floats(rows, numbers)
    random = np.random.default_rng(1)
    columns = {f"number_{k}": (100 * X[:, k]).round(2) for k in range(numbers)}
    for name in list(columns)[::3]:
        columns[name][random.random(rows) < 0.05] = np.nan
    for name in list(columns)[1::3]:
        columns[name] = columns[name].astype(np.int64)
    for k, count in enumerate(values):
        shares = random.dirichlet(np.full(count, 5.0), 2)
        codes = np.where(y, *(random.choice(count, rows, p=p) for p in shares))
        columns[f"text_{k}"] = np.array([f"value {code}" for code in range(count)], object)[codes]
    return pd.DataFrame(columns), pd.Series(np.array(["no", "yes"], object)[y], name="y")


def with_objects(X, is_shared=False):
    """The frame with its strings as Python objects: one for each cell, or one for all the cells that are equal."""
    X = X.copy()
    for name in X.select_dtypes(exclude="number"):
        codes, values = X[name].factorize()
        cells = np.array(values, object)[codes]
        X[name] = pd.Series(cells if is_shared else cells.astype(str).tolist(), X.index, object)
    return X


def seconds(work, repeats=5, patience=3.0):
    """The best of a few runs. Slow work is repeated less."""
    times = []
    while len(times) < 2 or (len(times) < repeats and sum(times) < patience):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*arguments, repeats=3, **environment):
    """The best seconds and the peak MB of a whole Python process."""
    command = [sys.executable, "-S", "-c", MEASURE, sys.executable, *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | environment
    runs = [subprocess.run(command, capture_output=True, text=True, env=environment) for _ in range(repeats)]
    if runs[-1].returncode:
        sys.exit(runs[-1].stderr)
    return min(tuple(map(float, run.stdout.split())) for run in runs)


def duration(time_):
    return f"{time_:.2f} s" if time_ >= 1 else f"{time_ * 1e3:.3g} ms" if time_ >= 1e-3 else f"{time_ * 1e6:.3g} µs"


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells, labels=1):
    print()
    line(*cells)
    line(*["---"] * labels, *["---:"] * (len(cells) - labels))
