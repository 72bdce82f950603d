"""Out-of-fold Gini and fitting time of monotone scorecards, beside optbinning's.

    python benchmarks/scorecard.py FOLDER... [--tables FILE] [--optbinning PYTHON]

Each FOLDER is as for accuracy.py, and its tables of two classes are used. FILE is a CSV file whose column `table`
picks some of them, and whose column `gini` holds a peer's figures. PYTHON is an interpreter that has optbinning and
pyarrow, since optbinning's solvers pin versions of their own. Each side fits once before it is timed.
"""

import argparse
import json
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold


def fit_tablebayes(X, y):
    import tablebayes as tb

    return tb.fit(X, y, monotone="auto", pairs=0)


def fit_optbinning(X, y):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    numbers = list(X.select_dtypes("number"))
    process = BinningProcess(
        list(X),
        categorical_variables=[name for name in X if name not in numbers],
        binning_fit_params={name: {"monotonic_trend": "auto_asc_desc"} for name in numbers},
    )
    card = Scorecard(process, LogisticRegression(max_iter=1_000))
    return card.fit(X, y, metric_missing="empirical")


def read(path, target):
    X = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return X, np.unique(X.pop(target).astype(str), return_inverse=True)[1]


def measure(fit, tables):
    """Return each table's Gini, and the seconds and CPU seconds of its three fits."""
    results = {}
    for name, (path, target) in tables.items():
        X, y = read(Path(path), target)
        if not results:
            fit(X[::10], y[::10])
        stated, spent = np.zeros(len(y)), np.zeros(2)
        for rest, held_out in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
            rows, start = X.iloc[rest], np.array([time.perf_counter(), time.process_time()])
            model = fit(rows, y[rest])
            spent += [time.perf_counter(), time.process_time()] - start
            stated[held_out] = model.predict_proba(X.iloc[held_out])[:, 1]
        results[name] = [2 * roc_auc_score(y, stated) - 1, *spent]
    return results


def two_class_tables(folders):
    return {
        row.name: (str(next(folder.glob(f"{row.name}.*"))), row.target)
        for folder in folders
        for row in pd.read_csv(folder / "index.csv").itertuples()
        if row.classes == 2
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--optbinning", metavar="PYTHON")
    parser.add_argument("--as-peer", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.as_peer:
        print(json.dumps(measure(fit_optbinning, json.loads(arguments.as_peer))))
        return

    tables = two_class_tables(arguments.folders)
    listed = pd.read_csv(arguments.tables, index_col="table") if arguments.tables else None
    tables = tables if listed is None else {name: tables[name] for name in listed.index}
    found = pd.DataFrame(measure(fit_tablebayes, tables), ["gini", "seconds", "cpu"]).T
    if listed is not None:
        found = found.assign(listed=listed.gini, over_listed=found.gini - listed.gini)
    if arguments.optbinning:
        command = [arguments.optbinning, __file__, "--as-peer", json.dumps(tables)]
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout
        peer = pd.DataFrame(json.loads(printed.splitlines()[-1]), ["gini", "seconds", "cpu"]).T
        found = found.assign(peer=peer.gini, over_peer=found.gini - peer.gini, peer_seconds=peer.seconds)
        found = found.assign(faster=peer.seconds / found.seconds, faster_cpu=peer.cpu / found.cpu)
    found.loc["mean"] = found.mean()
    found.to_string(sys.stdout, float_format="{:.4f}".format)
    print()
    if arguments.optbinning:
        print(f"In all, fitting is {found.peer_seconds['mean'] / found.seconds['mean']:.1f} times as fast.")


if __name__ == "__main__":
    main()
