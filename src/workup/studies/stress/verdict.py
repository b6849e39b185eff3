"""The findings of the stress tests in plain sentences."""

import pandas as pd

from workup.core.words import figure, interval, listing
from workup.stats import Estimate
from workup.studies.stress.scores import StressScores
from workup.studies.stress.tolerance import FEWEST

CHANGE = "+.3f"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def lead(ledger: StressScores, tolerances: pd.DataFrame, columns: pd.DataFrame) -> str:
    """At most two short sentences, from the saved model's rows of `tolerances`."""
    if not ledger.plan.context.signal:
        return "The model showed no signal on clean data, so bad data has little to take from it."
    if len(tolerances) < 2:
        return overall(tolerances, ledger.plan.context.options.tolerance)
    held, failed, unclear = _tally(tolerances)
    tests = f"{len(tolerances)} tests with bad data"
    if failed:
        doubt = f"; {unclear} more gave no clear answer" * bool(unclear)
        text = f"The model was clearly weakened in {failed} of {tests}{doubt}."
    elif not held:
        text = f"None of {tests} gave a clear answer on how much the model can take."
    elif unclear:
        text = f"The model’s AUC held up in {held} of {tests}; the rest gave no clear answer."
    else:
        text = f"The model’s AUC held up in all {tests}."
    costliest = _costliest(ledger, columns, "false")
    return f"{text} It can least afford errors in {listing(costliest)}." if costliest else text


def overall(tolerances: pd.DataFrame, loss: float) -> str:
    """From the saved model's rows."""
    if tolerances.empty:
        return "No damage above level 0 was tried."
    if len(tolerances) == 1:
        return f"The saved model {_opening(tolerances.statement.iloc[0])}."
    held, failed, unclear = _tally(tolerances)
    parts = {
        f"In {held}, its AUC stayed within {loss:g} of the clean one at every level.": held,
        f"In {failed}, it clearly lost more than {loss:g} of AUC at some level.": failed,
        f"In {unclear}, there was no clear answer.": unclear,
    }
    told = " ".join(text for text, count in parts.items() if count)
    return f"The saved model met {len(tolerances)} tests with damaged data. {told}"


def _opening(statement: str) -> str:
    return statement.replace("cannot tell whether it keeps", "may or may not keep")


def _tally(tolerances: pd.DataFrame) -> tuple[int, int, int]:
    """How many tests held at every level, clearly failed at some, and did neither."""
    failed = tolerances.fails != ""
    held = ~failed & (tolerances.holds == tolerances.tried)
    return int(held.sum()), int(failed.sum()), int((~held & ~failed).sum())


def cautions(ledger: StressScores, trusted: bool) -> list[str]:
    found = []
    if not ledger.plan.context.signal:
        found.append(
            "On clean data the saved model cannot be told from chance, so it has little to lose: "
            "holding up under damage does not make it useful."
        )
    if not trusted:
        found.append(
            f"With fewer than {FEWEST} patients of the rarest outcome, no model can be shown to "
            "hold up."
        )
    return found


def _costliest(ledger: StressScores, columns: pd.DataFrame, damage: str) -> list[str]:
    """The column whose damage clearly costs most, and the next if it cannot be told from it."""
    rows, gap = columns[columns.damage == damage], ledger.gap(damage)
    count = 0 if not rows.high.iloc[0] < 0 else 2 if gap and not gap.high < 0 else 1
    return ledger.titles(rows.column[:count])


def critical(ledger: StressScores, columns: pd.DataFrame) -> list[str]:
    found = []
    for damage, verb in (("lost", "lose"), ("false", "have wrong")):
        rows = columns[columns.damage == damage]
        if needed := ledger.titles(rows.column[rows.change.isna()]):
            found.append(f"The saved model gives no risks with {listing(needed)} {damage}.")
            continue
        worst = next(rows.itertuples())
        change = interval(worst.change, worst.low, worst.high, CHANGE)
        [name] = ledger.titles([worst.column])
        if costliest := _costliest(ledger, columns, damage):
            tie = "".join(f", though {other} may matter as much" for other in costliest[1:])
            found.append(
                f"The measurement that the saved model can least afford to {verb} is {name}: "
                f"the AUC changes by {change}{tie}."
            )
        else:
            found.append(
                f"No single measurement is clearly costly to {verb}; the nearest is {name}, "
                f"which changes the AUC by {change}."
            )
    return found


def robustness(ledger: StressScores, ranking: pd.DataFrame) -> list[str]:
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


def tuning(ledger: StressScores) -> list[str]:
    if not ledger.recoveries:
        return []
    cost, gain = (ledger.recoveries[part].estimate for part in ("cost", "gain"))
    return [
        f"Untuned, the saved model’s AUC changed by {cost:{CHANGE}} on average under damage. "
        f"Tuning then changed it by {gain:{CHANGE}}: {restored(cost, gain)}."
    ]
