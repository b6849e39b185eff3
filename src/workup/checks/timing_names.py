"""What a column's name and label say about when it is known. The checks add its values."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from workup.checks.labels import plain
from workup.checks.timing_terms import plain_words
from workup.reading.choices import Choices
from workup.reading.table import RawTable

Words = frozenset[str]


@lru_cache(maxsize=256)
def vocabulary(text: str) -> Words:
    return frozenset(plain(text).split())


DAYS_IN = {
    **dict.fromkeys(vocabulary("h hr hrs hour hours"), 1 / 24),
    **dict.fromkeys(vocabulary("d day days tag tage dia dias días jour jours giorni dagen"), 1.0),
    **dict.fromkeys(vocabulary("w wk wks week weeks woche wochen semanas semaines"), 7.0),
    **dict.fromkeys(
        vocabulary("m mo mos mon mth mths month months monat monate meses mois mesi"), 30.4
    ),
    **dict.fromkeys(vocabulary("y yr yrs year years jahr jahre años anos ans anni"), 365.25),
}
TIME = frozenset(unit for unit in DAYS_IN if len(unit) > 1) - vocabulary(
    "hr tag dia mon"
) | vocabulary(
    "time times t tt wait duration dur length len zeit dauer tiempo tempo durée temps maanden"
)
FOLLOW_UP = vocabulary(
    "followup followed fu fup fol tte censor censored censoring cens pyears pyrs permth"
)
_CENSORED = vocabulary("censor censored censoring cens cnsr")
WATCHED = vocabulary("obs observed observation exit stop end risk person seen contact study")
DEATH = vocabulary(
    "death dead died die deceased expired dth mortality mort survival surv survived survivor alive "
    "os dss css exitus tod muerte deces morte"
)
RELAPSE = vocabulary(
    "relapse relapsed recurrence recurred recur progression progressed pfs dfs rfs efs dmfs drfs "
    "ttp dfi pfi rezidiv recidiva recaída récidive"
)
READMISSION = vocabulary(
    "readmission readmitted readmit readm rehospitalization rehospitalisation rehosp reingreso"
)
SETBACK = vocabulary("mace macce reoperation reintervention reinfarction rebleeding reintubation")
EVENT = vocabulary("event events outcome endpoint status stat")
ENDPOINT = DEATH | RELAPSE | READMISSION | SETBACK
COURSE = vocabulary(
    "complication response responder remission recovery recovered rejection failure "
    "icu ventilation intubated hospitalization admitted transplant metastasis"
)
"""These happen in the course of an illness, before the moment of prediction or after it."""
DISABILITY = vocabulary("rankin mrs gos gose cpc disability")
STAY = vocabulary("los stay lengthofstay liegedauer estancia séjour degenza")
WARD = vocabulary(
    "hospital hosp inhosp inhospital icu itu inpatient ward bed ventilator vent ventilation"
)
COST = vocabulary("cost costs cst charge charges chg bill billed billing kosten coste costo coût")
DISCHARGE = vocabulary("discharge discharged disch disposition dispo entlassung egreso")
BOUNDED = WARD | DISCHARGE | STAY
AFTER = vocabulary("post postop pod pacu postoperative posttreatment after final")
EARLIER = vocabulary(
    "prior previous previously prev history hx past before pre preop preoperative premorbid "
    "baseline bl initial entry enrolment enrollment screening ago prevalent former ever "
    "recent recently preceding family familial fam fh fhx father mother parent parents parental "
    "sibling siblings brother sister spouse partner husband wife relative relatives donor "
    "predicted pred expected estimated estimate probability prob planned scheduled prophylaxis"
)
"""Known by then, or about someone else, or a forecast."""
FILLER = vocabulary(
    "overall total tot of in on or to until at the is has had any all cause first last known free "
    "disease vital patient pt flag ind indicator yn code d m y int exm de del di du bis zum la"
)
_PARTS = (
    (TIME | FOLLOW_UP | ENDPOINT | EVENT | STAY | WARD | COST | DISCHARGE)
    | vocabulary("obs exit stop cens tot total totm prev prior pre post hx last cause age vital to")
    | {"hospitalization", "entry"}
) - vocabulary("die tod mo mos tt dur bed")
_GLUED = re.compile(
    r"(time|days|prev|hx|cens)(.{2,})|(t)(start|stop|end)|"
    r"(.+?)(times?|days?|yrs|hx|stat|status)|(.)(los)"
)
_NOT_GLUED = vocabulary(
    "lifetime daytime nighttime bedtime sometimes birthday census today weekday holiday"
)
_IMAGING = vocabulary(
    "echo echocardiography tte tee ultrasound us ct mri cmr flow doppler imaging mammography lv rv "
    "la ef lvef rvef edv esv lvedv lvesv gls strain volume vol area diameter shape crt"
)
"""Beside these, 2D and 3D are dimensions."""
_NUMBERS = re.compile(r"\d+|\D+")
_LOOKING_BACK = re.compile(
    r"\b(last (year|yr|month|week|day)s?"
    rf"|last (\d+|two|three|six|twelve) ({'|'.join(DAYS_IN)})"
    r"|(at|on) (admission|diagnosis))\b"
)


@dataclass(frozen=True)
class TimePoint:
    """The visit or the day that a name gives, as in `sbp_v2` or `rankin_90d`."""

    when: float
    """Days from the start. Each visit after the first counts as a week."""
    stem: Words
    """What was measured."""
    is_explicit: bool
    """`month6` is a moment, whereas `6m` may be the past six months, and `v2` a version."""
    is_code: bool = False
    """`t2` and `m1` are a time only beside the same measurement at another."""
    is_period: bool = False
    """`90d` may be all of 90 days, whereas `v2` is one visit."""


@dataclass(frozen=True)
class Name:
    """The words of a column's name and, if it has one, of its label."""

    phrases: tuple[tuple[str, ...], ...]

    @staticmethod
    @lru_cache(maxsize=8192)  # A table is checked again once its follow-up is known.
    def of(name: str, label: str = "") -> "Name":
        return Name(tuple(_phrase(text) for text in (name, label) if text) or ((),))

    @cached_property
    def words(self) -> Words:
        return frozenset(word for phrase in self.phrases for word in phrase)

    def has(self, among: Words) -> bool:
        return not self.words.isdisjoint(among)

    def only(self, among: Words, beside: Words = frozenset()) -> bool:
        """The name or the label has such a word, and none that could change its meaning."""
        return any(
            not among.isdisjoint(phrase)
            and all(w in among or w in beside or w in FILLER or w.isdigit() for w in phrase)
            for phrase in self.phrases
        )

    def without(self, word: str) -> "Name":
        return Name(tuple(tuple(w for w in p if w != word) for p in self.phrases))

    @cached_property
    def is_earlier(self) -> bool:
        """`prior_stroke` and `years_since_relapse`, but not `survival since surgery`."""
        for phrase in self.phrases:
            if "since" in phrase and (ENDPOINT | FOLLOW_UP).isdisjoint(
                phrase[: phrase.index("since")]
            ):
                return True
        return self.has(EARLIER) or any(_LOOKING_BACK.search(" ".join(p)) for p in self.phrases)

    @property
    def is_bare_time(self) -> bool:
        """`months` and `duration` do not say of what. `disease_duration` and `PT time` do."""
        is_said = self.has(vocabulary("disease pt")) and not self.has(vocabulary("free to until"))
        return self.only(TIME) and not is_said

    @cached_property
    def stem(self) -> Words:
        """What `stroke`, `stroke_status` and `time_to_stroke` have in common."""
        phrase = self.phrases[0]
        if self._is_lettered:
            return frozenset(phrase) - {"s", "d", "e"}
        return frozenset(phrase) - TIME - EVENT - FOLLOW_UP - (FILLER - {"d", "m"})

    @property
    def is_flag(self) -> bool:
        """`rel_status`, `relstat` and `rel.s` say whether the time `rel` ended in its event."""
        is_said = self.has(EVENT | {"cens", "censor", "ind"})
        return bool(self.stem) and (is_said or self._is_lettered)

    @property
    def _is_lettered(self) -> bool:
        """One letter stands for status, event or delta, as in `rel.s`, `e.rfs` and `d2`."""
        if len(self.phrases[0]) != 2:
            return False
        first, second = self.phrases[0]
        return second == "s" or first == "e" or (first == "d" and second.isdigit())

    @cached_property
    def endpoints(self) -> set[int]:
        """The kinds of endpoint that it names. Relapse-free survival is about relapse."""
        kinds = {k for k, kind in enumerate((RELAPSE, READMISSION, SETBACK), 1) if self.has(kind)}
        is_death = self.has(DEATH) or {"vital", "status"} <= self.words
        return kinds or ({1 if "free" in self.words else 0} if is_death else set())

    @cached_property
    def time_point(self) -> TimePoint | None:
        return next(filter(None, map(_time_point, self.phrases)), None)


def outcome_name(choices: Choices, table: RawTable) -> Name:
    """Values such as `censored` and `died` show a status, and `discharged` the end of a stay."""
    name = Name.of(choices.target, choices.labels.get(choices.target, ""))
    values = table.columns[choices.target].distinct
    words = {word for value in values[:10] for word in Name.of(value).words}
    if words & vocabulary("discharged discharge") and not words & FOLLOW_UP:
        return Name((*name.phrases, ("discharged",)))
    is_free = "free" in words and bool(words & (RELAPSE | {"event"}))
    if is_free or words & (FOLLOW_UP | vocabulary("alive living dead died deceased death")):
        return Name((*name.phrases, ("censored", "status")))
    return name


def is_censored(choices: Choices, table: RawTable) -> bool:
    """The outcome's name or one of its values says so in that very word."""
    name = Name.of(choices.target, choices.labels.get(choices.target, ""))
    values = map(Name.of, table.columns[choices.target].distinct[:10])
    return not has_horizon(name) and any(each.has(_CENSORED) for each in (name, *values))


def has_horizon(outcome: Name) -> bool:
    """Death in hospital, or by day 30, is known for everyone."""
    return outcome.has(BOUNDED) or bool(outcome.time_point and not outcome.time_point.is_code)


def is_event(outcome: Name) -> bool:
    """Named like what ends a follow-up."""
    ends = ENDPOINT | FOLLOW_UP | EVENT - {"outcome"} | {"delta", "failure", "cnsr"}
    return outcome.has(ends) or outcome.words in ({"d"}, {"e"})


def shares_endpoint(time: Name, event: Name) -> bool:
    """As `os_months` and `death` do, or `rtime` and `recur`, or `TIMESTRK` and `STROKE`."""
    if time.endpoints and event.endpoints:
        return time.endpoints == event.endpoints
    if not time.stem or len(time.stem) > 1 or len(event.stem) != 1:
        return bool(time.stem) and time.stem == event.stem
    (short,), (long,) = time.stem, event.stem
    letters = iter(long)
    return short[0] == long[0] and all(letter in letters for letter in short)


def read_names(columns: list[str], labels: dict[str, str]) -> dict[str, Name]:
    """Beside `OD`, the right eye, `OS` is the left and not overall survival."""
    read = {column: Name.of(column, labels.get(column, "")) for column in columns}
    right_eyes = {frozenset(n.phrases[0]) - {"od"} for n in read.values() if "od" in n.words}
    return {
        column: name.without("os") if frozenset(name.phrases[0]) - {"os"} in right_eyes else name
        for column, name in read.items()
    }


def _phrase(text: str) -> tuple[str, ...]:
    return tuple(
        part for word in plain_words(text) for run in _NUMBERS.findall(word) for part in _split(run)
    )


@lru_cache(maxsize=1024)
def _split(word: str) -> tuple[str, ...]:
    """`hospdead`, `totcst`, `survt` and `dnrday` are two words each."""
    if word in _PARTS or word in EARLIER or word in _NOT_GLUED or len(word) < 4:
        return (word,)
    if parts := _known_parts(word):
        return parts
    glued = _GLUED.fullmatch(word)
    return tuple(filter(None, glued.groups())) if glued else (word,)


def _known_parts(word: str) -> tuple[str, ...]:
    if word in _PARTS:
        return (word,)
    for cut in range(len(word) - 1, 1, -1):
        head, tail = word[:cut], word[cut:]
        is_word = tail != "t" or head in ("surv", "fu", "obs")  # Not `cos t` or `los t`.
        if head in _PARTS and is_word and (rest := _known_parts(tail)):
            return (head, *rest)
    return ()


def _time_point(phrase: tuple[str, ...]) -> TimePoint | None:
    for at, word in enumerate(phrase):
        if not word.isdecimal() or len(word) > 3:
            continue
        number = int(word)
        before, after = ("", *phrase)[at], (*phrase, "")[at + 1]
        stem = frozenset(phrase) - {word} - FILLER
        if before in ("visit", "v", "wave", "timepoint", "tp", "cycle"):
            return TimePoint(7 * (number - 1), stem - {before}, len(before) > 1)
        if before in DISABILITY and number >= 7 and after not in DAYS_IN:
            return TimePoint(number, stem, is_explicit=True)
        if after == "d" and number <= 4 and not _IMAGING.isdisjoint(phrase):
            continue
        if after in DAYS_IN:
            is_explicit = before in ("at", "after", "by")
            return TimePoint(number * DAYS_IN[after], stem - {after}, is_explicit, is_period=True)
        if before in DAYS_IN and len(before) > 2 and after.isdecimal():  # Days 3 to 25.
            return TimePoint(int(after) * DAYS_IN[before], stem - {before, after}, True)
        if before in DAYS_IN or before == "t":
            days = number * DAYS_IN.get(before, 1)
            is_code = len(before) == 1 or before == "hr" or before.endswith("s")
            return TimePoint(days, stem - {before}, not is_code, is_code) if days < 4000 else None
    return None
