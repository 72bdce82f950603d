"""Putting the page together. Jinja escapes all that it is given, except what is marked as Markup here."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tablebayes.base.errors import TableBayesError, counted
from tablebayes.base.folding import fold
from tablebayes.base.formatting import escaped, percent
from tablebayes.evaluation.drift import MOST_GROUPS
from tablebayes.evaluation.parts import PERIODS
from tablebayes.evaluation.result import EvaluationResult
from tablebayes.model.importance import ranked
from tablebayes.model.state import ModelState
from tablebayes.model.summary import by_hand, idle_features, leak_warning, summarise
from tablebayes.model.transforms import DATES
from tablebayes.report import formatting
from tablebayes.report.features import feature_views, scorecard_lines
from tablebayes.report.notes import shareable
from tablebayes.report.rates import Rates, class_sizes, largest
from tablebayes.report.scores import drift_in_plain_words, scores_view
from tablebayes.report.signs import signs_by_class, signs_scale
from tablebayes.report.what_if import what_if
from tablebayes.scoring.plan import ScoringPlan
from tablebayes.scoring.scorecard import Card, Scale

MOST_CLASSES = 100  # whose signs are listed
STYLES = ("page.css", "charts.css", "what_if.css")
SCRIPTS = ("terms.js", "plan.js", "what_if.js", "cutoff.js", "folds.js")


def render(model: ModelState, notes: Sequence[str], evaluation: EvaluationResult | None, by: str | None = None) -> str:
    """Return the page. `notes` are from reading the training data, and `by` is what divides the evaluation's parts."""
    summary, plan, sizes = summarise(model), ScoringPlan(model), class_sizes(model)
    card, colours = _scorecard(plan), formatting.class_colours(len(model.classes), model.positive)
    classes = sorted(largest(sizes, MOST_CLASSES), key=lambda at: (at != model.positive, -sizes[at]))
    signs = signs_by_class(model, [each for each in ranked(model) if each[0].weight], classes)
    in_use = _names_in_use(plan)
    script = Markup("\n").join(map(_asset, SCRIPTS))
    template = _environment().get_template("page.html")
    return template.render(
        summary=summary,
        positive=model.positive,
        overall=Rates(sizes.tolist(), model.class_counts is not None),
        colours=colours,
        has_colours=len(set(colours)) == len(colours),
        signs=dict(zip(classes, signs, strict=True)),
        signs_scale=signs_scale(model, signs),
        used=[feature for feature in summary.features if feature.weight],
        views=feature_views(model, summary),
        idle=idle_features(summary),
        evaluation=evaluation,
        by=by,
        is_by_period=bool(evaluation and len(evaluation.by) > 1 and fold(str(by).rpartition(":")[2]) in PERIODS),
        scores=scores_view(evaluation) if evaluation and evaluation.classes else None,
        drifts=drift_in_plain_words(model, evaluation.drift if evaluation else [], in_use),
        in_use=in_use,
        notes=shareable([*notes, *(evaluation.notes if evaluation else ())], model),
        what_if=what_if(plan, card, colours),
        card=card,
        card_lines=card and scorecard_lines(card),
        by_hand=by_hand(summary),
        styles=map(_asset, STYLES),
        script=script,
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _names_in_use(plan: ScoringPlan) -> set[str]:
    """Name the features and inputs whose drift matters. A date's own level is not what its weekday reads."""
    inputs = [own.input for own in plan.readers]
    columns = [column for input_ in inputs for column in input_.columns if column.kind not in DATES]
    return {each.name for named in (plan.features, inputs, columns) for each in named}


def _scorecard(plan: ScoringPlan) -> Card | None:
    """Return the card on the usual scale, or None for a model that cannot have one."""
    try:
        return Card(plan, Scale())
    except TableBayesError:
        return None


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "assets" / name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=formatting.as_text,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals.update(leak_warning=leak_warning, scale_for=formatting.scale_for, most_drift_groups=MOST_GROUPS)
    environment.filters.update(
        counted=counted,
        digits=formatting.digits_for,
        escaped=escaped,
        fixed=formatting.fixed,
        in_rows=formatting.in_rows,
        percent=percent,
        probability=formatting.probability,
        rows=formatting.rows_text,
        zip=zip,
    )
    return environment
