"""What the name of a column suggests. The checks weigh this against its values."""

import re
from functools import lru_cache

from workup.core.words import word_set

_PATIENT = word_set(
    "patient subject subj participant person individual respondent paciente proband"
)
_PERSON = _PATIENT | word_set("pat pt member child mother donor case record study chart volunteer")
_THING = word_set(
    "row index idx serial sample specimen encounter admission accession episode hospital medical "
    "registry registration file folder insurance health card unique research unnamed obs sl sr s"
)
_NUMBER = word_set("id no nr nbr num number code key ref identifier nummer numero sk 0")
_OF_RECORDS = _PERSON | _THING | _NUMBER
_PERSON_ID = word_set("mrn nhs ssn pid ptid patid subjid usubjid seqn eid nhi cpr upn pseudonym")
_ANY_ID = word_set("id ids uid uuid guid identifier barcode rowid rownames")
_JOINED_ID = re.compile(rf"({'|'.join(sorted(_PERSON | _THING))})(id|no|nr|num|number)")
_NAME = word_set(
    "name surname forename firstname lastname fullname initials nom nombre vorname nachname"
)
_NAME_PARTS = word_set("first last full given family middle maiden of s") | _PERSON
_CONTACT = word_set(
    "address street phone telephone mobile email mail postcode postal zip zipcode plz"
)
_SITE = word_set("site centre center hospital clinic institution zentrum klinik centro")
_CODE = word_set("code icd icd9 icd10 cpt drg snomed atc")
_PROSE = word_set("note notes comment comments remark remarks text description narrative summary")
_DATE = word_set("date dob dod dt datum fecha datetime timestamp birthdate birthday")
_TIME = word_set(
    "time t days day weeks week wks months month mths mth mo mos years year yrs yr duration length "
    "len zeit dauer tage wochen monate jahre tiempo tempo dias días meses años anos temps durée "
    "jours mois ans giorni mesi anni dagen maanden"
)
_VITAL = word_set(
    "glucose pressure bp sbp dbp systolic diastolic trestbps bmi weight height chol cholesterol "
    "hdl ldl triglycerides insulin skin pulse hr creatinine hemoglobin haemoglobin hb hgb hemo "
    "hba1c sodium potassium albumin platelets platelet plt temperature temp waist"
)
_AMOUNT = _TIME | word_set(
    "dose dosage units count counts number num n pack packs cigarettes cigs drinks alcohol smoking "
    "hours minutes score change delta diff difference loss gain cost costs charges income amount "
    "volume size per visits stay intake use pregnancies children parity packyears mins hrs "
    "urine bleeding transfusion flow peep stenosis points barthel nihss "
    "exposure activity exercise distance dosis menge anzahl puntos"
)
_MEASURE = (
    _VITAL
    | _AMOUNT
    | word_set(
        "age level rate ratio load cells wbc rbc area mass steps birthweight bw mg ml kg g mm cm"
    )
)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TWO_WORDS = re.compile(r"follow[\W_]*up")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`patientID`, `Patient id` and `patient_id` all give ("patient", "id")."""
    spaced = _TWO_WORDS.sub("followup", _CAMEL.sub(" ", name).casefold()).replace("#", " no ")
    return tuple(part for word in _WORD.findall(spaced) for part in _parts(word))


def _parts(word: str) -> tuple[str, ...]:
    joined = _JOINED_ID.fullmatch(word)
    return joined.groups() if joined else (word,)


def names_a_time(name: str) -> bool:
    return _has(name, _TIME)


def _has(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def may_name_a_record(name: str) -> bool:
    """Also bare words such as `case` and `sample`, which could be something else."""
    said = set(words(name))
    return names_a_record(name) or (said <= _OF_RECORDS and not said <= {"0", "s"})


def names_a_record(name: str) -> bool:
    """A number or code given to a person, a visit, a sample or anything else."""
    said = words(name)
    if said and (said[0] in _ANY_ID or said[-1] in _ANY_ID or _has(name, _PERSON_ID)):
        return True
    is_numbered = _has(name, _NUMBER) and _has(name, _PERSON | _THING)
    return set(said) <= _OF_RECORDS and (is_numbered or _has(name, _PATIENT))


def names_a_patient(name: str, *, surely: bool = False) -> bool:
    """Rows that agree in such a column are one patient's. A `study_id` is not so `surely`."""
    people = _PERSON_ID | (_PATIENT if surely else _PERSON)
    return names_a_record(name) and (set(words(name)) <= _ANY_ID or _has(name, people))


def names_a_person(name: str) -> bool:
    return _has(name, _NAME) and set(words(name)) <= _NAME | _NAME_PARTS


def names_a_contact(name: str) -> bool:
    return _has(name, _CONTACT)


def names_a_site(name: str) -> bool:
    return _has(name, _SITE)


def names_a_code(name: str) -> bool:
    return _has(name, _CODE)


def names_prose(name: str) -> bool:
    return _has(name, _PROSE)


def names_a_date(name: str) -> bool:
    return _has(name, _DATE) and not _has(name, word_set("age days since from to until"))


def names_a_measure(name: str) -> bool:
    return _has(name, _MEASURE)


def names_an_amount(name: str) -> bool:
    """Something of which a patient can have none."""
    return _has(name, _AMOUNT) or ("min" in words(name) and not _has(name, _VITAL))


def names_a_vital(name: str) -> bool:
    """Something that is never zero in the living."""
    return _has(name, _VITAL) and not _has(name, _AMOUNT - {"count"})
