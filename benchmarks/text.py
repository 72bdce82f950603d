"""Text: speed against scikit-learn and fastText, memory on a large file, and log-loss on a folder of tables.

    python benchmarks/text.py [--reviews 150000] [--words 50] [--streamed 5000000] [--folder FOLDER]

A size of 0 skips its part. The reviews are made up, with word frequencies and pairs like those of real ones.
FOLDER holds NAME.parquet for each line of its index.csv, which has the columns name, target and text_columns.
fastText is measured if it is installed.
"""

import argparse
import re
import tempfile
import time
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from workloads import duration, heading, line, process, seconds

import tablebayes as tb

VOCABULARY, PART = 200_000, 250_000
CHINESE = re.compile("[\u4e00-\u9fff]")


def spelled(numbers):
    """A different word for each number, and a short one for a small number."""
    syllables = pl.Series([*(consonant + vowel for consonant in "bcdfghjklmnprstvwxyz" for vowel in "aeiou"), ""])
    words = syllables.gather(numbers % 100)
    while (numbers := numbers // 100).any():
        words += syllables.gather(np.where(numbers > 0, numbers % 100, 100))
    return words


def reviews(rows, words, seed=0):
    """Words follow Zipf's law, a third of them follow from the word before, and some lean to one class."""
    language, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    shares = 1 / (np.arange(VOCABULARY) + 2.7) ** 1.15
    leaning = language.normal(0, 0.5, VOCABULARY) * (language.random(VOCABULARY) < 0.2)
    labels, sizes = random.integers(0, 2, rows), 1 + random.gamma(2, (words - 0.5) / 2, rows).astype(int)
    of_words, numbers = np.repeat(labels, sizes), np.empty(sizes.sum(), np.int64)
    for label, own in enumerate([shares * np.exp(-leaning), shares * np.exp(leaning)]):
        drawn = np.repeat(np.arange(VOCABULARY), random.multinomial(np.sum(of_words == label), own / own.sum()))
        numbers[of_words == label] = random.permutation(drawn)
    follows = np.flatnonzero(random.random(len(numbers)) < 1 / 3)
    numbers[follows] = language.choice(VOCABULARY, VOCABULARY, p=shares / shares.sum())[numbers[follows - 1]]
    frame = pl.DataFrame({"row": np.repeat(np.arange(rows), sizes), "word": spelled(np.arange(VOCABULARY))[numbers]})
    texts = frame.set_sorted("row").group_by("row", maintain_order=True).agg(pl.col("word").str.join(" "))["word"]
    return pl.DataFrame({"review": texts + ".", "liked": labels})


def tfidf_logistic(texts, strength=10.0):
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, analyzer=analyzer_for(texts))
    return make_pipeline(vectorizer, LogisticRegression(C=strength, max_iter=300))


def multinomial(texts):
    analyzer = analyzer_for(texts)
    return make_pipeline(CountVectorizer(analyzer=analyzer, ngram_range=(1, 1 + (analyzer == "char"))), MultinomialNB())


def analyzer_for(texts):
    return "char" if np.mean([bool(CHINESE.search(text)) for text in texts[:100]]) > 0.5 else "word"


class FastText:
    """With pairs of words, and otherwise its defaults but for a rate and epochs that suit small tables."""

    def fit(self, texts, labels):
        import fasttext

        self.classes = labels.max() + 1
        with tempfile.TemporaryDirectory() as folder:
            lines = [f"__label__{label} {text}\n" for label, text in zip(labels, self.spaced(texts), strict=True)]
            (path := Path(folder, "texts.txt")).write_text(
                "".join(np.random.default_rng(0).permutation(np.array(lines, object)))
            )
            self.model = fasttext.train_supervised(
                str(path), wordNgrams=2, lr=0.5, epoch=10, dim=20, thread=2, verbose=0
            )
        return self

    def predict_proba(self, texts):
        chances = np.zeros((len(texts), self.classes))
        for row, (labels, own) in enumerate(zip(*self.model.predict(self.spaced(texts), k=-1), strict=True)):
            chances[row, [int(label.removeprefix("__label__")) for label in labels]] = own
        return chances / chances.sum(axis=1, keepdims=True)

    @staticmethod
    def spaced(texts):
        return (
            pl.Series(texts)
            .str.to_lowercase()
            .str.replace_all(r"\p{Han}|[^\w ]", " $0 ")
            .str.replace_all("\n", " ")
            .to_list()
        )


def once(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def speed(rows, words):
    """The peers take long enough to be timed once. Each gets its texts in the form that suits it."""
    train, new = reviews(rows, words), reviews(rows, words, seed=1)
    texts, labels, new_texts = train["review"].to_list(), train["liked"].to_numpy(), new["review"].to_list()
    classic = seconds(lambda: tb.fit(train, "liked", method="classic"))
    fit, model = seconds(lambda: tb.fit(train, "liked")), tb.fit(train, "liked")
    scoring = seconds(lambda: model.predict_proba(new))

    heading(f"{rows:,} reviews of {words} words", "peer", "ours", "theirs", "times as fast", "target", labels=2)

    def compare(what, peer, ours, theirs, target=""):
        line(what, peer, duration(ours), duration(theirs), f"{theirs / ours:.1f}", target)

    compare(
        "classic fit",
        "CountVectorizer + MultinomialNB",
        classic,
        once(lambda: multinomial(texts).fit(texts, labels))[1],
        8,
    )
    peers = [("TF-IDF with pairs + LogisticRegression", tfidf_logistic(texts), (5, 15))]
    losses = {"tablebayes": log_loss(new["liked"], model.predict_proba(new))}
    for name, peer, targets in peers + [("fastText", FastText(), ("", ""))] * bool(find_spec("fasttext")):
        compare("default fit", name, fit, once(partial(peer.fit, texts, labels))[1], targets[0])
        chances, theirs = once(partial(peer.predict_proba, new_texts))
        compare("scoring", name, scoring, theirs, targets[1])
        losses[name] = log_loss(new["liked"], chances)
    print("\nLog-loss on new reviews: " + "; ".join(f"{name} {loss:.3f}" for name, loss in losses.items()))


def memory(rows):
    """Every text has a word that no other has."""
    heading(f"{rows:,} texts from a CSV file", "peak MB", "time")
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "texts.csv"), Path(folder, "model.json")
        with data.open("wb") as file:
            for start in range(0, rows, PART):
                part = reviews(min(PART, rows - start), 12, seed=start)
                new_words = spelled(VOCABULARY + start + np.arange(part.height))
                part.with_columns(review=new_words + " " + part["review"]).write_csv(file, include_header=start == 0)
        fit = ["fit", data, "--target", "liked", "-o", model]
        commands = {
            "classic fit": [*fit, "--method", "classic"],
            "default fit": fit,
            "predict": ["predict", model, data, "-o", Path(folder, "out.parquet")],
        }
        for name, arguments in commands.items():
            took, peak = process("-m", "tablebayes", *arguments, repeats=1)
            line(name, f"{peak:.0f}", duration(took))


def tuned_tfidf_logistic(texts, labels):
    """C is chosen on a quarter of the rows."""
    rest, quarter, rest_labels, quarter_labels = train_test_split(texts, labels, stratify=labels, random_state=0)

    def loss(strength):
        return log_loss(quarter_labels, tfidf_logistic(texts, strength).fit(rest, rest_labels).predict_proba(quarter))

    return tfidf_logistic(texts, min((1, 10, 100, 1000), key=loss)).fit(texts, labels)


def accuracy(folder):
    peers = {"TF-IDF logistic": tuned_tfidf_logistic, "MultinomialNB": lambda X, y: multinomial(X).fit(X, y)}
    peers |= {"fastText": lambda X, y: FastText().fit(X, y)} if find_spec("fasttext") else {}
    heading("table", "rows", "classes", "log-loss", *(f"÷ {peer}" for peer in peers))
    ratios = []
    for name, target, columns in pl.read_csv(folder / "index.csv").select("name", "target", "text_columns").rows():
        X = pl.read_parquet(folder / f"{name}.parquet")
        y = np.unique(X.drop_in_place(target).to_numpy().astype(str), return_inverse=True)[1]
        texts = X.select(pl.concat_str(columns.split(), separator=" ", ignore_nulls=True)).to_series().to_numpy()
        chances = np.zeros((1 + len(peers), len(y), y.max() + 1))
        for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(y, y):
            chances[0, test] = tb.fit(X[train], y[train]).predict_proba(X[test])
            for at, fit in enumerate(peers.values(), 1):
                chances[at, test] = fit(texts[train], y[train]).predict_proba(texts[test])
        ours, *theirs = -np.log(chances[:, np.arange(len(y)), y].clip(1e-15)).mean(axis=1)
        ratios.append((ours + 0.01) / (np.array(theirs) + 0.01))
        line(name, f"{len(y):,}", y.max() + 1, f"{ours:.4f}", *(f"{ratio:.3f}" for ratio in ratios[-1]))
    for title, own in (("geometric mean", np.exp(np.log(ratios).mean(axis=0))), ("worst", np.max(ratios, axis=0))):
        line(f"**{title}**", "", "", "", *(f"**{ratio:.3f}**" for ratio in own))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reviews", type=int, default=150_000)
    parser.add_argument("--words", type=int, default=50, help="in a review, on average")
    parser.add_argument("--streamed", type=int, default=5_000_000)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.reviews:
        speed(options.reviews, options.words)
    if options.streamed:
        memory(options.streamed)
    if options.folder:
        accuracy(options.folder)


if __name__ == "__main__":
    main()
