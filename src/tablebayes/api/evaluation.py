"""The Evaluation that users hold."""

from dataclasses import asdict, replace
from typing import Any

from tablebayes.evaluation.result import EvaluationResult


class Evaluation(EvaluationResult):
    """How good a model is on some rows, and how far they have drifted. Without a target, only the drift."""

    @classmethod
    def of(cls, result: EvaluationResult) -> "Evaluation":
        return replace(cls(**vars(result)), by={label: cls.of(part) for label, part in result.by.items()})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __repr__(self) -> str:
        from tablebayes.terminal.evaluation import evaluation_view
        from tablebayes.terminal.style import as_text

        return as_text(evaluation_view(self))

    def _repr_html_(self) -> str:
        from tablebayes.report.notebook import as_html
        from tablebayes.terminal.evaluation import evaluation_view

        return as_html(evaluation_view(self))
