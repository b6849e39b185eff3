"""Every figure of the verdict, the sections' leads, the abstract and the results is that of
summary.json. A sentence with a figure must have a rule here, which lists them all in order."""

import json
import re
from types import SimpleNamespace

import pytest

from tests.report.papers import KINDS, REPORTS, paper_of, passages, with_every_study
from workup.report.manuscript.prose import sentences
from workup.report.summary import summary_file

NO_FIGURES = re.compile(
    r" \((supplementary|table|figure) [^)]*\)|(Table|Figure) \d+|95%|times in 100|\b[Bb]y 5 years"
    r"|5-fold|of 100 patients"
)
FIGURE = re.compile(r"(?<![\w.])([−+]?\d[\d,]*(?<!,)(?:\.(\d+))?)(%| percentage points|(?= ?$)|)")
MEASURES = {
    "calibration slope|(?<=: )slope": "slope",
    "intercept": "intercept",
    "observed (to|over) expected": "observed_to_expected",
    "integrated calibration index": "ici",
    "coverage": "coverage",
    "Brier score|ranked probability score": "brier",
    "Harrell’s C": "harrell_c",
    "root mean squared error": "rmse",
    "(?<!root )mean squared error": "mse",
    "mean absolute error": "mae",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "positive predictive": "ppv",
    "negative predictive": "npv",
    "net benefit": "net_benefit",
    "accuracy": "accuracy",
    "within one level": "within_one",
    "kappa": "kappa",
}


def primary(row, prefix=""):
    return row[prefix + ("r2" if f"{prefix}r2" in row else "auc")]


def ranged(row, name=""):
    if name:
        return [row[name], row[f"{name}_low"], row[f"{name}_high"]]
    return [primary(row), row["low"], row["high"]]


def named(sentence):
    found = [
        (m.start(), name) for words, name in MEASURES.items() if (m := re.search(words, sentence))
    ]
    return [name for _, name in sorted(found)]


def each_named(s):
    return [value for name in named(s.sentence) for value in ranged(s.scores, name)]


def flat(values):
    return [
        x for each in values.values() for x in (flat(each) if isinstance(each, dict) else [each])
    ]


def across_sites(s):
    scores = [primary(site) for site in s.all["sites"]["sites"]]
    pooled = s.all["sites"]["pooled"]
    return [len(scores), min(scores), max(scores), pooled["value"], pooled["low"], pooled["high"]]


def against(s):
    own = s.all["baseline"]
    return (
        [primary(own, "model_"), primary(own)],
        own["patients"],
        [own[k] for k in ("change", "low", "high")],
    )


def supplied(s, measure, of):
    rows = s.all["baseline"]["as_supplied"]
    (row,) = (row for row in rows if (row["measure"], row["of"]) == (measure, of))
    return [row["value"], row["low"], row["high"]]


def in_a_hundred(s):
    cases = round(100 * s.all["headline"]["rate"])
    found = round(cases * s.scores["sensitivity"])
    return [found, cases - found, 100 - cases - round((100 - cases) * s.scores["specificity"])]


def learning(s):
    curve = s.all["learning_curve"]
    *_, half, whole = curve["points"]
    return [half["patients"], whole["patients"], curve["gain"], curve["low"], curve["high"]]


def by_horizon(s):
    ends = s.occurrence["by_horizon"]
    counts = [ends[name] for name in ("events", "competing", "censored") if ends[name]]
    return [*counts, ends["risk"], ends["risk_low"], ends["risk_high"]]


def before_and_after(s):
    (name,) = named(s.sentence)
    return ranged(s.all["external"], name), ranged(s.all["update"], name)


def by_outcome(s):
    return flat(s.all["headline"]["by_outcome"])


def score(s):
    own = s.all["regression"]["score"]
    return [*ranged(own), *ranged(own, "r2_difference" if "r2" in own else "auc_difference")]


def below(s):
    groups = {site["group"]: primary(site) for site in s.all["sites"]["sites"]}
    return [primary(s.headline), *map(groups.get, re.findall("“(.*?)”", s.sentence))]


def tally(s):
    """Of the stress tests: those that failed, that held at the top level, and the rest."""
    tests = s.all["tolerances"]
    failed = sum(test["fails_at"] is not None for test in tests)
    held = sum("the most that was tried" in test["statement"] for test in tests)
    return failed, held, len(tests) - failed - held


def weakened(s):
    failed, _, unclear = tally(s)
    return [failed, len(s.all["tolerances"]), *([unclear] if unclear else [])]


RULES = {
    "clearly weakened": weakened,
    "^It is not the saved": lambda s: [*ranged(s.regression), primary(s.headline)],
    "we also present": lambda s: ranged(s.regression),
    "held up in [0-9]": lambda s: [tally(s)[1], len(s.all["tolerances"])],
    "held up in all|^None of": lambda s: [len(s.all["tolerances"])],
    "the model predicts": lambda s: [len(s.data["used"]), s.data["patients"]],
    "^It was for": lambda s: [s.data["events"], s.occurrence["share"]],
    "^Allowing for censoring": lambda s: [s.occurrence["by_horizon"]["risk"]],
    "expect ": lambda s: [*ranged(s.headline), *by_outcome(s)],
    "^Of two patients|^Each outcome is set": lambda s: [100 * primary(s.headline)],
    "^It explains": lambda s: [primary(s.headline)],
    "chosen among": lambda s: [sum(row["model"] != "dummy" for row in s.all["models"])],
    "^Acting .* have the": lambda s: [s.threshold, 100 * s.headline["rate"]],
    "^The model finds": in_a_hundred,
    "^A prediction misses": lambda s: [s.scores["mae"]],
    "wide on average": lambda s: [s.scores["width"], s.scores["coverage"]],
    "^The median predicted level": lambda s: [s.scores["accuracy"], s.scores["within_one"]],
    "^The likeliest outcome": lambda s: ranged(s.scores, "accuracy"),
    r"^(On \d+ new|At external validation)": lambda s: [
        s.external["patients"],
        *ranged(s.external),
        primary(s.external, "expected_"),
    ],
    r"^On \d+ patients": lambda s: [s.data["patients"], *ranged(s.headline)],
    "sites mixed": lambda s: [*across_sites(s), primary(s.headline)],
    "when pooled": across_sites,
    "lies under the overall": below,
    "^The model beats": lambda s: [*against(s)[0], against(s)[1], *against(s)[2]],
    "with a value of": lambda s: [against(s)[1], *against(s)[0], *against(s)[2]],
    "^Taken as supplied": lambda s: (
        supplied(s, "slope", "score") + supplied(s, "intercept", "score")
    ),
    "^Its RMSE": lambda s: [supplied(s, "rmse", of)[0] for of in ("score", "model")],
    "^By Riley": lambda s: [s.all["sample_size"][k] for k in ("parameters", "needed", "patients")],
    "^The sample of": lambda s: [s.all["sample_size"][k] for k in ("patients", "needed")],
    "training patients changed": learning,
    "rows were analysed": lambda s: [s.all["flow"]["read"]],
    "^There are gaps": lambda s: [len(s.data["missing"]), s.data["complete"]],
    "^Every predictor had": lambda s: [s.data["complete"]],
    "^(Participants|We analysed) ": lambda s: [s.data["patients"]],
    "had the outcome|^The outcome, |outcome’s median": lambda s: flat(s.occurrence),
    r"patients had the event\.": lambda s: [s.occurrence["patients"]],
    "^Median follow-up": lambda s: [x for x in s.occurrence["follow_up"].values() if x],
    "the risk by then": by_horizon,
    "^The final model, with": lambda s: [len(s.data["used"])],
    "other models": lambda s: [len(s.all["models"]) - 1, len(s.headline["ties"])],
    r"^At internal validation|^The .* of (risk|prediction).* was": lambda s: ranged(s.headline),
    r"^Without \w+, the": lambda s: ranged(s.all["other_columns"][0]),
    "^By outcome": by_outcome,
    "all together, p": lambda s: [s.all["regression"]["assumptions"][-1]["p"]],
    "^A points score": lambda s: [
        len({row["predictor"] for row in s.all["regression"]["score"]["points"]})
    ],
    "^The score’s": score,
    "disagreed": lambda s: [s.all["instability"]["disagreement"]],
    "from its mean": lambda s: [s.all["instability"]["shift"]],
    "is (slightly )?miscalibrated": lambda s: [
        x for fault in s.tested["miscalibration"] for x in fault["figures"]
    ],
    "^Recalibrated": lambda s: [each[0] for each in before_and_after(s)],
    "^After recalibration": lambda s: [x for each in before_and_after(s)[::-1] for x in each],
    "^(At a risk threshold|Acting from)": lambda s: [s.threshold, *each_named(s)],
    "|".join(MEASURES): each_named,
}


def paragraphs(report):
    yield from report.sentences
    yield from (section.lead for section in report.sections if section.name != "paper")
    for part, _, text in passages(paper_of(report).manuscript):
        if part == "Results" or (part == "Abstract" and text.startswith(("Part", "Results"))):
            yield text.removeprefix("Results ")


def claims(report, summary):
    """Each sentence with figures, those that it shows, and what the summary has for them."""
    tested = summary.get("assessment") or summary["external"]
    chosen = next((row for row in summary.get("models", ()) if row["chosen"]), tested)
    for text in paragraphs(report):
        scores, occurrence = chosen, summary["data"].get("occurrence") or tested["occurrence"]
        for sentence in sentences(text):
            if sentence.startswith("At external"):
                scores, occurrence = tested, tested["occurrence"]
            elif sentence.startswith("After recalibration"):
                scores = summary["update"]
            if not (shown := FIGURE.findall(NO_FIGURES.sub("", sentence))):
                continue
            rule = next((r for words, r in RULES.items() if re.search(words, sentence, re.I)), None)
            known = SimpleNamespace(all=summary, sentence=sentence, tested=tested, **summary)
            vars(known).update(scores=scores, occurrence=occurrence)
            known.threshold = summary["headline"]["threshold"]
            yield sentence, shown, rule(known) if rule else []


def agrees(shown, value):
    text, decimals, unit = shown
    number = float(text.replace("−", "-").replace(",", ""))
    return abs(number - value * (100 if unit else 1)) <= 0.5001 * 10 ** -len(decimals)


def disagreements(report, summary):
    return [
        (sentence, values)
        for sentence, shown, values in claims(report, summary)
        if len(shown) != len(values) or not all(map(agrees, shown, values))
    ]


@pytest.mark.parametrize("command", REPORTS)
@pytest.mark.parametrize("kind", KINDS)
def test_each_sentence_has_the_figures_of_the_summary(kind, command):
    report = REPORTS[command](kind)
    summary = json.loads(summary_file(report.summary()))
    assert disagreements(report, summary) == []
    assert len(list(claims(report, summary))) >= 10


def test_the_leads_of_the_further_studies_have_the_figures_and_names_of_the_summary():
    report = with_every_study()
    summary = json.loads(summary_file(report.summary()))
    assert disagreements(report, summary) == []
    assert any("bad data" in sentence for sentence, *_ in claims(report, summary))
    leads = {section.name: section.lead for section in report.sections}
    first = summary["explanations"]["importance"][0]["predictor"]
    assert leads["explanations"].startswith(f"The model leans most on {first}")
    own = [row for row in summary["synthetic"] if row["model"] == summary["headline"]["model"]]
    assert ("raised" in leads["synthetic"]) == any(row["verdict"] == "helps" for row in own)


@pytest.mark.parametrize("key", ["headline", "external"])
def test_a_summary_that_differs_in_the_last_digit_is_noticed(key):
    report = REPORTS["run"]("two classes")
    summary = report.summary()
    summary[key]["low"] += 0.01
    assert len(disagreements(report, summary)) >= 3
