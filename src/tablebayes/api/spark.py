"""Predictions for a Spark frame, as a Spark frame."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from tablebayes.export.spark.dialect import NeedsPython, OnFrame, array
from tablebayes.export.spark.steps import scoring
from tablebayes.io.schema import Schema
from tablebayes.io.spark.adding import with_computed
from tablebayes.io.spark.source import SparkSource
from tablebayes.io.spark.tasks import Arrows, batches_of
from tablebayes.scoring.batch import Scorer, probabilities
from tablebayes.scoring.decide import Decision
from tablebayes.scoring.predict import Predictor


def predict_on_spark(scorer: Scorer, decide: Decision, source: SparkSource) -> Any:
    """Return the input's columns, prediction and p_<class>...

    Spark's own expressions score the rows where they can, as sending rows to Python costs more than scoring them.
    """
    frame, dialect, classes = source.frame, OnFrame(source), scorer.model.classes
    predictor = Predictor(scorer, decide)
    predictor.refuse_clashes(frame.names, str.lower)  # Spark ignores letter case in names
    try:
        steps, (number, *shares) = scoring(scorer.plan, decide, dialect)
    except NeedsPython:
        scored, (number, *shares) = _scored_in_python(scorer, decide, source)
    else:
        scored = frame.whole
        for step in steps:
            scored = scored.selectExpr("*", *(f"{sql} AS {name}" for name, sql in step.items()))
    labels = [f"{label}L" if type(label) is int else dialect.label(label) for label in classes]
    added = ", ".join([f"{array(labels)}[{number} - 1]", *shares])
    # Into a later filter Spark would copy every step, many times over, but it cannot see through INLINE.
    return scored.selectExpr(*frame.aliases, f"INLINE(ARRAY(STRUCT({added})))").toDF(*frame.names, *predictor.added)


def _scored_in_python(scorer: Scorer, decide: Decision, source: SparkSource) -> tuple[Any, list[str]]:
    """Return the frame with the predicted class's number from 1 and each probability, and their names."""
    spellings = {name: source.find(name) for name in scorer.columns}
    types = {"winner": "int"} | {f"p{at}": "double" for at in range(len(scorer.model.classes))}
    task = partial(_scored, scorer, decide, spellings, source.schema, list(types))
    fields = ", ".join(map(" ".join, types.items()))
    return with_computed(source.frame, task, list(spellings.values()), fields), list(types)


def _scored(
    scorer: Scorer, decide: Decision, spellings: Mapping[str, str], schema: Schema, names: list[str], arrows: Arrows
) -> Arrows:
    import pyarrow as pa

    for batch in batches_of(arrows, list(spellings.values()), schema):
        scores = scorer.scores(scorer.bin(batch.renamed(spellings)).slots)
        yield pa.record_batch([decide(scores).astype(np.int32) + 1, *probabilities(scores).T], names)
