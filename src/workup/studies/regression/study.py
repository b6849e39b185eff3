"""Which regression is published, with figures of its own."""

from dataclasses import replace

from workup.engine import Engine
from workup.studies import comparison
from workup.studies.calibration import is_prespecified
from workup.studies.candidates import Candidates, candidates, is_regression
from workup.studies.comparison.result import Comparison
from workup.studies.regression.specification import refuse_separation
from workup.studies.setup import Setup
from workup.synthesis.catalogue import augmenter_for

USUAL = "spline"
"""It is published unless another that was compared is clearly better."""


def among_regressions(compared: Comparison, engine: Engine) -> Comparison:
    """The same comparison where it chose one. Where it had none, one is validated in its folds."""
    choice, options = compared.choice, compared.choice.options
    changes_columns = options.augment is not None and not callable(augmenter_for(options.augment))
    models = choice.candidates
    names = [n for n in choice.ranking if is_regression(models.plain[n]) and not changes_columns]
    if options.unpenalised:
        names = [name for name in names if is_prespecified(models.plain[name])]
    if choice.chosen in names:
        return compared
    if names:
        plain, learners = ({n: each[n] for n in names} for each in (models.plain, models.learners))
        models = Candidates(plain, learners, tuple(names), USUAL if USUAL in names else None)
    else:
        plainly = {"vote": (), "voting": "soft", "set": (), "augment": None}
        usual = choice.outcome.regression if options.unpenalised else USUAL
        options = replace(options, models=(usual,), **plainly)  # type: ignore[arg-type]
        models = candidates(options, choice.outcome)
    dataset = replace(choice.dataset, with_leaks=None, dominant=())
    setup = Setup(dataset, options, models, choice.resampling, choice.scorer)
    if not names:
        refuse_separation(setup, engine)
    return comparison.study(setup, engine, {name: compared.entries[name] for name in names})
