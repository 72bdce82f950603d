"""Out-of-fold log-loss of tablebayes and its peers on a folder of tables.

    python benchmarks/accuracy.py FOLDER [--peers sklearn logistic khiops khiops_no_trees lightgbm]

FOLDER holds NAME.parquet or NAME.csv for each line of its index.csv, which has the columns name and target.
The peers are slow, so their scores are kept in benchmarks/.cache, by the content of the table.
"""

import argparse
import hashlib
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from peers.khiops_runner import run_khiops
from peers.pipeline import pipeline_for
from sklearn.model_selection import ShuffleSplit, StratifiedKFold
from workloads import heading, line

import tablebayes as tb

CACHE = Path(__file__).parent / ".cache"


def with_sklearn(X, y, X_new):
    return pipeline_for(X, impute=True).fit(X, y).predict_proba(X_new)


def with_logistic(X, y, X_new):
    return pipeline_for(X, impute=True, logistic=True).fit(X, y).predict_proba(X_new)


def with_khiops(trees, X, y, X_new):
    return run_khiops(X, y, X_new, trees)[0]


def with_lightgbm(X, y, X_new):
    """The number of rounds is chosen on a fifth of the training rows, and then all of them are used."""
    import lightgbm

    types = {name: pd.CategoricalDtype(X[name].dropna().unique()) for name in X.select_dtypes(exclude="number")}
    X, X_new = (frame.astype(types).set_axis(range(X.shape[1]), axis=1) for frame in (X, X_new))
    classes, y = np.unique(y, return_inverse=True)
    options = {"objective": "multiclass", "num_class": len(classes)} if len(classes) > 2 else {"objective": "binary"}
    options |= {"learning_rate": 0.05, "verbose": -1}
    stop = [lightgbm.early_stopping(30, verbose=False)]
    split = ShuffleSplit(1, test_size=0.2, random_state=0).split(X)
    rounds = len(next(iter(lightgbm.cv(options, lightgbm.Dataset(X, y), 2000, split, callbacks=stop).values())))
    found = lightgbm.train(options, lightgbm.Dataset(X, y), rounds).predict(X_new)
    return found if len(classes) > 2 else np.column_stack([1 - found, found])


PEERS = {
    "sklearn": with_sklearn,
    "logistic": with_logistic,
    "khiops": partial(with_khiops, 10),
    "khiops_no_trees": partial(with_khiops, 0),
    "lightgbm": with_lightgbm,
}


def log_loss(learner, X, y):
    probabilities = np.zeros((len(y), y.max() + 1))
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        probabilities[np.ix_(test, np.unique(y[train]))] = learner(X.iloc[train], y[train], X.iloc[test])
    return float(-np.log(probabilities[np.arange(len(y)), y].clip(1e-15)).mean())


def peer_log_loss(peer, path, target, X, y):
    kept = CACHE / f"{peer}-{hashlib.sha256(path.read_bytes() + target.encode()).hexdigest()[:16]}.txt"
    if not kept.exists():
        kept.write_text(str(log_loss(PEERS[peer], X, y)))
    return float(kept.read_text())


def measure(path, target, peers):
    X = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    y = np.unique(X.pop(target).to_numpy().astype(str), return_inverse=True)[1]
    kinds = []

    def with_tablebayes(X, y, X_new):
        model = tb.fit(X, y)
        kinds.append(
            [
                sum(mark in name for name in model.importance()["feature"])
                for mark in (" × ", " ÷ ", " − ", "segments by ")
            ]
        )
        return model.predict_proba(X_new)

    ours = log_loss(with_tablebayes, X, y)
    ratios = {peer: (ours + 0.01) / (peer_log_loss(peer, path, target, X, y) + 0.01) for peer in peers}
    pairs, over, less, segments = np.mean(kinds, axis=0)
    counts = [f"{count:.1f}".removesuffix(".0") for count in (pairs, over + less, segments)]
    return [f"{len(y):,}", str(y.max() + 1), *counts, f"{ours:.4f}"], ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    CACHE.mkdir(exist_ok=True)

    heading(
        "table",
        "rows",
        "classes",
        "pairs",
        "ratios",
        "segments",
        "log-loss",
        *(f"÷ {peer}" for peer in arguments.peers),
    )
    table = []
    for name, target in pd.read_csv(arguments.folder / "index.csv", dtype=str)[["name", "target"]].to_numpy():
        path = arguments.folder / f"{name}.parquet"
        facts, ratios = measure(path if path.exists() else path.with_suffix(".csv"), target, arguments.peers)
        table.append(list(ratios.values()))
        line(name, *facts, *(f"{ratio:.3f}" for ratio in table[-1]))
    for title, ratios in (("geometric mean", np.exp(np.log(table).mean(axis=0))), ("worst", np.max(table, axis=0))):
        line(f"**{title}**", *[""] * 6, *(f"**{ratio:.3f}**" for ratio in ratios))


if __name__ == "__main__":
    main()
