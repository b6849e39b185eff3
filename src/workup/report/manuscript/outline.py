"""A manuscript's headings in the order of TRIPOD+AI, and what only its authors can put there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from workup.report.blocks import Heading, Table
from workup.report.manuscript.document import Blank, Bold, Element, Passage, Span
from workup.report.sections.tripod import ITEMS

NOTICE = (
    "A draft, written from the analysis. Complete or delete everything in highlighted brackets, "
    "and check the rest before submission."
)
Content = Mapping[str, Sequence[Passage]]
"""By heading."""


@dataclass(frozen=True)
class Topic:
    heading: str
    items: str = ""
    """Those of TRIPOD+AI that it answers."""
    blank: str = ""


ABSTRACT = (
    Topic("Background", blank="The clinical problem, and why a model is needed."),
    Topic("Objective"),
    Topic("Design", blank="Source of the data, such as a cohort, registry or trial."),
    Topic("Setting", blank="Type of care, centres, country and dates."),
    Topic("Participants", blank="Main eligibility criteria."),
    Topic("Main outcome measures"),
    Topic("Results"),
    Topic("Conclusions", blank="What the results mean for patients and for research."),
    Topic("Registration", blank="Registry and number, or “not registered”."),
)
INTRODUCTION = (
    Topic(
        "Background",
        "3a 3b 3c",
        "The clinical problem and the existing models; for whom the model is meant, who would use "
        "it and at what point in care; known health inequalities.",
    ),
    Topic("Objectives", "4"),
)
METHODS = (
    Topic(
        "Source of data",
        "5a 5b",
        "Where the data came from, why they were used and whom they represent; the dates of "
        "recruitment and of the end of follow-up.",
    ),
    Topic(
        "Participants",
        "6a 6b 6c",
        "The setting, the number and place of the centres, the eligibility criteria, and any "
        "treatments received and how they were handled.",
    ),
    Topic("Data preparation", "7", "Any cleaning that was done before this analysis."),
    Topic(
        "Outcome",
        "8a 8b 8c",
        "The clinical definition of the outcome, how and when it was assessed, by whom, and "
        "whether blind to the predictors.",
    ),
    Topic(
        "Predictors",
        "9a 9b 9c",
        "Why these predictors were considered, and how, when and by whom each was measured.",
    ),
    Topic("Sample size", "10", "How the size of the study was arrived at."),
    Topic("Missing data", "11"),
    Topic("Statistical analysis", "12a 12b 12c 12d 12e 12f 12g"),
    Topic("Class imbalance", "13"),
    Topic("Fairness", "14", "Any other steps that were taken to ensure fairness."),
    Topic("Model output", "15"),
    Topic(
        "Development and evaluation data",
        "16",
        "How the two differed in setting, eligibility, outcome and predictors.",
    ),
    Topic("Ethical approval", "17", "The committee, its reference, and consent or its waiver."),
    Topic("Patient and public involvement", "19", "How they were involved, or that they were not."),
)
RESULTS = (
    Topic("Participants", "20a 20b 20c"),
    Topic("Model development", "21"),
    Topic("Model specification", "22"),
    Topic("Model performance", "23a 23b"),
    Topic("Model updating", "24"),
)
DISCUSSION = (
    Topic(
        "Interpretation",
        "25",
        "The principal findings beside those of other studies, with any questions of fairness.",
    ),
    Topic(
        "Limitations", "26", "Any further limitations, and how they may have biased the results."
    ),
    Topic(
        "Use in practice and future research",
        "27a 27b 27c",
        "What users must know and do, and the research that should follow.",
    ),
)
DECLARATIONS = (
    Topic("Funding", "18a", "The source of funding, and the role of the funders."),
    Topic("Competing interests", "18b", "Those of every author."),
    Topic("Protocol and registration", "18c 18d", "Where each can be found, or that none exists."),
    Topic("Data and code sharing", "18e 18f", "Whether and how others can obtain them."),
)


@dataclass(frozen=True)
class Draft:
    """What an analysis knows. A heading that `Content` lacks is left out, if it has no blank."""

    title: str
    abstract: Mapping[str, str]
    methods: Content
    results: Content
    discussion: Content
    declarations: Content
    not_applicable: tuple[str, ...] = ()
    """Headings to leave out though they have a blank."""

    @property
    def body(self) -> list[Element]:
        body: list[Element] = [
            Passage((f"{self.title} in ", Blank("which patients"), ": ", Blank("design")), "Title"),
            Passage((Blank("Authors, affiliations and corresponding author."),)),
            Passage((Blank(NOTICE),)),
            Passage(("Abstract",), "Heading 1"),
            *map(self._in_abstract, ABSTRACT),
        ]
        for part, topics in self._parts.items():
            body.append(Passage((part,), "Heading 1"))
            for topic, passages in topics.items():
                body += [Heading(topic.heading), *passages]
        return body

    @property
    def checklist(self) -> Table:
        found = {"1": ("Title", True), "2": ("Abstract", True)}
        for part, topics in self._parts.items():
            for topic, passages in topics.items():
                has_blank = any(isinstance(s, Blank) for each in passages for s in each.spans)
                found |= dict.fromkeys(topic.items.split(), (f"{part}: {topic.heading}", has_blank))
        rows = []
        for item, asks in ITEMS.items():
            where, is_open = found.get(item, ("Not applicable", False))
            rows.append((item, asks, where, "yes" if is_open else ""))
        headings = ["Item", "Topic", "Where it is reported", "Authors to complete"]
        caption = "The items are paraphrased. A journal may ask for the official form."
        data = pd.DataFrame(rows, columns=headings)
        return Table("checklist", caption, data, data, title="TRIPOD+AI checklist")

    def _in_abstract(self, topic: Topic) -> Passage:
        spans: list[Span] = [Bold(topic.heading)]
        spans += [f" {said}"] if (said := self.abstract.get(topic.heading)) else []
        spans += [" ", Blank(topic.blank)] if topic.blank else []
        return Passage(tuple(spans))

    @property
    def _parts(self) -> dict[str, dict[Topic, list[Passage]]]:
        aim = self.abstract["Objective"].replace("To ", "We aimed to ", 1)
        parts: dict[str, tuple[Sequence[Topic], Content]] = {
            "Introduction": (INTRODUCTION, {"Objectives": [Passage((aim,))]}),
            "Methods": (METHODS, self.methods),
            "Results": (RESULTS, self.results),
            "Discussion": (DISCUSSION, self.discussion),
            "Declarations": (DECLARATIONS, self.declarations),
        }
        return {part: dict(self._filled(*own)) for part, own in parts.items()}

    def _filled(
        self, topics: Sequence[Topic], content: Content
    ) -> Iterator[tuple[Topic, list[Passage]]]:
        for topic in topics:
            passages = [each for each in content.get(topic.heading, ()) if each.spans]
            passages += [Passage((Blank(topic.blank),))] if topic.blank else []
            if passages and topic.heading not in self.not_applicable:
                yield topic, passages
