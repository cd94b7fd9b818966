"""People and responses under a mixture, for its own data or for new people."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.core.compiled import Bools, Floats
from bayes_rg.core.mixture import parameters as p
from bayes_rg.core.mixture.posterior import average
from bayes_rg.core.mixture.rows import Rows
from bayes_rg.data.items import ItemParameters
from bayes_rg.data.responses import Responses, ratio
from bayes_rg.errors import InputError
from bayes_rg.results.fit import LIKELY, Fit
from bayes_rg.scoring.persons import person_table


@dataclass(frozen=True)
class MixtureScores:
    """`p_rapid` and `blind` have an entry for each row of the data."""

    persons: pd.DataFrame
    p_rapid: Floats
    blind: Floats
    loglik: float


def modelled(data: Responses, usable: Bools) -> Bools:
    """The rows that a mixture explains: answers and time-outs on usable items."""
    return (data.answered | (data.status == "timed out")) & usable[data.item]


def censored_times(data: Responses) -> tuple[Floats, Bools]:
    """Each row's usable time up to any limit, and whether it reached that."""
    seconds = data.usable_times
    limit = np.nan if data.time_limit is None else data.time_limit[data.item]
    censored = (data.status == "timed out") | (seconds >= limit)
    return np.where(censored, limit, seconds), censored


def scaled_positions(data: Responses, scale: Mapping[str, float] | None) -> Floats:
    """Each row's position less a centre, over a range; with no `scale`, zeros."""
    if scale is None:
        return np.zeros(len(data))
    if data.position is None:
        raise InputError(
            "This mixture has a position effect. Name the column with position= (--position)."
        )
    return (data.position - scale["centre"]) / scale["range"]


def mixture_rows(
    data: Responses, usable: Bools, bounds: Floats, position: Mapping[str, float] | None
) -> Rows:
    """The `modelled` rows. `bounds` are in seconds, and `position` is a scale."""
    use = modelled(data, usable)
    seconds, censored = censored_times(data)
    return Rows(
        n_persons=data.n_persons,
        person=data.person[use],
        item=data.item_codes(use, usable),
        score=data.resp[use],
        log_time=np.log(seconds[use]),
        censored=censored[use],
        position=scaled_positions(data, position)[use],
        log_bound=np.log(bounds),
    )


def mixture_scores(data: Responses, usable: Bools, rows: Rows, vectors: Floats) -> MixtureScores:
    """Average over (S, P) draws of the parameters."""
    full, alone = average(vectors, rows), average(vectors, rows, alone=True)
    by_row = np.zeros((2, len(data)))
    by_row[:, data.answered] = np.nan  # stays so on items that were set aside
    by_row[:, modelled(data, usable)] = full.p_rapid, full.blind
    rapid, judged = by_row[0] > LIKELY, data.answered & usable[data.item]
    persons = person_table(
        data, rapid, data.patterns(rapid, usable, share=False), (full.mean[0], full.sd[0])
    ).assign(
        theta_alone=alone.mean[0],
        se_alone=alone.sd[0],
        speed=full.mean[1],
        speed_se=full.sd[1],
        propensity=full.mean[2],
        propensity_se=full.sd[2],
        n_rapid=data.by_person(rapid).astype(int),
        rte=1 - ratio(data.by_person(np.nan_to_num(by_row[0])), data.by_person(judged)),
    )
    return MixtureScores(persons, by_row[0], by_row[1], float(full.loglik))


def score_with_mixture(data: Responses, fit: Fit, bank: ItemParameters) -> pd.DataFrame:
    """Score people with every parameter fixed at the fit's estimate."""
    assert fit.population is not None
    fitted = fit.data.item_ids.astype(str).get_indexer(data.item_ids.astype(str))
    if data.time_limit is None and fit.data.time_limit is not None:
        data = replace(data, time_limit=fit.data.time_limit[fitted])
    items, estimate = fit.items.iloc[fitted[bank.usable]], fit.population["estimate"]
    values: dict[str, Any] = {name: items[name].to_numpy() for name in p.BY_ITEM}
    values |= {name: estimate.filter(like=f"{name}[").to_numpy() for name in p.BY_LEVEL}
    values |= {name: estimate[name] for name in p.SHARED}
    rows = mixture_rows(data, bank.usable, items["bound"].to_numpy(), fit.settings["position"])
    return mixture_scores(data, bank.usable, rows, p.to_vector(bank.params, values)[None]).persons
