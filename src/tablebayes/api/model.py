"""The Model that users hold. Each method opens its input, calls the layer that does the work, and returns."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tablebayes.api.evaluation import Evaluation
from tablebayes.api.opening import open_to_evaluate, open_to_report, open_to_score, open_to_update
from tablebayes.api.scorecard import Scorecard
from tablebayes.api.skipped import warn_of_skipped, warn_of_unused, with_empty_rows, with_gaps, without_bad_rows
from tablebayes.base.arrays import Floats
from tablebayes.base.atomic import PathLike
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Value
from tablebayes.evaluation.evaluate import evaluate
from tablebayes.io.memory import only_row
from tablebayes.io.source import Source
from tablebayes.io.spark.source import SparkSource
from tablebayes.model import file, tables
from tablebayes.model.classes import label_array
from tablebayes.model.importance import importance_table
from tablebayes.model.state import Method, ModelState
from tablebayes.model.summary import summarise
from tablebayes.scoring.batch import Scorer, probabilities
from tablebayes.scoring.decide import Costs, Threshold, decision
from tablebayes.scoring.explain import Explainer
from tablebayes.scoring.predict import Predictor
from tablebayes.scoring.reasons import reason_class
from tablebayes.scoring.row import RowScorer
from tablebayes.scoring.scorecard import Scale
from tablebayes.scoring.unused import UnusedValues
from tablebayes.training.tables import HeldOutScores
from tablebayes.training.update import update

if TYPE_CHECKING:
    from tablebayes.report.notebook import Report


class Model:
    """Naive Bayes as two tables. A Model never changes, so threads and forked processes can share one.

    Make one with `fit`, `load`, `merge` or `from_tables`.
    """

    __module__ = "tablebayes"  # the name that pickles hold

    def __init__(self, state: ModelState, notes: Sequence[str] = (), held_out: HeldOutScores | None = None) -> None:
        self.state = state
        self.notes = tuple(notes)  # what was guessed or skipped in reading the data; not saved
        self.held_out = held_out  # from which the command line says how good a fit is; not saved

    def __getstate__(self) -> str:
        """Pickle the model as its document, which later releases can read. The notes quote cells, so they stay out."""
        return file.to_json(self.state)

    def __setstate__(self, document: str) -> None:
        self.state, self.notes, self.held_out = file.from_json(document, "the pickle"), (), None

    def __repr__(self) -> str:
        from tablebayes.terminal.model import model_view
        from tablebayes.terminal.style import as_text

        return as_text(model_view(summarise(self.state)))

    def _repr_html_(self) -> str:
        from tablebayes.report.notebook import as_html
        from tablebayes.terminal.model import model_view

        return as_html(model_view(summarise(self.state)))

    @property
    def classes(self) -> list[Value]:
        """The labels, sorted. This is the order of every array of probabilities."""
        return list(self.state.classes)

    @property
    def positive(self) -> Value | None:
        """Of two classes, the one that is reported on: as given to `fit`, or else the rarer."""
        return None if self.state.positive is None else self.state.classes[self.state.positive]

    @property
    def method(self) -> Method:
        return self.state.method

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are not used, each with the reason."""
        return self.state.unused

    def class_table(self) -> pl.DataFrame:
        """A row per class: count, probability, adjustment and points."""
        return tables.class_table(self.state)

    def feature_table(self, feature: str | None = None, wide: bool = False) -> pl.DataFrame:
        """A row per feature, class and group. `wide` gives one feature, with a column per class."""
        if feature is None:
            if wide:
                raise TableBayesError('the wide table is for one feature; name it: feature_table("age", wide=True)')
            return tables.long_table(self.state, self.state.shown)
        found = self.state.feature(feature)
        return tables.wide_table(self.state, found) if wide else tables.long_table(self.state, [found])

    def importance(self) -> pl.DataFrame:
        """A row per feature, most important first: its weight, and its share of how far all move the classes apart."""
        return importance_table(self.state)

    def predict(
        self,
        data: Any,
        *,
        threshold: Threshold | None = None,
        costs: Costs | None = None,
        n_jobs: int | None = None,
    ) -> Any:
        """The most probable class of each row. A Spark frame comes back with prediction and p_<class> added.

        `threshold={"yes": 0.3}` predicts that class from that probability up. With two classes, a bare number
        is for the second. `costs={(actual, predicted): cost}` predicts the class of least expected cost.
        """
        decide = decision(self.state.classes, threshold, costs)
        if (scores := self._one_row(data)) is not None:
            return label_array(self.state.classes)[decide(scores)]
        source = open_to_score(self.state, data)
        if isinstance(source, SparkSource):
            from tablebayes.api.spark import predict_on_spark

            return predict_on_spark(self._scorer, decide, source)
        return with_gaps(label_array(self.state.classes)[self._score(source, decide, n_jobs)], source)

    def predict_proba(self, data: Any, *, n_jobs: int | None = None) -> Floats:
        """G / Σ G, as rows × classes."""
        if (scores := self._one_row(data)) is not None:
            return probabilities(scores)
        return self._score(open_to_score(self.state, data), probabilities, n_jobs)

    def predict_row(self, row: Mapping[str, Any]) -> dict[Value, float]:
        """Each class's probability for one row. A column that the row leaves out is missing."""
        return self._row_scorer(row)

    def discriminant(
        self, data: Any, log: bool = False, over_evidence: bool = False, *, n_jobs: int | None = None
    ) -> Floats:
        """G as rows × classes. `over_evidence` gives Bayes' formula, G / ∏ P(x_k), for a classic model."""
        if not over_evidence and (scores := self._one_row(data)) is not None:
            return scores if log else np.exp(scores)
        return self._score(open_to_score(self.state, data), np.asarray if log else np.exp, n_jobs, over_evidence)

    def explain(
        self, data: Any, *, threshold: Threshold | None = None, costs: Costs | None = None, n_jobs: int | None = None
    ) -> pl.DataFrame:
        """A line per row, feature and class: the value, its group, its points and their effect.

        The class's own points have a null feature. A row's points for a class add up to its ln G. An effect
        is the points less their mean over the classes, and features are ordered by that on the predicted class.
        A classic model also gives each line's `probability`, and `g`, their product for that row and class.
        `threshold` and `costs` are as for `predict`.
        """
        if isinstance(data, Mapping) and all(np.ndim(value) == 0 for value in data.values()):
            data = [self._row_scorer.whole(data) or {"any": None}]  # a row needs a column, though the model may not
        source = open_to_score(self.state, data)
        explainer = Explainer(self._scorer, decision(self.state.classes, threshold, costs))
        explanation = reduce(pl.DataFrame.vstack, self._scorer.map(explainer, source, n_jobs))
        warn_of_skipped(source)
        return without_bad_rows(explanation, source)

    def reasons(
        self,
        data: Any,
        reasons: int = 3,
        *,
        reasons_for: Any = None,
        threshold: Threshold | None = None,
        costs: Costs | None = None,
        n_jobs: int | None = None,
    ) -> pl.DataFrame:
        """For each row: prediction, p_<class>..., and the columns that did most for it, as reason_1, effect_1...

        `reasons_for` names a class to give the reasons for instead, or is "positive".
        """
        decide, class_ = decision(self.state.classes, threshold, costs), reason_class(self.state, reasons, reasons_for)
        source = open_to_score(self.state, data)
        predictor = Predictor(self._scorer, decide, reasons=reasons, reasons_for=class_)
        frames, unused = zip(*self._scorer.map(predictor, source, n_jobs), strict=True)
        warn_of_unused(sum(unused, UnusedValues()), source)
        return with_empty_rows(reduce(pl.DataFrame.vstack, frames), 0, source)

    def scorecard(self, score: float = Scale.score, odds: float = Scale.odds, pdo: float = Scale.pdo) -> Scorecard:
        """A model of two classes as whole points.

        `score` stands for `odds` to 1 against the positive class, and `pdo` more points double those odds.
        """
        return Scorecard(self.state, Scale(score, odds, pdo))

    def evaluate(
        self,
        data: Any,
        target: Any = None,
        *,
        cv: int | None = None,
        by: str | None = None,
        threshold: Threshold | None = None,
        costs: Costs | None = None,
        sample_weight: Any = None,
        n_jobs: int | None = None,
    ) -> Evaluation:
        """How good the model is on these rows, and how far they have drifted from its training rows.

        The training rows themselves are cross-validated. `cv` asks for so many folds on any rows, or with 0
        for none. `target` defaults to the model's own; data without it is checked for drift only.
        `by` also evaluates each value of a column apart, or each "month" or other period of the model's time.
        """
        decide = decision(self.state.classes, threshold, costs)
        state, rows = open_to_evaluate(self.state, data, target, sample_weight, by)
        return Evaluation.of(evaluate(state, rows, cv, decide, by, n_jobs))

    def report(
        self,
        path: PathLike | None = None,
        data: Any = None,
        target: Any = None,
        *,
        by: str | None = None,
        sample_weight: Any = None,
    ) -> "Report | None":
        """Write one HTML page that works offline, or without a path return it for a notebook to show.

        With `data`, it also shows `evaluate`'s findings. `by` defaults to a period of the model's time, if it has one.
        """
        from tablebayes.report.notebook import Report
        from tablebayes.report.page import render

        if not isinstance(path, str | os.PathLike | None):
            raise TableBayesError("the report's first argument is the path to write; give rows as report(data=...)")
        if data is None and by is not None:
            raise TableBayesError("by divides the rows that are scored; give data")
        evaluation = None
        if data is not None:
            data, by = open_to_report(self.state, data, target, by)
            evaluation = self.evaluate(data, target, by=by, sample_weight=sample_weight)
        report = Report(render(self.state, self.notes, evaluation, by))
        if path is None:
            return report
        report.save(path)
        return None

    def update(self, data: Any, target: Any = None, *, sample_weight: Any = None, n_jobs: int | None = None) -> "Model":
        """A new model with these rows' counts added. It keeps the column types and cuts."""
        return Model(*update(self.state, open_to_update(self.state, data, target, sample_weight), n_jobs))

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, or to an .xlsx name as a workbook. A file is replaced whole, or not at all."""
        if is_workbook(path):
            self.to_excel(path)
        else:
            file.save(self.state, path)

    def to_sql(
        self,
        table: str,
        dialect: str = "duckdb",
        *,
        keep: Sequence[str] | None = None,
        view: str | None = None,
        lookup: str | None = None,
        threshold: Threshold | None = None,
        costs: Costs | None = None,
        reasons: int = 0,
        reasons_for: Any = None,
    ) -> str:
        """One SELECT over `table` that gives its columns (or those to `keep`), prediction and p_<class>...

        `view` names a view to create from it. `lookup` names tables made by `to_sql_tables` to take the points from.
        The other arguments are as for `predict` and `reasons`.
        """
        from tablebayes.export.sql import to_sql

        decide, class_ = decision(self.state.classes, threshold, costs), reason_class(self.state, reasons, reasons_for)
        return to_sql(
            self.state,
            table,
            dialect,
            keep=keep,
            view=view,
            lookup=lookup,
            decide=decide,
            reasons=reasons,
            reasons_for=class_,
        )

    def to_sql_tables(self, name: str, dialect: str = "duckdb") -> str:
        """A script that creates the two tables in a database, or reloads them, in one transaction."""
        from tablebayes.export.sql import to_sql_tables

        return to_sql_tables(self.state, name, dialect)

    def to_pmml(self, path: PathLike) -> None:
        """Write a PMML 4.4 NaiveBayesModel."""
        from tablebayes.export.pmml import write_pmml

        write_pmml(self.state, path)

    def to_onnx(self, path: PathLike) -> None:
        """Write an ONNX graph with an input per column, and the outputs prediction and probabilities."""
        from tablebayes.export.onnx import write_onnx

        write_onnx(self.state, path)

    def to_excel(self, path: PathLike) -> None:
        """Write the tables as a workbook that scores a row with live formulas, and that `load` reads back."""
        from tablebayes.excel import write_workbook

        write_workbook(self.state, path)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.state)

    @cached_property
    def _row_scorer(self) -> RowScorer:
        return RowScorer(self._scorer)

    def _one_row(self, data: Any) -> Floats | None:
        """Return ln G of a frame of one row as `predict_row` finds it, unless its cells need a schema to be read."""
        row = only_row(data)
        return self._row_scorer.scores(row)[None] if row and self._row_scorer.is_typed(row) else None

    def _score(
        self,
        source: Source,
        finish: Callable[[Floats], NDArray[Any]],
        n_jobs: int | None,
        over_evidence: bool = False,
    ) -> NDArray[Any]:
        result, unused = self._scorer.gather(source, finish, over_evidence, n_jobs)
        warn_of_unused(unused, source)
        return with_gaps(result, source) if result.dtype.kind == "f" else result


def is_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".xlsx"
