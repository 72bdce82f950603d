"""Predictions for a Spark frame, as a Spark frame."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tablebayes.base.kinds import Kind
from tablebayes.io.schema import Schema
from tablebayes.io.spark.source import SparkSource
from tablebayes.io.spark.tasks import batches_of, shipped
from tablebayes.scoring.batch import Scorer
from tablebayes.scoring.decide import Decision
from tablebayes.scoring.predict import Predictor

TYPES = {Kind.TEXT: "string", Kind.BOOLEAN: "boolean", Kind.DATE: "date", Kind.TIMESTAMP: "timestamp_ntz"}


def predict_on_spark(scorer: Scorer, decide: Decision, source: SparkSource) -> Any:
    """The input's columns, prediction and p_<class>...

    It is an Arrow function of the model's columns, not mapInArrow over whole rows. So the other columns never leave
    Spark, whatever their types, and are not even read if the query does not use them.
    """
    import pyarrow as pa
    from pyspark.sql.functions import expr
    from pyspark.sql.pandas.functions import arrow_udf

    model, frame = scorer.model, source.frame
    predictor = Predictor(scorer, decide)
    predictor.refuse_clashes(frame.names, str.lower)  # Spark ignores letter case in names
    spellings = {name: source.find(name) for name in scorer.columns}
    label = TYPES.get(model.class_kind, "long" if isinstance(model.classes[0], int) else "double")
    fields = [f"prediction {label}", *(f"p{at} double" for at in range(len(model.classes)))]
    task = shipped(partial(_predicted, predictor, spellings, source.schema))
    task.__annotations__ = dict.fromkeys(["inputs", "return"], Iterator[pa.Array])  # which Spark goes by
    score = arrow_udf(task, ", ".join(fields))  # type: ignore[call-overload]
    inputs = expr(f"struct({', '.join(frame.sql(list(spellings.values())))})")
    scored = frame.whole.withColumn("scores", score(inputs)).select(*frame.aliases, "scores.*")
    return scored.toDF(*frame.names, *predictor.added)


def _predicted(
    predictor: Predictor, spellings: Mapping[str, str], schema: Schema, inputs: Iterator[Any]
) -> Iterator[Any]:
    import pyarrow as pa

    for batch in batches_of(map(pa.RecordBatch.from_struct_array, inputs), list(spellings.values()), schema):
        table, _ = predictor(batch.renamed(spellings))
        prediction, *shares = (column.to_arrow() for column in table)
        prediction = prediction.cast(pa.string()) if pa.types.is_large_string(prediction.type) else prediction
        yield pa.StructArray.from_arrays(
            [prediction, *shares], ["prediction", *(f"p{at}" for at in range(len(shares)))]
        )
