"""Whether each predictor has the same odds ratio at every cut."""

from itertools import islice

import numpy as np
import pandas as pd

from workup.checks.derived import sample
from workup.core.cohort import Cohort
from workup.core.logistic import newton, sigmoid
from workup.models.encoding import Encoder
from workup.outcomes.ordered.levels import reached

PATIENTS_A_TERM = 10
FEWEST = 10
"""Rows on either side of a cut, below which it is left out."""
MOST_ROWS = 5000


def trends(cohort: Cohort) -> pd.DataFrame:
    """For each predictor, the p of a steady change in its log odds ratio from cut to cut, by Holm's
    method. Empty where the patients are too few to tell.

    One logistic regression takes all the cuts, with errors that are robust by patient. A trend
    needs fewer patients than Brant's test of any difference, but misses a rise and fall.
    """
    from scipy.stats import chi2

    rows = cohort.take(sample(np.arange(len(cohort)), MOST_ROWS))
    encoder, cases = Encoder.fit(rows), reached(rows.y, len(rows.counts))
    cases = cases[:, np.minimum(cases.sum(axis=0), (1 - cases).sum(axis=0)) >= FEWEST]
    z, cuts = encoder(rows.x), cases.shape[1]
    # A category's last level follows from its others, and a rare value separates some cut.
    own = np.abs(np.diag(np.linalg.qr(z, "r"))) > 1e-6 if len(z) > z.shape[1] else False
    usual = (z != np.median(z, axis=0)).sum(axis=0) >= 2 * FEWEST
    z, source = z[:, own & usual], encoder.source[own & usual]
    if cuts < 2 or not 0 < len(source) <= rows.patients / PATIENTS_A_TERM:
        return pd.DataFrame(columns=["predictor", "chi2", "df", "p", "p_holm"])
    at = np.linspace(-1, 1, cuts)
    terms = np.vstack(
        [np.hstack([np.tile(np.eye(cuts)[k], (len(z), 1)), z, at[k] * z]) for k in range(cuts)]
    )
    outcome = cases.T.ravel()
    for fitted, _, curvature, step in islice(newton(terms, outcome, ridge=1e-6), 15):  # noqa: B007
        if np.abs(step).max() < 1e-4:
            break
    pulls = pd.DataFrame(terms * (outcome - sigmoid(terms @ fitted))[:, None])
    by_patient = pulls.groupby(np.tile(rows.patient, cuts)).sum().to_numpy()
    moves = np.linalg.solve(curvature, by_patient.T)
    # A robust variance is too small among few patients, and one of a rare value most of all.
    variance = moves @ moves.T * rows.patients / max(rows.patients - 2 * len(fitted), 1)
    found = []
    for predictor in np.unique(source):
        places = cuts + len(source) + np.flatnonzero(source == predictor)
        wald = fitted[places] @ np.linalg.pinv(variance[np.ix_(places, places)]) @ fitted[places]
        found.append(
            (cohort.schema.names[predictor], wald, len(places), chi2.sf(wald, len(places)))
        )
    frame = pd.DataFrame(found, columns=["predictor", "chi2", "df", "p"]).sort_values("p")
    holm = (frame.p * np.arange(len(frame), 0, -1)).cummax().clip(upper=1)
    return frame.assign(p_holm=holm).reset_index(drop=True)
