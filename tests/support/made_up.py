"""Made-up tables whose columns are independent within a class, so that the textbook's formula is at its best."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import log_softmax

import tablebayes as tb


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    classes: int = 2
    values: int = 0  # distinct, in each column of categories; 0 for numbers
    signal: float = 1.0  # how far apart the classes are over all columns, in standard deviations
    useful: float = 1.0  # the share of the columns that tell anything
    imbalance: float = 1.0  # the commonest class's share over the rarest's
    blanks: float = 0.0


def draw(shape, seed, new_rows=4_000):
    """Return training rows and labels, new rows and labels, and the true log-probabilities of the new rows."""
    random, rows = np.random.default_rng(seed), shape.rows + new_rows
    shares = np.geomspace(1, 1 / shape.imbalance, shape.classes)
    shares /= shares.sum()
    y = random.choice(shape.classes, rows, p=shares)
    y[: shape.classes] = range(shape.classes)
    useful = max(1, round(shape.useful * shape.columns))
    columns, truth = {}, np.tile(np.log(shares), (new_rows, 1))
    for at in range(shape.columns):
        spread = shape.signal / np.sqrt(2 * useful) if at < useful else 0.0
        is_blank = random.random(rows) < shape.blanks
        column, likelihood = (_categories if shape.values else _numbers)(random, shape, y, spread)
        truth += likelihood * ~is_blank[shape.rows :, None]
        columns[f"x{at}"] = column.scatter(np.flatnonzero(is_blank), None)
    X = pl.DataFrame(columns)
    return X[: shape.rows], y[: shape.rows], X[shape.rows :], y[shape.rows :], log_softmax(truth, axis=1)


def _numbers(random, shape, y, spread):
    means = random.normal(0, spread, shape.classes)
    x = random.normal(means[y])
    return pl.Series(x), -((x[shape.rows :, None] - means) ** 2) / 2


def _categories(random, shape, y, spread):
    common = random.normal(0, 0.7, shape.values)  # some values are far commoner than others
    table = log_softmax(common + random.normal(0, spread, (shape.classes, shape.values)), axis=1)
    below = np.exp(table).cumsum(axis=1) + np.arange(shape.classes)[:, None]
    codes = below.ravel().searchsorted(y + random.random(len(y))) % shape.values
    names = pl.Series([f"v{code}" for code in range(shape.values)])
    return names.gather(codes), table.T[codes[shape.rows :]]


def log_losses(shape, seed):
    """Return the log-loss on new rows of the default method, the classic one, the truth and the class shares."""
    X, y, X_new, y_new, truth = draw(shape, seed)
    named = X.columns if shape.values else None  # in a small table, such a column could pass for an identifier
    labels = np.char.zfill(y.astype(str), 3)  # hundreds of numbers could be taken for a measurement
    stated = [
        tb.fit(X, labels, method=method, categorical=named).predict_proba(X_new) for method in ("weighted", "classic")
    ]
    stated += [np.exp(truth), np.tile(np.bincount(y) / len(y), (len(y_new), 1))]
    return np.array([-np.log(each[np.arange(len(y_new)), y_new].clip(1e-15)).mean() for each in stated])
