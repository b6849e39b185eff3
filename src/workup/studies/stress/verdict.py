"""The findings of the stress tests in plain sentences."""

import pandas as pd

from workup.core.words import figure, interval, listing
from workup.stats import Estimate
from workup.studies.stress.ledger import Ledger
from workup.studies.stress.tolerance import FEWEST

CHANGE = "+.3f"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def overall(tolerances: pd.DataFrame, loss: float) -> str:
    """From the saved model's rows."""
    if tolerances.empty:
        return "No damage above level 0 was tried."
    fails = tolerances.fails != ""
    holds = ~fails & (tolerances.holds == tolerances.tried)
    parts = {
        f"kept its AUC within {loss:g} throughout {{}}": holds.sum(),
        f"clearly lost more than {loss:g} of AUC in {{}}": fails.sum(),
        "left the answer in doubt in {}": (~holds & ~fails).sum(),
    }
    told = listing(text.format(count) for text, count in parts.items() if count)
    if len(tolerances) == 1:
        return f"The saved model: {tolerances.statement.iloc[0]}."
    text = f"Of {len(tolerances)} tests with damaged data, the saved model {told}."
    known = tolerances.statement[tolerances.holds != ""]
    return text if known.empty else f"{text} It {known.iloc[0]}."


def cautions(ledger: Ledger, trusted: bool) -> list[str]:
    found = []
    auc = ledger.clean[ledger.plan.context.chosen]["auc"]
    if not auc.low > 0.5:
        found.append(
            f"On clean data the saved model cannot be told from chance (AUC {auc}), so it has "
            "little to lose: holding up under damage does not make it useful."
        )
    if not trusted:
        found.append(
            f"With fewer than {FEWEST} patients of the rarest outcome, no model can be shown to "
            "hold up."
        )
    return found


def critical(ledger: Ledger, columns: pd.DataFrame) -> list[str]:
    schema, found = ledger.plan.context.cohort.schema, []
    for damage, verb in (("lost", "lose"), ("false", "have wrong")):
        rows = columns[columns.damage == damage]
        names = [schema.columns[schema.index(name)].title for name in rows.column[:2]]
        worst, lead = next(rows.itertuples()), ledger.lead(damage)
        change = interval(worst.change, worst.low, worst.high, CHANGE)
        if not worst.high < 0:
            found.append(
                f"No single measurement is clearly costly to {verb}; the nearest is {names[0]}, "
                f"which changes the AUC by {change}."
            )
            continue
        tie = f", though {names[1]} may matter as much" if lead and not lead.high < 0 else ""
        found.append(
            f"The measurement that it can least afford to {verb} is {names[0]}: "
            f"the AUC changes by {change}{tie}."
        )
    return found


def robustness(ledger: Ledger, ranking: pd.DataFrame) -> list[str]:
    ranked = ranking.dropna(subset="change")
    if len(ranked) < 2:
        return []
    first, *others = ranked.model
    best = ledger.changes[first].estimate
    ties = [name for name in others if not (best - ledger.changes[name].estimate).low > 0]
    text = f"Over all damage, {first} lost least: its AUC changed by {best:{CHANGE}} on average"
    text += f"; {listing(ties)} cannot be told from it." if ties else "."
    top = next(ranked.nlargest(1, "auc").itertuples())
    return [
        f"{text} The highest mean AUC under damage was {top.model}’s, {figure(top.auc, '.3f')}."
    ]


def fooled(importances: pd.DataFrame) -> list[str]:
    if importances.empty or not importances.damaged_fits.any():
        return []
    totals = importances.groupby("model", sort=False)[["fooled_fits", "damaged_fits"]].sum()
    if not totals.fooled_fits.any():
        return [f"No false column ever ranked as important in {listing(totals.index)}."]
    counts = (
        f"{row.fooled_fits:,} of {row.damaged_fits:,} times in {row.Index}"
        for row in totals.itertuples()
    )
    return [
        f"A false column ranked as important {listing(counts)}: a model’s own importances are no "
        "proof that a column is sound."
    ]


def restored(cost: Estimate, gain: Estimate) -> str:
    """Whether tuning gives back what damage cost the untuned model."""
    if not cost.high < 0:
        return "there was no clear loss to restore"
    remaining = Estimate.mean([cost, gain])
    if gain.low > 0:
        return "tuning restores part of it" if remaining.high < 0 else "tuning may restore it all"
    return "tuning does not restore it" if remaining.high < 0 else "cannot tell if that restores it"


def tuning(ledger: Ledger) -> list[str]:
    if not ledger.recoveries:
        return []
    cost, gain = (ledger.recoveries[part].estimate for part in ("cost", "gain"))
    return [
        f"Untuned, the saved model’s AUC changed by {cost:{CHANGE}} on average under damage. "
        f"Tuning then changed it by {gain:{CHANGE}}: {restored(cost, gain)}."
    ]
