"""Four published papers, each run by its own protocol and again without a leak."""

from workup.studies.papers import (
    cervical_ensemble,
    corrupted_features,
    male_fertility,
    synthetic_data,
)

PAPERS = {
    module.PAPER.name: module.PAPER
    for module in (synthetic_data, corrupted_features, cervical_ensemble, male_fertility)
}
