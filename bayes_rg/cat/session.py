"""One adaptive test, step by step."""

import secrets
from typing import Any

import numpy as np
import pandas as pd

from bayes_rg.cat import engine
from bayes_rg.cat.batch import Batch, recorded_takers, warn_unless_converged
from bayes_rg.cat.planning import plan_for
from bayes_rg.cat.pool import Pool, as_pool
from bayes_rg.cat.rules import Rules
from bayes_rg.data.formats import Source
from bayes_rg.errors import InputError, count


class Session:
    """A test that you deliver yourself: show `item`, call `answer`, and repeat until `done`.

    Parameters
    ----------
    seed
        For randomesque selection. By default each session draws its own. The same seed and
        answers give the same test, which is how to resume one.
    **rules
        length, estimator, selection and so on; see `Rules`. `effort_moderated` is on.

    Examples
    --------
    >>> from bayes_rg.cat import make_pool
    >>> session = Session(make_pool(100, seed=1), length=5)
    >>> while not session.done:
    ...     session.answer(True)
    >>> session.stop_reason, session.status
    ('length', 'all correct')
    """

    def __init__(self, pool: Pool | Source, *, seed: int | None = None, **rules: Any) -> None:
        self.pool = as_pool(pool)
        self.rules = Rules.from_options({"effort_moderated": True} | rules)
        self.seed = secrets.randbits(32) if seed is None else seed
        warn_unless_converged(self.pool)
        self._recorded = np.full((1, len(self.pool)), engine.AWAITED)
        plan, nobody = plan_for(self.pool, self.rules, 1), pd.DataFrame(index=[0])
        self._batch = Batch(self.pool, self.rules, plan, nobody, self._takers, self.seed)
        self._advance()

    def _takers(self, _: slice) -> engine.Takers:
        return recorded_takers(self._recorded)

    def _advance(self) -> None:
        """Replay the answers so far, up to the first item that has none."""
        self._outcome = next(self._batch.outcomes(False))[1]

    def answer(self, correct: bool | int, *, rapid: bool = False) -> None:
        """Record the answer to `item`, and whether it was a rapid guess."""
        if self.done:
            raise InputError(f"The test is over: it stopped on {self.stop_reason}.")
        if correct not in (0, 1) or rapid not in (0, 1):
            raise InputError(
                f"The answer to item '{self.item}' must be 0 or 1, and rapid true or false, "
                f"not {correct!r} and {rapid!r}."
            )
        self._recorded[0, self._outcome.counts[0, engine.NEXT]] = correct + engine.RAPID * rapid
        self._advance()

    @property
    def done(self) -> bool:
        return self.stop_reason is not None

    @property
    def stop_reason(self) -> str | None:
        reason = self._outcome.counts[0, engine.REASON]
        return None if reason == engine.UNFINISHED else engine.STOP_REASONS[reason]

    @property
    def item(self) -> Any:
        """The name of the item to show next; None once the test is done."""
        return None if self.done else self.pool.items.index[self._outcome.counts[0, engine.NEXT]]

    @property
    def theta(self) -> float:
        """The estimate so far. ML and WML have none until an answer is scored."""
        return float(self._outcome.estimates[0, 0]) * self.pool.population_sd

    @property
    def se(self) -> float:
        return float(self._outcome.estimates[0, 1]) * self.pool.population_sd

    @property
    def status(self) -> str:
        return self.result["status"]

    @property
    def result(self) -> pd.Series:
        """The test so far, like a row of `Run.persons`."""
        return self._batch.persons(self._outcome.estimates, self._outcome.counts).iloc[0]

    def steps(self) -> pd.DataFrame:
        """The answers so far: step, item, resp, rapid, theta and se."""
        return self._batch.steps().drop(columns="id")

    def __repr__(self) -> str:
        state = f"stopped on {self.stop_reason}" if self.done else f"next is item '{self.item}'"
        answers = count(int(self.result["length"]), "answer")
        caution = "" if self.pool.converged else ". The pool's fit DID NOT CONVERGE."
        return (
            f"Session after {answers}: theta {self.theta:.2f} (se {self.se:.2f}); {state}{caution}"
        )
