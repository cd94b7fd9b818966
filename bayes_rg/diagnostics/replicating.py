"""Simulating a data set like the observed one, from one set of a model's parameters."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from bayes_rg.core.compiled import Floats
from bayes_rg.core.curves import row_probability
from bayes_rg.core.mixture import times
from bayes_rg.core.mixture.likelihood import STRAY
from bayes_rg.core.mixture.parameters import LEVELS
from bayes_rg.data.responses import Responses
from bayes_rg.models.draws import Draws, curves
from bayes_rg.models.mixture import Mixture, specify
from bayes_rg.models.preparing import Setup
from bayes_rg.models.random_difficulty import RandomDifficulty, arrange
from bayes_rg.scoring.mixture import censored_times, modelled, scaled_positions


class Sample(NamedTuple):
    """A score and a time for each row of a `Replicator`; NaN where there is none."""

    resp: Floats
    rt: Floats


class Replicator:
    """New people who take the same items. Flags, and what else the model takes as given, stay.

    `rows` are the data's rows that the model explains, in order of person. With more than
    `most_rows`, they are those of a random sample of `people`. `person` and `item` are their
    codes among those people and the usable items.
    """

    def __init__(self, setup: Setup, most_rows: float = np.inf) -> None:
        data, model = setup.data, setup.model
        self.setup = setup
        self.mixture = specify(setup) if isinstance(model, Mixture) else None
        self.hierarchy = arrange(setup) if isinstance(model, RandomDifficulty) else None
        use = modelled(data, setup.usable) & (data.answered | (self.mixture is not None))
        if use.sum() > most_rows:
            chosen = np.random.default_rng(0).random(data.n_persons) < most_rows / use.sum()
            use &= chosen[data.person]
        rows = np.flatnonzero(use)
        self.rows = rows = rows[np.argsort(data.person[rows], kind="stable")]
        self.people, self.person = np.unique(data.person[rows], return_inverse=True)
        self.item = data.item_codes(rows, setup.usable)
        self.item_ids = data.item_ids[setup.usable]
        rt = data.usable_times[rows]
        self.limit = np.inf if data.time_limit is None else data.time_limit[data.item[rows]]
        if self.mixture is not None:
            rt[censored_times(data)[1][rows]] = np.inf
            self.position = scaled_positions(data, self.mixture.position)[rows]
        self.observed = Sample(np.where(np.isinf(rt), np.nan, data.resp[rows]), rt)

    def chance_correct(self, v: Draws, theta: Floats, rng: np.random.Generator) -> Floats:
        """Each row's probability of a right solution at these abilities."""
        item, h, theta = self.item, self.hierarchy, theta[self.person]
        if h is not None and "group_b" in v:
            theta -= (v["group_b"] - v["b"])[h.group[self.people][self.person], item]
        if h is not None and "testlet_sd" in v:
            effects = rng.normal(size=(len(self.people), len(h.shared))) * h.shared
            theta -= v["testlet_sd"] * effects[self.person, h.testlet[item]]
        return row_probability(curves(v, self.setup.model.D), item, theta)

    def draw(self, v: Draws, rng: np.random.Generator) -> Sample:
        """One replicate. A mixture's time at or beyond the limit is infinite, with no score."""
        theta, data = rng.normal(size=len(self.people)), self.setup.data
        if self.mixture is not None:
            return self._mixture(v, theta, rng)
        if self.hierarchy is not None and "group_mean" in v:
            theta += v["group_mean"][self.hierarchy.group[self.people]]
        right = self.chance_correct(v, theta, rng)
        if data.chance is not None:
            right = np.where(
                self.setup.rapid[self.rows], data.chance[self.setup.usable][self.item], right
            )
        return Sample((rng.random(len(right)) < right).astype(float), self.observed.rt)

    def _mixture(self, v: Draws, z: Floats, rng: np.random.Generator) -> Sample:
        assert self.mixture is not None
        person, item, n = self.person, self.item, len(self.item)
        level = rng.choice(len(LEVELS), len(z), p=v["level_share"] / v["level_share"].sum())
        speed = rng.normal(v["level_speed"][level] + v["speed_slope"] * z, v["speed_sd"])
        odds = (
            LEVELS[level][person] + v["guess_effect"][item] + v["position_effect"] * self.position
        )
        guess = np.flatnonzero(rng.random(n) < special.expit(odds))
        right = self.chance_correct(v, v["level_ability"][level] + v["ability_sd"] * z, rng)
        right[guess] = v["guess_rate"][item[guess]]
        noise = times.from_normal(rng.normal(size=n), float(v["fast_tail"]), float(v["slow_tail"]))
        log_time = v["intensity"][item] - speed[person] + v["spread"][item] * noise
        log_time[guess] = _guess_times(v, self.mixture.rows.log_bound[item[guess]], rng)
        rt = np.exp(np.minimum(log_time, 50.0))
        rt[rt >= self.limit] = np.inf
        resp = np.where(np.isinf(rt), np.nan, rng.random(n) < right)
        return Sample(resp, np.where(np.isnan(self.observed.rt) & ~np.isinf(rt), np.nan, rt))

    def as_data(self, sample: Sample) -> Responses:
        """The data with this replicate in place of the rows that it covers."""
        data = self.setup.data
        resp, rt = data.resp.copy(), None if data.rt is None else data.rt.copy()
        resp[self.rows] = sample.resp
        if rt is not None and self.mixture is not None:
            rt[self.rows] = np.where(np.isinf(sample.rt), np.nan, sample.rt)
        return replace(data, resp=resp, rt=rt, reason=None)


def _guess_times(v: Draws, log_bound: Floats, rng: np.random.Generator) -> Floats:
    centre, spread = np.log(v["guess_time"]), v["guess_spread"]
    tails = (float(v["guess_fast_tail"]), float(v["guess_slow_tail"]))
    bounded = np.isfinite(log_bound)
    top = times.to_normal((np.minimum(log_bound, 50.0) - centre) / spread, *tails)
    u = 1 - rng.random(len(top))
    usual = centre + spread * times.from_normal(
        special.ndtri_exp(np.log(u) + special.log_ndtr(top)), *tails
    )
    return np.where(bounded & (rng.random(len(top)) < STRAY), log_bound + np.log(u), usual)
