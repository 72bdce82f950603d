"""Seeded texts whose truth is known, and the rule for terms written the slow, obvious way."""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from tablebayes.model import terms

FILLER = [a + b + c for a in "bdklm" for b in "aeiou" for c in ("n", "rt", "sse", "pple")]
TELLING = {"A": ["great", "lovely", "好吃", "Ωραίο"], "B": ["awful", "broken", "难吃", "$"], "C": ["refund", "😡"]}
AWKWARD = [
    None,
    "",
    " \t\n",
    "NA",
    "(no evidence) (start) (number)",
    "GREAT great Great!!! isn't it?",
    "ΩΡΑΊΟ İstanbul ＧＲＥＡＴ１２ straße e\u0301",
    "很好吃，不难吃。すしがうまい 맛있다 อร่อย 𠀀好",
    "mail Jo.Ann+x@ex-ample.co.uk, a@b@c @home me@ or +1 (555) 010-9999x2 12-34-56 1 - - 234567",
    "\x01\x02 back\\slash 'quoted' \"twice\" %_ </script> 😡😡$5",
    "zzzz qqqq",
    "lovely " * 1100,
]


def terms_of(text, rule="phrases"):
    text = "".join(terms.FOLDED.get(character, character) for character in text or "")
    for pattern, mark, _ in terms.MASKS:
        text = re.sub(pattern, mark, text)
    names = {mark: name for _, mark, name in terms.MASKS}
    found = re.findall(terms.WORD, text)
    words = [names.get(word, word) for word in found]
    if rule == "words":
        return words
    pairs = pairwise(["(start)", *words, "(end)"] if words else [])
    return {
        *words,
        *(a + b if terms.is_unspaced(a + b) else f"{a} {b}" for a, b in pairs),
        *(word[:4] + "*" for word in found if len(word) >= 4),
        terms.LENGTHS[max(least for least in terms.LENGTHS if least <= len(words))],
    }


def reviews(rows=600, seed=0, classes="AB"):
    """Each text has two telling words, each of its own class four times in five. `stars` tells something more."""
    random = np.random.default_rng(seed)
    labels = random.choice(list(classes), rows).tolist()

    def text(label):
        telling = [
            random.choice(TELLING[label if random.random() < 0.8 else random.choice(list(classes))]) for _ in "12"
        ]
        return " ".join(random.permutation([*telling, *random.choice(FILLER, random.integers(3, 12))]))

    stars = [random.normal(1.5 * classes.index(label)) for label in labels]
    return pl.DataFrame({"review": list(map(text, labels)), "stars": np.round(stars, 1), "y": labels})


def with_awkward(rows):
    """Add each awkward text in three forms, so that a model learns its terms."""
    texts = [text and f"{text} {ending}" for text in AWKWARD for ending in ("", "ban", "kin")]
    return pl.concat([rows, pl.DataFrame({"review": texts, "stars": 0.0, "y": "A"})])


def scores_by_hand(model, texts, rule):
    """ln G from the two tables, for a model of one text."""
    points = {}
    for group, number in model.feature_table().select("group", "points").rows():
        points.setdefault(group, []).append(number)
    held = ([points[term] for term in terms_of(text, rule) if term in points] for text in texts)
    own = [np.sum(each or [points.get("(no evidence)", [0.0] * len(model.classes))], axis=0) for each in held]
    return model.class_table()["points"].to_numpy() + np.array(own)
