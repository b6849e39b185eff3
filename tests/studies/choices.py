"""What the further studies are given, with the models, the choice and the signal set by hand."""

import numpy as np

from workup.core.estimate import Estimate
from workup.stats.selection import Selection
from workup.studies import calibration
from workup.studies.candidates import Candidates
from workup.studies.comparison.result import ComparedModel, Comparison
from workup.studies.setup import Setup
from workup.studies.thresholds import fixed


def first_of(learners, dataset, options, resampling, scorer):
    """The learners rank in their order."""
    names = tuple(learners)
    setup = Setup(dataset, options, Candidates(learners, learners, names), resampling, scorer)
    return setup.choosing(names[0], names)


def compared(choice, engine, signal=True):
    name, learner = choice.chosen, choice.learner
    held_out = calibration.of_chosen(choice, engine).held_out
    threshold = fixed(choice.options, learner)
    entries = {name: ComparedModel(learner, choice.scorer(held_out, threshold), held_out)}
    own = entries[name].scores.primary.value
    headline = 0.5 if not signal else own if own > 0.5 else 0.8
    selection = Selection(name, Estimate.of(np.full(3, headline)), (name,))
    return Comparison(choice, choice.scorer, entries, selection, threshold, {}, {})
