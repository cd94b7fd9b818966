"""Pool: the item parameters that a test believes, and what is known of their error."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.curves import PROBIT_VARIANCE
from bayes_rg.data.by_item import reject_items
from bayes_rg.data.formats import Source
from bayes_rg.data.items import ItemParameters, read_items
from bayes_rg.data.simulation import Seed
from bayes_rg.errors import DataWarning, InputError, choose, count, listing, require_whole
from bayes_rg.frozen import Frozen
from bayes_rg.results.fit import Fit

if TYPE_CHECKING:
    from bayes_rg.cat.shrinkage import Posteriors

UNCERTAINTIES = ("b_se", "b_sd", "b_scatter")
NUMBERS = (*UNCERTAINTIES, "testlet_sd", "a_unflattened")
LABELS = ("content", "family", "testlet")
# The pool's distribution cannot be estimated from fewer.
FEWEST_TO_SHRINK = 5


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Pool(Frozen):
    """An item pool, from a table or its file: item, a, b, and optionally c and D.

    Three further columns state the error in `b`, and `corrected` acts on each:

    b_se
        The sampling error of an estimate that has not been shrunk, such as ML's.
    b_sd
        The posterior SD round an estimate that has.
    b_scatter
        The SD of true difficulties round a known mean, from one person to the next.
        `testlet_sd` is the part of it that the items of a `testlet` share.

    Examples
    --------
    >>> table = pd.DataFrame({"item": ["x", "y"], "a": 1.0, "b": [0.0, 2.0], "b_sd": 0.5})
    >>> Pool(table).corrected().items[["a", "b"]].round(2).to_numpy()
    array([[0.96, 0.  ],
           [0.96, 2.  ]])
    """

    items: pd.DataFrame
    params: Floats
    population_sd: float
    converged: bool

    def __init__(self, items: Source) -> None:
        bank = read_items(items)
        if not bank.usable.all():
            aside = listing(bank.item_ids[~bank.usable])
            message = f"Not in the pool, because the fit set them aside: item {aside}."
            warnings.warn(message, DataWarning, stacklevel=2)
        object.__setattr__(self, "items", _checked_table(bank))
        object.__setattr__(self, "params", bank.params)
        object.__setattr__(self, "population_sd", bank.population_sd)
        object.__setattr__(self, "converged", bank.converged is not False)

    @classmethod
    def from_fit(cls, fit: Fit, *, families: bool = False) -> Self:
        """A fit's items with their uncertainty: `b_se` from ML, and `b_sd` from MAP and MCMC.

        With `families`, for a `RandomDifficulty` fit, each family is one item that stands for a
        fresh clone. The SD within families then joins `b_scatter`.
        """
        if not isinstance(fit, Fit):
            raise InputError(f"Expected a Fit, not {type(fit).__name__}. For a table, use Pool().")
        if not {"b_se", "b_sd"} & set(fit.items):
            raise InputError(
                "This fit has no standard errors. Refit without standard_errors=False."
            )
        if not families:
            return cls(fit.items)
        if fit.population is None or "family_b" not in fit.items:
            raise InputError(
                "families=True needs a RandomDifficulty fit to data read with family=."
            )
        clones = fit.items.dropna(subset="b").groupby("family", sort=False)
        table = clones[["a", "c"]].mean().join(clones.first().filter(["D", "converged"]))
        others = clones["b_scatter"].mean() if "b_scatter" in fit.items else 0.0
        table = table.assign(
            b=clones["family_b"].first(),
            b_sd=clones["family_b_sd"].first(),
            b_scatter=np.hypot(fit.population.at["within_family_sd", "estimate"], others),
        )
        return cls(table.rename_axis("item"))

    def __len__(self) -> int:
        return len(self.params)

    def __repr__(self) -> str:
        b = self.items["b"]
        lines = [f"Pool of {count(len(self), 'item')}, with b from {b.min():.2f} to {b.max():.2f}"]
        lines += [
            f"{name}: median {np.median(self.column(name)):.2f}"
            for name in UNCERTAINTIES
            if self.column(name).any()
        ]
        lines += ["It is corrected."] * ("a_unflattened" in self.items)
        lines += ["It comes from a fit that DID NOT CONVERGE."] * (not self.converged)
        return "\n  ".join(lines)

    def column(self, name: str) -> Floats:
        """One of the columns of SDs, with zeros where it is absent or empty."""
        absent = name not in self.items
        return np.zeros(len(self)) if absent else np.nan_to_num(self.items[name].to_numpy())

    def need(self, name: str, step: str) -> pd.Series:
        """A column that a step cannot do without."""
        if name not in self.items:
            raise InputError(f"{step} needs a column {name!r} in the item table.")
        return self.items[name]

    @property
    def uncertain(self) -> bool:
        return any(self.column(name).any() for name in UNCERTAINTIES)

    @property
    def reliability(self) -> float:
        """The share of the variance in `b` that is not `b_se`: Doebler's rescaling factor."""
        from bayes_rg.cat.shrinkage import fit_normal

        se = self.column("b_se")
        variance = fit_normal(self.items["b"].to_numpy(), se)[1] ** 2
        return float(np.mean(variance / (variance + se**2)))

    def corrected(self, distribution: str = "flexible") -> Self:
        """The pool to select and score on, free of the bias that error in `b` brings.

        Estimates with a `b_se` become posterior means, with a `b_sd`. Then each curve is averaged
        over `b_sd` and `b_scatter`, which flattens it and so widens abilities' standard errors.
        `a_unflattened` keeps the slope from before. Correcting twice changes nothing more.

        Parameters
        ----------
        distribution
            The family of the pool's true difficulties: "flexible", "skew-normal" or "normal".
        """
        if not self.uncertain:
            message = f"Nothing to correct: the pool has no {', '.join(UNCERTAINTIES)} above 0."
            warnings.warn(message, DataWarning, stacklevel=2)
            return self
        b, sd = self.items["b"].to_numpy(copy=True), self.column("b_sd")
        if self.column("b_se").any():
            unshrunk, found = self._posteriors(distribution)
            b[unshrunk], sd[unshrunk] = found.moments()
        table = self.unflattened().drop(columns="b_se", errors="ignore")
        spread = table["D"] * table["a"] * np.hypot(sd, self.column("b_scatter"))
        flatter = table["a"] / np.sqrt(1 + spread**2 / PROBIT_VARIANCE)
        return type(self)(table.assign(a=flatter, b=b, b_sd=sd, a_unflattened=table["a"]))

    def unflattened(self) -> pd.DataFrame:
        """`items`, with the slopes from before any correction."""
        table = self.items
        return table.assign(a=table.pop("a_unflattened")) if "a_unflattened" in table else table

    def plausible(self, n: int, seed: Seed = 0, distribution: str = "flexible") -> list[Self]:
        """Draws of what the true pool may be, given `b_se` and `b_sd`, for `simulate`'s truth."""
        require_whole("n", n, 1)
        rng = np.random.default_rng(seed)
        draws = rng.normal(self.items["b"].to_numpy(), self.column("b_sd"), (n, len(self)))
        if self.column("b_se").any():
            unshrunk, found = self._posteriors(distribution)
            draws[:, unshrunk] = [found.draw(rng) for _ in range(n)]
        table = self.unflattened().drop(columns=["b_se", "b_sd"], errors="ignore")
        return [type(self)(table.assign(b=b)) for b in draws]

    def _posteriors(self, distribution: str) -> tuple[Bools, "Posteriors"]:
        from bayes_rg.cat.shrinkage import DISTRIBUTIONS, posteriors

        unshrunk = self.column("b_sd") == 0
        if unshrunk.sum() < FEWEST_TO_SHRINK:
            raise InputError(
                f"The pool's distribution needs at least {FEWEST_TO_SHRINK} items with a b_se, "
                f"and there are {unshrunk.sum()}."
            )
        b, se = self.items["b"].to_numpy()[unshrunk], self.column("b_se")[unshrunk]
        return unshrunk, posteriors(b, se, choose("distribution", distribution, DISTRIBUTIONS))


def as_pool(pool: Pool | Fit | Source) -> Pool:
    """A pool, from itself, a fit or a table."""
    if isinstance(pool, Fit):
        return Pool(pool.items)
    return pool if isinstance(pool, Pool) else Pool(pool)


def _checked_table(bank: ItemParameters) -> pd.DataFrame:
    """The usable rows, with the columns that a pool knows parsed, and all others as they are."""
    table, usable, frame = bank.table, bank.usable, bank.to_frame()
    known = {table.find(name): name for name in (*LABELS, *NUMBERS, "D", "a", "b", "c", "item")}
    for place, name in enumerate(table.frame.columns):
        name, values = known.get(place, name), table.frame.iloc[usable, place]
        if name in NUMBERS:
            frame[name] = table.numbers(name)[usable]
        elif name in LABELS:
            frame[name] = values.astype(str).str.strip().replace("", np.nan).to_numpy()
        elif place not in known:
            frame[name] = values.to_numpy()

    def reject(bad: pd.Series, name: str, rule: str) -> None:
        values = frame[name].to_numpy()
        reject_items(bad.to_numpy(), frame.index, values, f"In {table.name}, {name} {rule}")

    for name in frame.columns.intersection(["a", "a_unflattened"]):
        reject(~(frame[name] > 0), name, "must be positive in an adaptive test")
    for name in frame.columns.intersection(NUMBERS):
        reject(frame[name] < 0, name, "must be 0 or more")
    errors = frame.filter(["b_se", "b_sd"])
    if len(errors.columns):
        name = errors.columns[0]
        reject(errors.isna().all(axis=1), name, "must be a number (0 if b is exact)")
        reject(
            (errors > 0).sum(axis=1) > 1, name, "must be empty where the other error of b is given"
        )
    if "testlet_sd" in frame:
        total = frame.reindex(columns=["b_scatter"])["b_scatter"].fillna(0)
        reject(frame["testlet_sd"] > total + 1e-9, "testlet_sd", "must be at most b_scatter")
    return frame
