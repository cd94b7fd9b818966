"""Results for groups of people: their means, and plausible values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats, Ints
from bayes_rg.core.population import Population, likelihoods
from bayes_rg.data.items import ItemParameters, Items
from bayes_rg.data.responses import Responses, ratio
from bayes_rg.data.tables import spelling_codes
from bayes_rg.errors import InputError, require_whole
from bayes_rg.guessing.flags import LOW_EFFORT, Flags, rapid_rows
from bayes_rg.results.fit import Fit
from bayes_rg.scoring.score import marked, open_bank

type By = str | Sequence[str] | pd.Series | None

EVERYONE, UNKNOWN = "(everyone)", "(missing)"
MOST_GROUPS = 2000


def group_codes(data: Responses, by: By) -> tuple[Ints, pd.Index]:
    """Each person's group as a code, and the groups' names."""
    if by is None and data.group is None:
        return np.zeros(data.n_persons, int), pd.Index([EVERYONE])
    names = [by] if isinstance(by, str | pd.Series) else ["group"] if by is None else by
    parts = [data.person_column(name) for name in names]
    labels = parts[0].astype(object).fillna(UNKNOWN)
    for part in parts[1:]:
        labels = labels.astype(str) + " / " + part.astype(str).fillna(UNKNOWN)
    codes, found = pd.factorize(labels, sort=True)
    merged, spellings = spelling_codes(found)
    return merged[codes], spellings


def _population(data: Responses, bank: ItemParameters, rapid: Bools, group: Ints) -> Population:
    if group.max() >= MOST_GROUPS:
        raise InputError(f"The limit is {MOST_GROUPS:,} groups, and there are {group.max() + 1:,}.")
    return Population(
        *likelihoods(bank.params.copy(), data.patterns(rapid, bank.usable, share=False)), group
    )


def _bank(data: Responses, items: Items | Fit, flags: Flags | None) -> ItemParameters:
    if isinstance(items, Fit) and items.p_rapid_blind is not None and flags is None:
        raise InputError(
            "Group results use a mixture's item curves only, so they would score its guesses. Give "
            "flags, such as Flags.from_indicators(data, fit.p_rapid > 0.5), or its item table."
        )
    return open_bank(data, items)


def _weights(data: Responses) -> Floats:
    return np.ones(data.n_persons) if data.weight is None else data.weight


def subgroups(
    data: Responses,
    items: Items | Fit,
    *,
    flags: Flags | None = None,
    by: By = None,
    cluster: str | None = None,
    rte: float = LOW_EFFORT,
) -> pd.DataFrame:
    """Each group's rate of guessing and mean ability, under any sampling weights.

    Means are parameters of a population model on fixed items, so they are not shrunk together as
    averages of EAP scores are.

    Parameters
    ----------
    by
        One or more person columns, or a Series by id; by default the data's group.
    cluster
        A person column, such as the school, by which people were sampled. It widens the errors.
    rte
        People whose response time effort is below this are left out of `mean_filtered`.

    Returns
    -------
    DataFrame
        By group, then for everyone: n, weight, and mean with its se. With flags, `mean` leaves
        guesses out; `mean_all` scores all answers; `mean_filtered` does so without the people of
        low effort; and rapid_share and low_effort_share are of answers and of people.
    """
    bank, (group, names) = _bank(data, items, flags), group_codes(data, by)
    rapid, w, n = rapid_rows(flags, data), _weights(data), len(names)
    clusters = None if cluster is None else group_codes(data, cluster)[0]

    def total(values: np.ndarray) -> Floats:
        by_group = np.bincount(group, values, n)
        return np.append(by_group, by_group.sum())

    def means(
        population: Population, left_out: Bools, weights: Floats, suffix: str
    ) -> dict[str, Floats]:
        x, cov = population.fit(weights, clusters)
        informed = weights * (
            data.by_person(data.answered & ~left_out & bank.usable[data.item]) > 0
        )
        known, sizes = total(informed) > 0, total(weights)[:-1] * (total(informed)[:-1] > 0)
        mix = np.vstack([np.eye(n), sizes / max(sizes.sum(), 1e-300)]) * bank.population_sd
        se = np.sqrt(np.abs(np.einsum("ij,ij->i", mix @ cov[:-1, :-1], mix)))
        if clusters is not None:  # one cluster has no spread to measure
            spans = pd.Series(clusters).groupby(group).nunique().to_numpy()
            se[np.append(spans, clusters.max() + 1) < 2] = np.nan
        found = {"mean": mix @ x[:-1], "se": se}
        return {name + suffix: np.where(known, values, np.nan) for name, values in found.items()}

    columns = {"n": total(np.ones(len(w))).astype(int), "weight": total(w)}
    columns |= means(_population(data, bank, rapid, group), rapid, w, "")
    if flags is not None:
        low, people, nothing = flags.low_effort(rte).to_numpy(), flags.persons, np.zeros_like(rapid)
        everything = _population(data, bank, nothing, group)
        columns |= means(everything, nothing, w, "_all") | means(
            everything, nothing, w * ~low, "_filtered"
        )
        columns["rapid_share"] = ratio(
            total(w * people["n_rapid"]), total(w * people["n_classified"])
        )
        columns["low_effort_share"] = ratio(total(w * low), total(w))
    table = pd.DataFrame(columns, pd.Index([*names, EVERYONE], name="group"))
    return marked(table[~table.index.duplicated()], data, bank)


def plausible_values(
    data: Responses,
    items: Items | Fit,
    n: int = 5,
    *,
    flags: Flags | None = None,
    by: By = None,
    seed: int | None = 0,
) -> pd.DataFrame:
    """Draws from each person's posterior in the population model of `subgroups`: pv1 to pv<n>.

    Each set is drawn under its own draw of the group means and SD. They serve statistics of the
    groups in `by` and of everyone, and never one person. Item parameters count as known.
    """
    require_whole("n", n, 1)
    bank, rng = _bank(data, items, flags), np.random.default_rng(seed)
    population = _population(data, bank, rapid_rows(flags, data), group_codes(data, by)[0])
    draws = rng.multivariate_normal(*population.fit(_weights(data)), n, check_valid="ignore")
    columns = {
        f"pv{k}": population.draw(x, rng) * bank.population_sd for k, x in enumerate(draws, 1)
    }
    return marked(pd.DataFrame(columns, data.person_ids), data, bank)
