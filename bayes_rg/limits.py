"""The sizes beyond which a job is refused at once. docs/data.md lists them."""

from bayes_rg.errors import InputError

FAST_PATH = (
    "The fast path serves this size: method='map' (--method map), or analyze's quick (--quick)."
)
# By job: the most rows, the most items, and what to do instead.
LIMITS = {
    "Data": (500_000_000, 100_000, "Split the data, and score the parts on fixed items."),
    "MCMC": (10_000_000, 3_000, FAST_PATH),
    "The mixture": (
        5_000_000,
        1_000,
        "Fit it to a sample and score everyone on that fit, or use thresholds on the fast path: "
        "analyze's quick (--quick).",
    ),
    "Item standard errors": (500_000_000, 5_000, "Fit with standard_errors=False."),
}


def require_size(job: str, n_rows: int, n_items: int) -> None:
    """Raise if the data are too large for this job."""
    most_rows, most_items, instead = LIMITS[job]
    for size, most, unit in ((n_rows, most_rows, "rows"), (n_items, most_items, "items")):
        if size > most:
            raise InputError(
                f"{job}: the limit is {most:,} {unit}, and there are {size:,}. {instead}"
            )
