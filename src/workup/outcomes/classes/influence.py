"""How a logistic regression's risk would change if one training patient were left out.

Each answer is one Newton step from the fitted model, with that patient's part taken out of both
the gradient and the curvature (Pregibon 1981). Unlike the plain influence function, it stays close
to a refit for patients with unusual values, who are the ones that matter.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from workup.core.arrays import Floats, Ints


def influence(z: Floats, y: Ints, patients: Ints, new: Floats, c: float = 1.0) -> Floats:
    """By (patient, class): the risk of the row `new` with that patient in training, less without.

    `z` and `new` are encoded rows, `patients` numbers the rows' patients from 0, and `c` is
    scikit-learn's inverse penalty.
    """
    if z.shape[1] > len(z):  # The penalty keeps the slopes within the span of the training rows.
        basis = np.linalg.svd(z, full_matrices=False)[2].T
        z, new = z @ basis, new @ basis
    model = LogisticRegression(C=c, tol=1e-8, max_iter=2000).fit(z, y)
    free = len(model.intercept_)  # With two classes, the first one's score is fixed at 0.
    risks = model.predict_proba(z)[:, -free:]
    residuals = (y[:, None] == model.classes_[-free:]) - risks
    curvature = risks[:, :, None] * (np.eye(free) - risks[:, None])
    z, new = np.column_stack([z, np.ones(len(z))]), np.append(new, 1)
    hessian = np.block([[(z.T * curvature[:, k, j]) @ z for j in range(free)] for k in range(free)])
    hessian += np.diag(np.tile([*[1 / c] * (len(new) - 1), 1e-8], free))
    inverse = cho_solve(cho_factor(hessian), np.eye(len(hessian))).reshape(free, len(new), free, -1)

    shifts = np.zeros((patients.max() + 1, free))
    visits, order = np.bincount(patients), np.argsort(patients, kind="stable")
    for count in np.unique(visits):  # Patients with equally many rows are solved as one stack.
        rows = order[visits[patients[order]] == count].reshape(-1, count)
        reach = np.einsum("pra,kajb->prkjb", z[rows], inverse, optimize=True)
        leverage = np.einsum(
            "prik,prkjb,psb->prisj", curvature[rows], reach, z[rows], optimize=True
        )
        size = count * free
        kept = np.eye(size) - leverage.reshape(-1, size, size)
        pull = np.linalg.solve(kept, residuals[rows].reshape(-1, size, 1))
        shifts[visits == count] = (pull * (reach @ new).reshape(-1, size, free)).sum(axis=1)

    def risk(scores: Floats) -> Floats:
        fixed = np.zeros((len(scores), len(model.classes_) - free))
        return np.asarray(softmax(np.hstack([fixed, scores]), axis=1))

    scores = (model.coef_ @ new[:-1] + model.intercept_)[None]
    return risk(scores) - risk(scores - shifts)
