"""A regression as the user specifies it: its interactions, and a fit without a penalty."""

from dataclasses import replace
from typing import Any

import numpy as np

from workup.core.errors import ModelError, OptionError
from workup.core.options import Options
from workup.core.schema import Schema
from workup.core.words import counted, listing
from workup.engine import Engine
from workup.models.regression.equation import Equation
from workup.models.regression.refit import Design, Refit
from workup.studies.calibration import is_prespecified
from workup.studies.setup import Setup


def with_named_pairs(options: Options, schema: Schema) -> Options:
    """Each interaction once, as two predictors in the table's own spelling."""
    pairs: dict[frozenset[str], tuple[str, ...]] = {}
    for given in options.interaction:
        pair = _pair(given, schema, options.aside)
        pairs.setdefault(frozenset(pair), pair)
    options = replace(options, interaction=tuple(pairs.values()))
    for flag, most in (("--max-predictors", options.max_predictors), ("--screen", options.screen)):
        if most and 1 <= most < (named := len(options.interacting)):
            raise OptionError(
                f"--interaction names {named} predictors, and {flag} allows {most:g}.",
                f"Raise {flag}, or name fewer.",
            )
    return options


def _pair(given: Any, schema: Schema, aside: tuple[str, ...]) -> tuple[str, ...]:
    names = given if isinstance(given, tuple | list) else _split(str(given), schema)
    if len(names) != 2 or not all(names):
        raise OptionError(
            f"--interaction cannot read {given!r}.",
            "Name two predictors, like age:sex, and repeat the option for another pair.",
        )
    for name in set(names) & set(aside):
        raise OptionError(
            f"--interaction names {name!r}, which --baseline, --site or --time has set aside.",
            "To use it in both ways, copy the column under another name.",
        )
    try:
        pair = tuple(schema.names[schema.index(str(name))] for name in names)
    except OptionError as error:
        raise OptionError(f"--interaction: {error.message}", error.hint) from error
    if pair[0] == pair[1]:
        raise OptionError(
            f"--interaction names {pair[0]!r} twice.",
            "Name two predictors. The model spline already lets a number bend.",
        )
    return pair


def _split(text: str, schema: Schema) -> list[str]:
    """A name may hold a colon itself."""
    known = {name.casefold() for name in schema.names}
    splits = ([text[:at], text[at + 1 :]] for at, mark in enumerate(text) if mark == ":")
    found = (two for two in splits if known >= {name.strip().casefold() for name in two})
    return next(found, text.split(":"))


def refuse_separation(setup: Setup, engine: Engine) -> None:
    """A likelihood without a maximum would give coefficients without end, and risks of 0 and 1."""
    cohort, outcome, learners = setup.cohort, setup.outcome, setup.candidates.learners
    for learner in filter(is_prespecified, learners.values()) if setup.options.unpenalised else ():
        equation = Equation.of(engine.fit(learner, cohort, setup.options.seed), cohort.schema)
        terms = equation.terms(cohort.select(equation.schema.names).x)
        used = np.flatnonzero(equation.regression.coefficients.any(axis=0))
        if len(used) + 1 >= cohort.patients:
            raise ModelError(
                f"{learner.name} has {len(used):,} terms for {counted(cohort.patients, 'patient')}"
                ", so it cannot be fitted without a penalty.",
                "Name fewer with --predictors, or leave out --unpenalised.",
            )
        design, endless = Design.of(terms, used), set[int]()
        response = outcome.response(outcome.learnable(cohort.y)[1], np.ones(len(cohort)))
        for likelihood in response.likelihoods:
            found = Refit.of(likelihood, design(terms), cohort.patient)(np.eye(len(design.free)))
            endless |= {*design.free[np.isnan(found[0])].tolist()}
        if endless:
            titles = equation.titles(labelled=True)
            raise ModelError(
                f"Separation: without a penalty, {learner.name} has no finite coefficient for "
                f"{listing(titles[term] for term in sorted(endless))}. Alone or together, they "
                "pick out patients who all had the same outcome.",
                "Leave out --unpenalised, since a penalty keeps every coefficient finite; or "
                "merge rare categories, or leave the predictor out.",
            )
