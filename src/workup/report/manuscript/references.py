"""The works that a manuscript cites, each where its methods first name what the work is about."""

import re
from collections import defaultdict

from workup.report.manuscript.document import Citation, Span

_SIZE = (
    "Riley RD, Snell KIE, Ensor J, et al. Minimum sample size for developing a multivariable "
    "prediction model: "
)
WORKS = {
    r"TRIPOD\+AI statement": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated "
    "guidance for reporting clinical prediction models that use regression or machine learning "
    "methods. BMJ 2024;385:e078378. doi:10.1136/bmj-2023-078378",
    r"Riley et al\.(?! for a continuous)": f"{_SIZE}Part II - binary and time-to-event outcomes. "
    "Stat Med 2019;38:1276-96. doi:10.1002/sim.7992",
    r"Riley et al\.(?= for a continuous)": f"{_SIZE}Part I - continuous outcomes. Stat Med "
    "2019;38:1262-75. doi:10.1002/sim.7993",
    r"Pate et al\.": "Pate A, Riley RD, Collins GS, et al. Minimum sample size for developing a "
    "multivariable prediction model using multinomial logistic regression. Stat Methods Med Res "
    "2023;32:555-71. doi:10.1177/09622802231151220",
    "by chained equations": "van Buuren S, Groothuis-Oudshoorn K. mice: multivariate imputation by "
    "chained equations in R. J Stat Softw 2011;45(3):1-67. doi:10.18637/jss.v045.i03",
    r"Rubin’s rules\)?": "Rubin DB. Multiple imputation for nonresponse in surveys. New York: "
    "Wiley, 1987.",
    "Cox regression": "Cox DR. Regression models and life-tables. J R Stat Soc Series B "
    "1972;34:187-220.",
    "proportional odds regression": "McCullagh P. Regression models for ordinal data. J R Stat Soc "
    "Series B 1980;42:109-42.",
    "with splines": "Harrell FE Jr. Regression modeling strategies: with applications to linear "
    "models, logistic and ordinal regression, and survival analysis. 2nd ed. Cham: Springer, 2015.",
    r"lasso [\w ]*?regression": "Tibshirani R. Regression shrinkage and selection via the lasso. "
    "J R Stat Soc Series B 1996;58:267-88.",
    "random (survival )?forest": "Breiman L. Random forests. Mach Learn 2001;45:5-32.",
    "extra (survival )?trees": "Geurts P, Ernst D, Wehenkel L. Extremely randomized trees. Mach "
    "Learn 2006;63:3-42.",
    "survival (forest|trees)": "LeBlanc M, Crowley J. Relative risk trees for censored survival "
    "data. Biometrics 1992;48:411-25.",
    "gradient boosting": "Friedman JH. Greedy function approximation: a gradient boosting machine. "
    "Ann Stat 2001;29:1189-232.",
    "LightGBM": "Ke G, Meng Q, Finley T, et al. LightGBM: a highly efficient gradient boosting "
    "decision tree. Adv Neural Inf Process Syst 2017;30:3146-54.",
    "augmented by (?i:smote)": "Chawla NV, Bowyer KW, Hall LO, Kegelmeyer WP. SMOTE: synthetic "
    "minority over-sampling technique. J Artif Intell Res 2002;16:321-57.",
    "bias-corrected cross-validation": "Tsamardinos I, Greasidou E, Borboudakis G. Bootstrapping "
    "the out-of-sample predictions for efficient and accurate cross-validation. Mach Learn "
    "2018;107:1895-922. doi:10.1007/s10994-018-5714-4",
    r"McLernon et al\.": "McLernon DJ, Giardiello D, Van Calster B, et al. Assessing performance "
    "and clinical usefulness in prediction models with survival outcomes: practical guidance for "
    "Cox proportional hazards models. Ann Intern Med 2023;176:105-14. doi:10.7326/M22-0844",
    "competing event counted as controls": "van Geloven N, Giardiello D, Bonneville EF, et al. "
    "Validation of prediction models in the presence of competing risks: a guide through modern "
    "methods. BMJ 2022;377:e069249. doi:10.1136/bmj-2021-069249",
    "Uno’s C": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for "
    "evaluating overall adequacy of risk prediction procedures with censored survival data. Stat "
    "Med 2011;30:1105-17. doi:10.1002/sim.4154",
    "integrated calibration index": "Austin PC, Steyerberg EW. The Integrated Calibration Index "
    "(ICI) and related metrics for quantifying the calibration of logistic regression models. Stat "
    "Med 2019;38:4051-65. doi:10.1002/sim.8281",
    "by net benefit": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for "
    "evaluating prediction models. Med Decis Making 2006;26:565-74. doi:10.1177/0272989X06295361",
    r"\(cross-conformal\)": "Vovk V. Cross-conformal predictors. Ann Math Artif Intell "
    "2015;74:9-28. doi:10.1007/s10472-013-9368-4",
    "Grambsch and Therneau’s test": "Grambsch PM, Therneau TM. Proportional hazards tests and "
    "diagnostics based on weighted residuals. Biometrika 1994;81:515-26.",
    "bootstrap refits": "Riley RD, Collins GS. Stability of clinical prediction models developed "
    "using statistical or machine learning methods. Biom J 2023;65:2200302. "
    "doi:10.1002/bimj.202200302",
    "internal-external cross-validation": "Steyerberg EW, Harrell FE Jr. Prediction models need "
    "appropriate internal, internal-external, and external validation. J Clin Epidemiol "
    "2016;69:245-7. doi:10.1016/j.jclinepi.2015.04.005",
    "recalibrated for these patients": "Steyerberg EW, Borsboom GJJM, van Houwelingen HC, "
    "Eijkemans MJC, Habbema JDF. Validation and updating of predictive logistic regression models: "
    "a study on sample size and shrinkage. Stat Med 2004;23:2567-86. doi:10.1002/sim.1844",
    "by Shapley values": "Lundberg SM, Lee SI. A unified approach to interpreting model "
    "predictions. Adv Neural Inf Process Syst 2017;30:4765-74.",
    r"scikit-learn [\w.]*\w": "Pedregosa F, Varoquaux G, Gramfort A, et al. Scikit-learn: machine "
    "learning in Python. J Mach Learn Res 2011;12:2825-30.",
}
"""By the words that name its method."""
_BY_YEAR = re.compile(r" \(\w+ et al\. \d{4}\)|(?<= et al\.) \(\d{4}\)")


def cited(text: str) -> list[Span]:
    """With numbered citations, in place of any by author and year. They follow a stop or comma."""
    text, works = _BY_YEAR.sub("", text), defaultdict(list)
    for words, work in WORKS.items():
        if found := re.search(f"(?:{words})[.,;]?", text):
            works[found.end()].append(work)
    spans: list[Span] = []
    start = 0
    for end in sorted(works):
        spans += [text[start:end], Citation(tuple(works[end]))]
        start = end
    return [*spans, text[start:]]
