"""Running the engine over many people, in blocks, and labelling what it returns."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_rg.cat import engine
from bayes_rg.cat.engine import Outcome, Plan, Takers, give_tests
from bayes_rg.cat.pool import Pool
from bayes_rg.cat.results import Run, with_decisions
from bayes_rg.cat.rules import Rules
from bayes_rg.core.compiled import Floats, Ints
from bayes_rg.core.threads import all_cores
from bayes_rg.errors import ConvergenceWarning, require_whole
from bayes_rg.progress import progress_bar
from bayes_rg.scoring.persons import statuses

# Each block has its own random stream, so results do not depend on the number of threads.
BLOCK = 512
BLOCKS_AT_ONCE = 64


@dataclass(frozen=True)
class Batch:
    """Tests to give. `takers` makes the input for a slice of the people in `known`."""

    pool: Pool
    rules: Rules
    plan: Plan
    known: pd.DataFrame
    takers: Callable[[slice], Takers]
    seed: int
    cores: int | None = None

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, 0)
        if self.cores is not None:
            require_whole("cores", self.cores, 1)

    def outcomes(self, keep_steps: bool) -> Iterator[tuple[slice, Outcome]]:
        """Each block's people and outcome, in order."""

        def give(block: int) -> tuple[slice, Outcome]:
            people = slice(block * BLOCK, (block + 1) * BLOCK)
            rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=[block]))
            return people, give_tests(self.plan, self.takers(people), rng, keep_steps)

        blocks = range(-(-len(self.known) // BLOCK))
        if len(blocks) == 1 or self.cores == 1:
            yield from map(give, blocks)
            return
        with ThreadPoolExecutor(self.cores or all_cores()) as threads:
            for first in blocks[::BLOCKS_AT_ONCE]:
                yield from threads.map(give, blocks[first : first + BLOCKS_AT_ONCE])

    def run(self, progress: bool) -> Run:
        """Give every test."""
        warn_unless_converged(self.pool)
        n, uses = len(self.known), np.zeros(len(self.pool), np.int64)
        estimates, counts = np.empty((n, 2)), np.empty((n, 6), np.int32)
        with progress_bar("testing", progress and n > BLOCK) as advance:
            for people, outcome in self.outcomes(False):
                estimates[people], counts[people] = outcome.estimates, outcome.counts
                uses += outcome.uses
                advance(people.stop, n)
        exposure = self.pool.items[["b"]].assign(uses=uses, rate=uses / n)
        persons = self.persons(estimates, counts)
        return Run(persons, exposure, self.rules, self.seed, self.pool.converged, self.steps)

    def persons(self, estimates: Floats, counts: Ints) -> pd.DataFrame:
        """The table of people."""
        given, scored, correct, rapid, reason, _ = counts.T
        scan, sd = self.plan.scan, self.pool.population_sd
        at_bound = np.isin(estimates[:, 0], scan[[0, -1]]) if len(scan) else None
        persons = self.known.assign(
            theta=estimates[:, 0] * sd,
            se=estimates[:, 1] * sd,
            length=given,
            stop_reason=pd.Index(engine.STOP_REASONS).take(reason),
            status=statuses(given, scored, scored, correct, at_bound),
            n_scored=scored,
            n_correct=correct,
            n_rapid=rapid,
            **({} if at_bound is None else {"at_bound": at_bound}),
            **({} if self.pool.converged else {"converged": False}),
        )
        return with_decisions(persons, self.rules)

    def steps(self) -> pd.DataFrame:
        """The table of answers."""
        parts = []
        for people, outcome in self.outcomes(True):
            made = np.arange(outcome.steps.shape[1]) < outcome.counts[:, [engine.N_GIVEN]]
            person, step = np.nonzero(made)
            parts.append(np.column_stack([person + people.start, step, outcome.steps[made]]))
        rows, sd = np.concatenate(parts), self.pool.population_sd
        person, step, item, answer = rows[:, :4].astype(int).T
        columns = {
            "id": self.known.index.take(person),
            "step": step + 1,
            "item": self.pool.items.index.take(item),
            "resp": answer & 1,
            "rapid": answer >= engine.RAPID,
            "theta": rows[:, 4] * sd,
            "se": rows[:, 5] * sd,
        }
        return pd.DataFrame(columns)


def recorded_takers(recorded: Ints) -> Takers:
    """People whose (N, J) answers are given."""
    n = len(recorded)
    nobody = (np.zeros(n), np.zeros(n, np.int64), np.zeros((0, 0, 6)), np.zeros((n, 1)), 0.0)
    return Takers(*nobody, recorded.astype(np.int8))


def warn_unless_converged(pool: Pool) -> None:
    """Warn of a pool from a fit that did not converge."""
    if not pool.converged:
        message = "This pool comes from a fit that did not converge."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
