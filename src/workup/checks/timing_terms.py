"""A name in the plain English words that the checks of timing know."""

import re

from workup.checks.labels import plain
from workup.reading import names

_MISREAD = {
    r"(?-i:mRS)": "Mrs",
    r"eq[\W_]?5[\W_]?d([\W_]?[35]l)?": " euroqol ",
    r"(sf|aqol|chu)[\W_]?[4-9]d(?![a-z])": r" \1 utility ",
    r"gvhd": " gvhd ",
    r"(anc|plt|neutrophil|platelet)[\W_]?recovery": " engraftment ",
}
"""Terms that splitting at capitals and digits would break. The 5D of EQ-5D is not five days."""

_SYNONYMS = {
    "followup": r"\b\w*(beobachtung|ue?berleben|seguim[ie]+nto|suivi|survie|sobrevid|supervivencia"
    r"|sopravvivenza|overleving|выживаем|наблюдени|随访|生存(时间|期)|追跡期間|観察期間|추적)\w*",
    "to": r"\b(from|since|between) .*?\b(to|until|till|and)\b",
    "death by": r"\b(death|died|dead|expired) (before|prior to)\b",
    "post": r"\b(from baseline|(after|post) (initial|baseline|entry|enroll?ment))\b|术后|術後",
    "history": r"\b(antecedent\w*|previ[oa]s?|anamnes\w*|vorgeschichte|familia(r|le)\w*)\b"
    r"|既往|家族|史|术前|術前",
    "mortality": r"\b(mortali[dt]|letalit|letalid|sterblich|sterfte|смертн|летальн)\w*",
    "died": r"\b(deced|decess|gestorb|verstorb|todes|fallec|falec|defunc|overled|overlijd|zgon"
    r"|смерт)\w*|\b(умер|expire|muert[oa]s?|obitos?)\b|死亡|사망",
    "risk": r"\b(riesgo|risco|risque|risiko|rischio|риск)\w*|风险|リスク",
    "readmission": r"再入院",
    "stay": r"\b(ligduur|opnameduur|yatis suresi)\b|verweildauer|aufenthalts?",
    "hospitalization": r"\b(hospitali[sz]|internac|internament|ricover|госпитализ)\w*"
    r"|\bkrankenhaus|住院|在院|入院(?=日数|期間)|재원",
    "icu": r"\b(uci|intensivstation|(intensive|critical) care( unit)?|[mspnc]icu)\b",
    "ventilation": r"\b(ventila(ted|cion|cao|zione)|imv)\b|\bbeatmungs?|机械通气",
    "ventilator free days": r"\bvfds? ?\d*\b",
    "days": r"天数|日数|时间|期間|일수|\b(duracion|duracao|durata|дней|дни)\b",
    "cost": r"\b(costos|costes|custos?|gastos?|couts|стоимость)\b|费用|費用|医療費",
    "discharge": r"出院|退院",
    "complication": r"\b(complica[ctz]|komplikation|осложнени)\w*|并发症|合併症",
    "withdrawn": r"\boff ?(trt|treatment|study|protocol)\b",
    "relapse": r"\bnew (tumou?r|neoplasm) event\b|复发|再発|рецидив",
}
"""Each word, and the stems and phrases that mean it. Chinese and Japanese have no spaces."""
_PATTERNS = [(re.compile(plain(pattern)), f" {word} ") for word, pattern in _SYNONYMS.items()]


def plain_words(text: str) -> list[str]:
    """Without accents. In "days from entry to death", where the count starts is of no account."""
    for term, meaning in _MISREAD.items():
        text = re.sub(term, meaning, text, flags=re.IGNORECASE)
    text = " ".join(names.words(text))
    text = text if text.isascii() else plain(text)
    for pattern, word in _PATTERNS:
        text = pattern.sub(word, text)
    return text.split()
