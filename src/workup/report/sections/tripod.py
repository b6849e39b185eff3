"""The items of TRIPOD+AI (BMJ 2024;385:e078378) in our own words, answered where a run can."""

from collections.abc import Sequence

import pandas as pd

from workup.core.findings import Finding
from workup.report.card import certainty, texts
from workup.report.kinds import wording
from workup.report.sections.methods import Methods

ITEMS = {
    "1": "A title that names the model’s purpose, the patients and the outcome",
    "2": "An abstract that follows the checklist for abstracts",
    "3a": "The clinical problem, and the models that exist",
    "3b": "For whom the model is, who would use it, and when",
    "3c": "Known differences in health between social groups",
    "4": "Whether the aim is to build a model, to test one, or both",
    "5a": "Where the data came from, and whom they represent",
    "5b": "When patients entered, and when follow-up ended",
    "6a": "The kind of care, and the centres",
    "6b": "Who could be included",
    "6c": "The therapy that patients had, and how it was allowed for",
    "7": "How the data were cleaned and checked",
    "8a": "What the outcome is, and how and when it was established",
    "8b": "Who judged the outcome, if it takes judgement",
    "8c": "Whether the outcome was judged blind",
    "9a": "How the candidate predictors were picked",
    "9b": "What each predictor is, and how and when it was measured",
    "9c": "Who judged the predictors, if they take judgement",
    "10": "Why the number of patients is enough",
    "11": "What was done about gaps",
    "12a": "How the patients were divided between training and testing",
    "12b": "How predictors were coded and scaled",
    "12c": "The kind of model, its tuning, and its internal validation",
    "12d": "How differences between centres were examined",
    "12e": "The measures and plots of performance",
    "12f": "Whether the model was adjusted after testing",
    "12g": "How the predictions for testing were computed",
    "13": "What was done about unequal classes",
    "14": "What was done about fairness",
    "15": "What the model gives, and where its threshold comes from",
    "16": "How the testing data differ from the training data",
    "17": "Ethical approval and consent",
    "18a": "Who paid, and their part in the work",
    "18b": "The authors’ competing interests",
    "18c": "Where the protocol is, if there is one",
    "18d": "Where the work was registered, if it was",
    "18e": "Whether others can get the data",
    "18f": "Whether others can get the code",
    "19": "How patients and the public took part",
    "20a": "How many patients came in, dropped out and had the outcome",
    "20b": "A description of the patients, gaps included",
    "20c": "The testing patients beside the training patients",
    "21": "Patients and events in each analysis",
    "22": "The whole model, so that others can use it",
    "23a": "Performance with intervals, in key groups too",
    "23b": "How performance varied between centres",
    "24": "The results of any adjustment",
    "25": "What the results mean",
    "26": "Limitations",
    "27a": "What to do when an input is poor or absent",
    "27b": "What a user must do and know",
    "27c": "The research that should come next",
}


def checklist(methods: Methods, on_stress: str, findings: Sequence[Finding]) -> pd.DataFrame:
    """`status` is filled, draft or yours."""
    answers = {
        **{item: ("draft", parts) for item, parts in _drafts(methods, on_stress, findings).items()},
        **{item: ("filled", parts) for item, parts in _filled(methods).items()},
    }
    rows = []
    for item, asks in ITEMS.items():
        status, parts = answers.get(item, ("yours", []))
        answer = " ".join(filter(None, parts))
        rows.append((item, asks, status if answer else "yours", answer))
    return pd.DataFrame(rows, columns=["item", "asks", "status", "answer"])


def _filled(methods: Methods) -> dict[str, list[str]]:
    evidence, comparison = methods.evidence, methods.evidence.comparison
    shifts = [f"See tables/{name}-shift.csv." for name in evidence.elsewhere]
    results = [each.headline for each in evidence.elsewhere.values()]
    is_saved = evidence.printed is evidence.final
    which = "It" if is_saved else f"A {wording(evidence.choice.outcome).regression.name} model"
    return {
        "11": [methods.gaps],
        "12a": [methods.rows, methods.splits, methods.elsewhere],
        "12b": [methods.cells, methods.encoding],
        "12c": [methods.models, methods.choice, "See tables/settings.csv."],
        "12e": [methods.measures, methods.baseline],
        "12g": ["No patient was scored by a model fitted on them.", methods.software],
        "13": [methods.imbalance, methods.recalibration],
        "15": [methods.output],
        "20b": ["See tables/characteristics.csv, and tables/missing.csv if there are gaps."],
        "20c": shifts or ["Validation was internal: the testing patients are of the same cohort."],
        "21": [methods.patients, methods.outcome, methods.elsewhere],
        "22": [
            "The model is the file model.workup, which workup predict applies.",
            f"{which} is written out in tables/equation.csv.",
        ],
        "23a": [
            "The {} was {} ({} to {}); see tables/saved-model.csv.".format(
                methods.measure, *texts(comparison.headline.interval)
            ),
            *results,
            *(groups.verdict for groups in evidence.subgroups),
        ],
        "24": ["The model was not adjusted after testing."],
    }


def _drafts(methods: Methods, on_stress: str, findings: Sequence[Finding]) -> dict[str, list[str]]:
    evidence, sites, external = (
        methods.evidence,
        methods.evidence.sites,
        methods.evidence.validations.external,
    )
    read = [
        evidence.labels.finding(f).message
        for f in evidence.choice.dataset.findings
        if f.level == "note"
    ]
    no_sites = "Differences between centres were not examined."
    internal = "The model was not validated on an external table."
    return {
        "7": [
            methods.checks,
            *read,
        ],
        "8a": [methods.outcome],
        "9a": [methods.candidates, methods.screening],
        "10": [
            methods.size,
            evidence.stability.on_learning,
            evidence.on_instability,
        ],
        "12d": [methods.sites or no_sites],
        "12f": ["The model was not adjusted after testing.", methods.recalibration],
        "14": [methods.subgroups or "Performance was not examined by subgroup."],
        "16": [
            evidence.labels.finding(f).message
            for v in evidence.elsewhere.values()
            for f in v.findings()
            if f.code == "shifted-columns"
        ],
        "18f": [methods.software, "The file config.toml repeats the analysis."],
        "20a": [methods.patients, methods.outcome, "See figures/flow.svg."],
        "23b": [sites.verdict if sites else no_sites],
        "26": [
            *(finding.message for finding in findings if finding.level == "warning"),
            "" if external and external.is_independent else internal,
            certainty(evidence.comparison.development, f"The {methods.measure}"),
        ],
        "27a": [
            "A missing value is filled as in training, with a warning. A row with an implausible "
            f"value gets no {wording(evidence.choice.outcome).noun}.",
            on_stress,
        ],
    }
