"""The page: its words, its form, and the one script that it lets run."""

from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from workup import __version__
from workup.core.outcome import Outcome
from workup.core.words import capital, percent
from workup.models.regression.equation import Equation
from workup.predictor.archive import TOLERANCE
from workup.predictor.model import MOST_BLANK, SavedModel
from workup.report.calculator import program
from workup.report.calculator.asking import sentences
from workup.report.calculator.fields import FormFields
from workup.report.calculator.zones import Zone, zones
from workup.report.card import condition, statements
from workup.report.cover import Gauge
from workup.report.kinds import wording
from workup.report.page import script_hash, templates

MOST_FIELDS = 40
"""With more, the form opens on the `LEADING` ones that the model relies on most."""
LEADING = 20
UNREADABLE = (
    "{name} is {cell}, which this page cannot read. Write a plain number, or leave it empty."
)
_NEAR = 0.01
"""So near to the threshold, a risk is shown with the digits that tell which side it is on."""


def calculator(model: SavedModel) -> str:
    """The page for a regression. It holds nothing that the saved model does not."""
    equation, outcome = Equation.of(model.fitted, model.schema), model.schema.outcome
    form, environment = FormFields(model, equation.schema.names), templates("workup.report")
    stored = htmlsafe_json_dumps(_stored(model, equation, form), separators=(",", ":"))
    script = environment.get_template("calculator.js").render(
        stored=stored, equation=program.function(model, equation)
    )
    fields, shown = form.fields, len(form.fields)
    if shown > MOST_FIELDS:
        fields, shown = sorted(fields, key=lambda field: -field.share), LEADING
    said, card = statements(model), model.card
    return environment.get_template("calculator.html").render(
        title=_title(outcome),
        outcome=outcome,
        card=card,
        gauge=Gauge(outcome, card.headline),
        condition=condition(model),
        eligible=model.eligibility,
        population=population(model),
        setback=said.pop("setback", ""),
        question=said.pop("question"),
        statements=[text for name, text in said.items() if card.signal or name != "practice"],
        leading=fields[:shown],
        further=fields[shown:],
        leading_share=sum(field.share for field in fields[:shown]),
        script=script,
        digest=script_hash(script),
        version=__version__,
    )


def population(model: SavedModel) -> str:
    """Where a case-control sample's risks were moved to the true prevalence."""
    if not (share := model.card.prevalence):
        return ""
    return f"Its risks are for a population in which {100 * share:.3g}% have the outcome."


def _title(outcome: Outcome) -> str:
    return f"Risk of {outcome.event.subject}" if outcome.event else f"Predicting {outcome.title}"


def _stored(model: SavedModel, equation: Equation, form: FormFields) -> dict[str, Any]:
    """`model`, in calculator.js."""
    outcome, noun = model.schema.outcome, capital(wording(model.schema.outcome).noun)
    fields = [field.script for field in form.fields]
    unit = "" if outcome.predicts_risks else outcome.columns[0].unit
    return {
        "fields": fields,
        "cautions": list(form.cautions),
        "says": sentences(outcome) | {"few": model.too_few("{name}"), "unreadable": UNREADABLE},
        "scoresEmpty": all(field.get("tick") for field in fields),
        "blanks": {"most": MOST_BLANK, "left": MOST_BLANK / 2},
        "covariation": program.covariation(model, equation),
        "headlines": [
            (outcome.reported.index(view), f"{noun} of {view.subject}{unit and f' ({unit})'}")
            for view in outcome.views
        ],
        "decisions": _decisions(model),
        "formats": _formats(model),
        "probes": program.probes(model, equation),
        "tolerance": TOLERANCE,
    }


def _decisions(model: SavedModel) -> list[tuple[str, str]]:
    """For each stratum, its label and the sentence that gives it."""
    outcome = model.schema.outcome
    if not outcome.decides:
        return []
    leads = [""] * len(outcome.labels)
    if model.threshold is not None:
        cut = f"the threshold of {model.threshold * 100:.3g}%"
        leads = [f"Below {cut}. ", f"At or above {cut}. "]
    return [
        (label, f"{lead}The model's decision on {outcome.title}: {label}.")
        for lead, label in zip(leads, outcome.labels, strict=True)
    ]


def _formats(model: SavedModel) -> list[Zone[Any]]:
    """How a result is written: a text, or the options of JavaScript's `toLocaleString`."""
    if not model.schema.outcome.predicts_risks:
        digits = {"minimumSignificantDigits": 3, "maximumSignificantDigits": 3}
        whole = {"maximumFractionDigits": 0}
        return [("<=", -100, whole), ("<", 100, digits), ("", 0, whole)]
    cut = model.threshold or 0.0
    near = min(_NEAR, cut / 10)

    def written(risk: float) -> str | dict[str, Any]:
        if not (text := percent(risk))[0].isdigit():
            return text
        decimals = 2 if abs(risk - cut) < near else text.count(".")
        return {"style": "percent", "minimumFractionDigits": decimals}

    breaks = (0.001, 0.095, 0.99, 0.999, cut - near, cut + near)
    return zones(breaks, lambda risks: list(map(written, risks.tolist())))
