"""What the name of a column suggests. The checks weigh this against its values."""

import re
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PERSON = _set(
    "patient pat pt subject subj participant person individual respondent member child mother "
    "donor paciente proband case record study chart volunteer"
)
_THING = _set(
    "row index idx serial sample specimen encounter admission accession episode hospital medical "
    "registry registration file folder insurance health card unique research unnamed obs sl sr s"
)
_NUMBER = _set("id no nr nbr num number code key ref identifier nummer numero sk 0")
_PERSON_ID = _set("mrn nhs ssn pid ptid patid subjid usubjid seqn eid nhi cpr upn pseudonym")
_ANY_ID = _set("id ids uid uuid guid identifier barcode rowid rownames")
_JOINED_ID = re.compile(rf"({'|'.join(sorted(_PERSON | _THING))})(id|no|nr|num|number)")
_NAME = _set(
    "name surname forename firstname lastname fullname initials nom nombre vorname nachname"
)
_NAME_PARTS = _set("first last full given family middle maiden of s") | _PERSON
_CONTACT = _set("address street phone telephone mobile email mail postcode postal zip zipcode")
_CODE = _set("code icd icd9 icd10 cpt drg snomed atc")
_PROSE = _set("note notes comment comments remark remarks text description narrative summary")
_DATE = _set("date dob dod dt datum fecha datetime timestamp birthdate birthday")
_TIME = _set("time t days day weeks week wks months month mo mos years year yrs yr duration length")
_FOLLOW_UP = _set("followup fu fup survival surv os pfs dfs rfs efs dss tte censoring observation")
_FOLLOW_UP_PARTS = _set("overall total of in to at last up age period disease progression free")
_EVENT = _set(
    "event death dead died deceased censor censored censoring relapse recurrence progression "
    "failure outcome status mortality survival survived vital alive followup contact"
)
_VITAL = _set(
    "glucose pressure bp sbp dbp systolic diastolic trestbps bmi weight height chol cholesterol "
    "hdl ldl triglycerides insulin skin pulse hr creatinine hemoglobin haemoglobin hb hgb hemo "
    "hba1c sodium potassium albumin platelets platelet plt temperature temp waist"
)
_AMOUNT = _TIME | _set(
    "dose dosage units count counts number num n pack packs cigarettes cigs drinks alcohol smoking "
    "hours minutes score change delta diff difference loss gain cost costs charges income amount "
    "volume size per visits stay intake use pregnancies children parity"
)
_MEASURE = (
    _VITAL
    | _AMOUNT
    | _set(
        "age level rate ratio load cells wbc rbc area mass steps birthweight bw mg ml kg g mm cm"
    )
)


@lru_cache(maxsize=256)
def words(name: str) -> tuple[str, ...]:
    """`patientID`, `Patient id` and `patient_id` all give ("patient", "id")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name).casefold()
    spaced = re.sub(r"follow[\W_]*up", "followup", spaced).replace("#", " no ")
    found = re.findall(r"[^\W_]+", spaced)
    return tuple(part for word in found for part in _parts(word))


def _parts(word: str) -> tuple[str, ...]:
    joined = _JOINED_ID.fullmatch(word) or re.fullmatch(r"(fu|s|surv|rfs|os|pfs)(time)", word)
    return joined.groups() if joined else (word,)


def _has(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def names_a_record(name: str) -> bool:
    """A number or code given to a person, a visit, a sample or anything else."""
    said = words(name)
    if said and (said[0] in _ANY_ID or said[-1] in _ANY_ID or _has(name, _PERSON_ID)):
        return True
    return bool(said) and set(said) <= _PERSON | _THING | _NUMBER and said not in (("0",), ("s",))


def names_a_patient(name: str) -> bool:
    """Rows that agree in such a column are one patient's."""
    said = set(words(name))
    return names_a_record(name) and (said <= _ANY_ID or not said.isdisjoint(_PERSON | _PERSON_ID))


def names_a_person(name: str) -> bool:
    return _has(name, _NAME) and set(words(name)) <= _NAME | _NAME_PARTS


def names_a_contact(name: str) -> bool:
    return _has(name, _CONTACT) and not _has(name, _AMOUNT - {"number", "num"})


def names_a_code(name: str) -> bool:
    return _has(name, _CODE)


def names_prose(name: str) -> bool:
    return _has(name, _PROSE)


def names_a_date(name: str) -> bool:
    return _has(name, _DATE) and not _has(name, _set("age days since from to until"))


def names_a_measure(name: str) -> bool:
    return _has(name, _MEASURE)


def names_an_amount(name: str) -> bool:
    """Something of which a patient can have none."""
    return _has(name, _AMOUNT)


def names_a_vital(name: str) -> bool:
    """Something that is never zero in the living."""
    return _has(name, _VITAL) and not _has(name, _AMOUNT - {"count"})


def names_an_event(name: str) -> bool:
    return _has(name, _EVENT)


def names_a_time(name: str) -> bool:
    return _has(name, _TIME)


def names_only_a_time(name: str) -> bool:
    return names_a_time(name) and set(words(name)) <= _TIME | {"in"}


def names_follow_up(name: str, target: str) -> bool:
    """`fu_days`, `overall survival (months)`, `time_to_death`; not `time_to_surgery`."""
    said = set(words(name))
    ends = _EVENT | set(words(target))
    if not said <= _TIME | _FOLLOW_UP | _FOLLOW_UP_PARTS | ends | {
        "until",
        "first",
        "or",
        "on",
        "study",
    }:
        return False
    return bool(said & _FOLLOW_UP or (said & _TIME and said & (_EVENT | {"study"}))) or bool(
        said & _TIME and said & ends and said & {"to", "until"}
    )
