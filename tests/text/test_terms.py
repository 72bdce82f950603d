"""The rule that makes terms, and finding the columns to apply it to."""

import uuid

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.texts import AWKWARD, FILLER, reviews, terms_of

import tablebayes as tb
from tablebayes.model.terms import TermRule
from tablebayes.scoring import splitting


def split(texts, rule):
    found = []
    for spans in splitting.split(texts, TermRule(rule)):
        spelled = spans.spelled(np.arange(len(spans.bounds)))
        found += [spelled[start:end] for start, end in zip([0, *spans.ends], spans.ends, strict=False)]
    return found


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't STOP, stop_it!", "don t stop stop it !"),
        ("Drama|Sci-Fi", "drama sci fi"),
        ("Ёж ＡＢ１ École", "ёж ab1 école"),
        ("很好吃。mp3です", "很 好 吃 mp3 で す"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया"),
        ("£5 or 10%👍", "£ 5 or 10 % 👍"),
        ("to José.M+a@b-c.org now", "to (e-mail) now"),
        (
            "call+1 (555) 010-9999now, 06.12.34.56.78 or １３８００１３８０００",
            "call (number) now (number) or (number)",
        ),
        ("error 404 in 123456", "error 404 in 123456"),
    ],
)
def test_words(text, words):
    assert split([text], "words") == [words.split()]


def test_phrases():
    expected = {"free", "好", "吃", "(start) free", "free 好", "好吃", "吃 (end)", "free*", "(3 to 4 words)"}
    assert [set(terms) for terms in split(["Free 好吃", ""], "phrases")] == [expected, {"(0 words)"}]


@settings(max_examples=300)
@given(st.lists(st.text("aZ019 .-(@+_\n!好すéİ😡\x01\0０") | st.text() | st.sampled_from(AWKWARD[1:]), max_size=4))
def test_the_kernels_follow_the_patterns(texts):
    assert split(texts, "words") == [terms_of(text, "words") for text in texts]
    assert [*map(set, split(texts, "phrases"))] == [*map(terms_of, texts)]


def test_chunks_make_no_difference(monkeypatch):
    rows = reviews(200)
    models = [tb.fit(rows, "y", method=method) for method in ("classic", "weighted")]
    monkeypatch.setattr(splitting, "CHUNK", 100)
    for model in models:
        assert tb.fit(rows, "y", method=model.method).feature_table().equals(model.feature_table())


def beside_stars(column):
    random = np.random.default_rng(0)
    rows = reviews(400)
    return tb.fit(rows.select("stars", "y", x=pl.Series([column(random, y) for y in rows["y"]])), "y")


@pytest.mark.parametrize(
    "column",
    [
        lambda random, y: f"{random.choice(FILLER)} {random.choice(FILLER)} {'nurse' if y == 'A' else 'clerk'}",
        lambda random, y: "|".join(
            random.permutation([*random.choice(FILLER[:12], 2), "Drama" if y == "A" else "Noir"])
        ),
        lambda random, y: "".join(random.choice(list("的一是了我不人在他有这个上们来到时"), 9)) + "好坏"[y == "A"],
    ],
    ids=["job titles", "tags", "Chinese"],
)
def test_short_texts_are_found(column):
    assert len(beside_stars(column).state.texts) == 1


@pytest.mark.parametrize(
    "column",
    [
        lambda random, y: str(uuid.UUID(bytes=random.bytes(16))),
        lambda random, y: f"CUST {random.integers(1e6)}",
        lambda random, y: f"{y}B-{random.integers(1e6)}-X",
        lambda random, y: f"{random.choice(FILLER)}.{random.choice(FILLER)}@{y}.org",
        lambda random, y: f"https://{y}.org/{random.choice(FILLER)}/{random.choice(FILLER)}",
    ],
    ids=["uuid", "key", "code", "e-mail", "link"],
)
def test_keys_and_codes_remain_identifiers(column):
    assert beside_stars(column).left_out == {"x": "identifier"}


def test_a_few_long_answers_remain_categories():
    model = beside_stars(
        lambda random, y: f"I would {'not ' * (random.random() < 0.3 + 0.4 * (y == 'A'))}buy this from you again"
    )
    assert "I would buy this from you again" in model.feature_table("x")["group"]


def test_repeated_short_texts_are_categories_and_terms():
    """A whole title has an effect that its words do not explain, and new titles have only their words."""
    random = np.random.default_rng(0)
    titles = [f"{a} {b} {c}" for a in FILLER[:8] for b in FILLER[8:16] for c in FILLER[16:20]]
    drawn = random.choice(titles, 4000, p=(shares := 1 / np.arange(1, 257)) / shares.sum()).tolist()
    odds = np.array([3 * (title in titles[:16:3]) + 3 * (FILLER[9] in title) - 2 for title in drawn])
    rows = pl.DataFrame({"title": drawn, "y": odds + random.logistic(size=4000) > 0})
    model = tb.fit(rows, "y")
    assert {feature.name for feature in model.state.scored} == {"title", "title: terms"}
    again = tb.from_tables(model.class_table(), model.feature_table())
    telling, other = again.predict_proba({"title": [f"new {word} job" for word in FILLER[9:11]]})[:, 1]
    assert telling > other + 0.03
    assert model.evaluate(rows, cv=2).basis == "cross-validation"
    assert not tb.fit(rows, "y", exclude="title: terms").state.texts


def test_the_option_overrides_what_is_found(cli):
    rows = reviews(300).with_columns(tag=pl.col("review").str.extract("(great|lovely|awful|broken)"))
    assert tb.fit(rows, "y", text=False).left_out == {"review": "identifier"}
    assert [feature.name for feature in tb.fit(rows, "y", text="TAG").state.texts] == ["tag"]
    rows.write_csv("rows.csv")
    assert 'identifier): "review"' in cli("fit", "rows.csv", "-t", "y", "--no-text").out
    cli("fit", "rows.csv", "-t", "y", "--text", "tag")
    assert "tag  the most telling" in cli("show", "model.json").out
    for options, message in [
        ({"text": "y"}, "is the target"),
        ({"text": "tag", "categorical": "tag"}, "named as text"),
    ]:
        with pytest.raises(tb.TableBayesError, match=message):
            tb.fit(rows, "y", **options)


@given(st.text("ab19 ,-@!好"))
def test_every_term_may_stand_in_an_edited_table(text):
    assert all(splitting.is_term(term, TermRule.PHRASES) for term in terms_of(text + " 1234,5678"))
