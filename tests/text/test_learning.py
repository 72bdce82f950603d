"""Both methods on text, and on sparse counts."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from support.tables import assert_same_tables, classic, log_loss
from support.texts import AWKWARD, FILLER, reviews, scores_by_hand, terms_of, with_awkward

import tablebayes as tb
from tablebayes.io import memory
from tablebayes.training import sample
from tablebayes.training.text import counting

ROWS, NEW = with_awkward(reviews(classes="ABC")), with_awkward(reviews(seed=1, classes="ABC"))
TEXTS = ROWS.drop("stars")


def test_the_textbook_s_example():
    """Manning, Raghavan and Schütze's China example: 3/4 × (3/7)³ × 1/14 × 1/14 against 1/4 × (2/9)⁵."""
    texts = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao", "Tokyo Japan Chinese"]
    model = classic({"words": texts, "y": ["c", "c", "c", "j"]}, text="words")
    found = model.discriminant({"words": ["Chinese Chinese Chinese Tokyo Japan"]})
    np.testing.assert_allclose(found, [[3 / 4 * (3 / 7) ** 3 / 14**2, (2 / 9) ** 5 / 4]], rtol=1e-12)


@pytest.mark.parametrize("smoothing", [1, 0.1])
def test_classic_is_multinomial_naive_bayes(smoothing):
    weights = np.random.default_rng(0).integers(1, 4, len(TEXTS))
    model = classic(TEXTS, smoothing=smoothing, sample_weight=weights)
    peer = make_pipeline(CountVectorizer(analyzer=lambda text: terms_of(text, "words")), MultinomialNB(alpha=smoothing))
    peer.fit(TEXTS["review"].to_list(), TEXTS["y"], multinomialnb__sample_weight=weights)
    np.testing.assert_allclose(model.predict_proba(NEW), peer.predict_proba(NEW["review"].to_list()), atol=1e-9, rtol=0)


def test_update_and_merge_add_words():
    first, second = classic(TEXTS[:300]), TEXTS[300:]
    assert_same_tables(first.update(second), classic(TEXTS))
    assert_same_tables(tb.merge([first, classic(second, bins=first)]), classic(TEXTS))


def test_ever_new_words_give_way_to_the_common_ones(monkeypatch):
    monkeypatch.setattr(counting, "MOST_WORDS", 200)
    rows = reviews(300).with_columns(pl.format("{} w{}", "review", pl.int_range(300)).alias("review"))
    model = classic(rows)
    assert "too many distinct words" in model.notes[-1]
    for own in (model, model.update(rows)):
        assert own.feature_table("review")["group"].equals(classic(reviews(300)).feature_table("review")["group"])
    with pytest.raises(tb.TableBayesError, match="more than 200 distinct words"):
        classic(reviews(300)).update(rows)


@pytest.mark.parametrize(("method", "rule"), [("classic", "words"), ("weighted", "phrases")])
def test_every_scorer_adds_the_points_of_the_tables(method, rule):
    model = pickle.loads(pickle.dumps(tb.fit(TEXTS, "y", method=method)))
    expected = scores_by_hand(model, NEW["review"], rule)
    np.testing.assert_allclose(model.discriminant(NEW, log=True), expected, rtol=1e-12)
    explained = model.explain(NEW).group_by("row", "class").agg(pl.sum("points")).sort("row", "class")
    np.testing.assert_allclose(explained["points"], expected.ravel(), rtol=1e-12)
    by_row = [[*model.predict_row({"review": text}).values()] for text in AWKWARD]
    np.testing.assert_allclose(by_row, model.predict_proba({"review": AWKWARD}), atol=1e-12)


def test_a_term_s_points_are_its_weight_times_the_log_of_a_counted_probability():
    table = tb.fit(TEXTS, "y").feature_table().drop_nulls("probability")
    np.testing.assert_allclose(table["points"], table["weight"] * table["probability"].log(), rtol=1e-12)
    np.testing.assert_allclose(table.group_by("class").agg(pl.sum("probability"))["probability"], 1)
    held = [(terms_of(text), label) for text, label in TEXTS.rows()]
    for term, label, count in table.select("group", "class", "count")[::17].rows():
        assert count == sum(term in terms and label == own for terms, own in held)
    assert table["group"].n_unique() < len({term for terms, _ in held for term in terms}) / 3


def test_text_and_columns_are_weighed_together():
    rows, new = reviews(1500), reviews(3000, seed=1)
    both, text, stars = (log_loss(tb.fit(rows, "y", exclude=column), new) for column in (None, "stars", "review"))
    # Two words that are each right nine times in ten leave a log-loss of 0.18.
    assert text < 0.22
    assert both < 0.85 * min(text, stars)


def test_a_copy_of_a_text_does_not_double_its_evidence():
    rows, new = (reviews(800, seed).with_columns(again="review") for seed in (0, 1))
    assert log_loss(tb.fit(rows, "y"), new) < 1.1 * log_loss(tb.fit(rows, "y", exclude="again"), new)


@pytest.mark.parametrize("copies", [1, 4])
def test_noise_is_not_learned_or_stored(copies):
    rows = reviews(400).select("review", y=pl.col("y").shuffle(0))
    model = tb.fit(pl.concat([rows] * copies), "y")
    assert model.left_out == {"review": "text that adds nothing"}
    assert FILLER[0].encode() not in pickle.dumps(model)


def test_nothing_rare_or_personal_is_stored(tmp_path):
    rows = reviews(300)
    private = "write to ann.lee@example.org or ring 020 7946 0958"
    texts = [f"{text} {private * (y == 'A')}" for text, y in rows.select("review", "y").rows()]
    texts[:8] = ["zebulon was here", "zebulon was there"] * 4
    tb.fit(rows.with_columns(review=pl.Series(texts)), "y").save(tmp_path / "model.json")
    stored = " ".join(tb.load(tmp_path / "model.json").feature_table("review")["group"])
    assert "(e-mail)" in stored
    assert "(number)" in stored
    assert not any(part in stored for part in ("zebu", "ann", "example", "7946", "0958"))


def test_a_text_of_which_nothing_is_known_gets_the_class_shares():
    model = tb.fit(reviews().drop("stars"), "y")
    np.testing.assert_allclose([*model.predict_row({}).values()], model.class_table()["probability"], atol=1e-9)


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_batches_threads_and_order_make_no_difference(method, monkeypatch):
    model = tb.fit(ROWS, "y", method=method, n_jobs=1)
    monkeypatch.setattr(memory, "BATCH_ROWS", (70, 70))
    assert_same_tables(tb.fit(ROWS.reverse(), "y", method=method, n_jobs=2), model)


def test_all_rows_are_counted_though_a_sample_is_weighed(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 500)
    rows = reviews(2000).drop("stars")
    model = tb.fit(rows, "y")
    assert model.feature_table().filter(group="great")["count"].sum() == rows["review"].str.contains("great").sum()
    assert log_loss(model, reviews(seed=1)) < 0.27


def test_a_weighted_update_keeps_the_terms_and_their_weights():
    model = tb.fit(TEXTS, "y")
    before, after = model.feature_table(), model.update(TEXTS).feature_table()
    assert after.select("group", "weight", pl.col("count") // 2).equals(before.select("group", "weight", "count"))


@pytest.mark.parametrize("method", ["classic", "weighted"])
def test_training_rows_are_recognised_and_cross_validated(method):
    rows = reviews(400).drop("stars")
    model = tb.fit(rows, "y", method=method)
    found = model.evaluate(rows)
    assert found.basis == "cross-validation"
    assert log_loss(model, rows) < found.log_loss < 0.4
    assert not model.evaluate(reviews(seed=1)).drift[0].moved
    assert model.evaluate(reviews(seed=1).with_columns(review=pl.lit("awful and broken"))).drift[0].moved


def counts(rows, width):
    matrix = CountVectorizer(vocabulary=[*FILLER, "great", "lovely", "awful", "broken"]).transform(rows["review"])
    return sparse.hstack([sparse.csr_array((len(rows), width - matrix.shape[1])), matrix], format="csr")


def test_sparse_counts_are_one_feature():
    rows, new = reviews(), reviews(seed=1)
    X, X_new = counts(rows, 500_000), counts(new, 500_000)
    expected = MultinomialNB().fit(X, rows["y"]).predict_proba(X_new)
    np.testing.assert_allclose(
        tb.NaiveBayesClassifier("classic").fit(X, rows["y"]).predict_proba(X_new), expected, atol=1e-9
    )
    default = tb.NaiveBayesClassifier().fit(X, rows["y"])
    assert default.score(X_new, new["y"]) > 0.75
    assert "column_500000" in default.model_.feature_table()["group"]


def test_sparse_counts_in_a_pipeline_and_in_parts():
    rows = reviews()
    pipeline = make_pipeline(CountVectorizer(), tb.NaiveBayesClassifier()).fit(rows["review"], rows["y"])
    assert list(pipeline.predict(["great and lovely", "awful, broken"])) == ["A", "B"]
    X, y = counts(rows, 200) * 0.5, rows["y"].to_numpy()
    parts = tb.NaiveBayesClassifier("classic").partial_fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
    np.testing.assert_allclose(parts.predict_proba(X.toarray()), MultinomialNB().fit(X, y).predict_proba(X), atol=1e-9)
    with pytest.raises(tb.TableBayesError, match="fitted on 200"):
        parts.model_.predict(counts(rows, 201))
    with pytest.raises(tb.TableBayesError, match="negative"):
        tb.fit(-X, y)


def test_large_weights_do_not_make_a_text_several():
    rows = reviews().drop("stars")
    model = tb.fit(rows, "y", sample_weight=np.random.default_rng(0).integers(500, 1000, len(rows)))
    assert log_loss(model, reviews(seed=1)) < 0.27


def test_a_text_that_recurs_beside_other_columns_is_still_read():
    rows = pl.concat([reviews(300)] * 3).with_columns(stars=np.random.default_rng(0).normal(size=900))
    model = tb.fit(rows, "y")
    assert log_loss(model, reviews(seed=1)) < 0.3
    assert model.evaluate(rows, cv=3).log_loss > 1.1 * log_loss(model, rows)


def test_the_importance_of_a_weak_text_is_near_how_far_it_moves_the_rows():
    rows, random = reviews(6000), np.random.default_rng(0)
    blurred = np.where(random.random(len(rows)) < 0.7, random.permutation(rows["y"]), rows["y"].to_numpy())
    rows = rows.with_columns(y=pl.Series(blurred.tolist()), stars=(blurred == blurred[0]) + random.normal(0, 2, 6000))
    model = tb.fit(rows, "y", pairs=0)
    lines = model.explain(rows[:500]).filter(pl.col("class") == blurred[0]).drop_nulls("feature")
    by_row = lines.group_by("row", "feature").agg(pl.col("effect").sum())
    moved = dict(by_row.group_by("feature").agg(pl.col("effect").abs().mean()).rows())
    shares = dict(model.importance().select("feature", "importance").rows())
    (text,) = set(moved) - {"stars"}
    assert shares[text] / shares["stars"] == pytest.approx(moved[text] / moved["stars"], rel=0.35)
