"""The findings of a CAT check in plain words, warnings first."""

from collections.abc import Iterator, Mapping

from bayes_rg.cat.pool import Pool
from bayes_rg.cat.results import Run
from bayes_rg.errors import count
from bayes_rg.report.findings import Finding

AS_GIVEN, CORRECTED, RESCALED, EXACT = "as given", "corrected", "rescaled", "exact items"


def list_findings(pool: Pool, runs: Mapping[str, Run]) -> list[Finding]:
    """Everything that a reader should know before the tables."""
    found = [*_accuracy(runs), *_stopping(runs[AS_GIVEN]), _exposure(runs[AS_GIVEN])]
    if not pool.uncertain:
        text = "The pool states no error in its difficulties (b_se, b_sd or b_scatter)"
        found.append(Finding(f"{text}, so there is no correction to compare."))
    if not pool.converged:
        text = "The pool comes from a fit that DID NOT CONVERGE. Do not rely on these numbers."
        found.append(Finding(text, True))
    return sorted(found, key=lambda finding: not finding.warning)


def _accuracy(runs: Mapping[str, Run]) -> Iterator[Finding]:
    openings = {
        AS_GIVEN: "On the pool as given",
        CORRECTED: "On the corrected pool",
        RESCALED: "With the uncorrected scores rescaled by the pool's reliability",
        EXACT: "If the items were known exactly",
    }
    for name, run in runs.items():
        s, slope = run.summary, ""
        if run.persons["true_theta"].nunique() > 1:
            slope = f" Bias changes by {s['slope']:+.3f} for each unit of ability."
        yield Finding(
            f"{openings[name]}, RMSE is {s['rmse']:.3f} against a reported standard error of "
            f"{s['mean_se']:.3f}, and 95% intervals cover {s['coverage']:.1%}.{slope}"
        )
    if runs[AS_GIVEN].rules.estimator in ("eap", "map"):
        yield Finding(
            "EAP and MAP pull scores towards the mean by design, so their slope is negative even "
            "on exact items. Calibration error pushes it up."
        )


def _stopping(run: Run) -> Iterator[Finding]:
    s, reasons = run.summary, run.persons["stop_reason"].value_counts(normalize=True)
    shares = ", ".join(f"{share:.1%} on {reason}" for reason, share in reasons.items())
    yield Finding(f"Tests take {s['length']:.1f} items on average, and stop: {shares}.")
    if "pool exhausted" in reasons:
        yield Finding(
            f"The pool ran out of items in {reasons['pool exhausted']:.1%} of tests.", True
        )
    if "decided_rightly" in s:
        yield Finding(f"{s['decided_rightly']:.1%} of people end on the right side of the cut.")
    if unscored := int(run.persons["theta"].isna().sum()):
        yield Finding(f"No estimate exists for {count(unscored, 'test')}, left out above.", True)


def _exposure(run: Run) -> Finding:
    rates = run.exposure["rate"]
    return Finding(
        f"Item '{rates.idxmax()}' is the most exposed, in {rates.max():.0%} of tests. Two tests "
        f"share {run.overlap:.0%} of their items, and {len(run.unused):,} of "
        f"{count(len(rates), 'item')} are never given."
    )
