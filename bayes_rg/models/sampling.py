"""Running nutpie until the draws converge, within a bound."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayes_rg.core.threads import all_cores, one_blas_thread
from bayes_rg.errors import InputError, require_whole
from bayes_rg.progress import progress_bar
from bayes_rg.results.convergence import LOWEST_ESS, Convergence, judge_draws

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

DEFAULT_DRAWS = 1000
# The start of the names of variables that only serve the sampler.
SAMPLER_ONLY = "whitened"


@dataclass(frozen=True)
class Sampler:
    """Options of MCMC.

    Parameters
    ----------
    chains, tune
        The chains, and the warm-up draws of each.
    draws
        The kept draws of each chain. By default 1,000, doubled on a retry for poor mixing.
    cores
        Chains run at once; by default as many as there are cores. Draws do not depend on it.
    target_accept
        Higher takes smaller steps. A retry for divergences moves it towards 1.
    retries
        The most runs after the first.
    """

    chains: int = 4
    draws: int | None = None
    tune: int = 400
    cores: int | None = None
    target_accept: float = 0.9
    retries: int = 3

    def __post_init__(self) -> None:
        for name, least in {"chains": 1, "draws": 8, "tune": 10, "cores": 1, "retries": 0}.items():
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least)
        if not (isinstance(self.target_accept, float) and 0 < self.target_accept < 1):
            raise InputError(f"target_accept must be between 0 and 1, not {self.target_accept!r}.")


def sample(
    model: "pm.Model", options: Sampler, seed: int, label: str, progress: bool, reuse: bool
) -> tuple["xr.DataTree", Convergence]:
    """Sample, and while the verdict is bad sample again: longer, or with smaller steps."""
    from bayes_rg.models.compiling import compile_model

    with progress_bar(f"{label}: compiling", progress):
        compiled = compile_model(model, reuse)
    run = replace(options, draws=options.draws or DEFAULT_DRAWS)
    attempts: list[str] = []
    for attempt, stream in enumerate(np.random.SeedSequence(seed).spawn(options.retries + 1)):
        title = f"{label}: sampling" + (f" again ({attempt})" if attempt else "")
        trace = _run(compiled, run, int(stream.generate_state(1)[0]), title, progress)
        posterior = trace["posterior"].to_dataset()
        trace["posterior"] = posterior = posterior.drop_vars(
            [name for name in posterior.variables if str(name).startswith(SAMPLER_ONLY)]
        )
        names = [str(name) for name, v in posterior.items() if "id" not in v.dims]
        verdict = judge_draws(trace, names)
        attempts.append(
            f"{run.chains} chains x {run.draws:,} draws, target_accept {run.target_accept:.4g}. "
            f"{verdict}"
        )
        following = _next_run(run, verdict, longer=options.draws is None)
        if following == run:
            break
        run = following
    return trace, replace(verdict, attempts=tuple(attempts))


def _next_run(run: Sampler, verdict: Convergence, longer: bool) -> Sampler:
    """The options of the retry; unchanged if there is nothing to mend or no way to mend it."""
    assert run.draws is not None
    if not longer and run.draws * run.chains < LOWEST_ESS:
        return run
    if verdict.divergences:
        run = replace(run, target_accept=1 - (1 - run.target_accept) / 4)
    if longer and len(verdict.problems) > bool(verdict.divergences):
        run = replace(run, draws=2 * (run.draws or 0), tune=2 * run.tune)
    return run


def _run(compiled: Any, run: Sampler, seed: int, label: str, progress: bool) -> "xr.DataTree":
    import nutpie

    with progress_bar(label, progress) as advance, one_blas_thread():
        # Not blocking: a blocking call answers Ctrl-C with a partial trace.
        sampler = nutpie.sample(
            compiled,
            draws=run.draws,
            tune=run.tune,
            chains=run.chains,
            cores=run.cores or min(run.chains, all_cores()),
            target_accept=run.target_accept,
            seed=seed,
            save_warmup=False,
            blocking=False,
            progress_bar=False,
            progress_callback=lambda chains: advance(
                sum(chain.finished_draws for chain in chains),
                sum(chain.total_draws for chain in chains),
            ),
        )
        try:
            return sampler.wait()
        except KeyboardInterrupt:
            sampler.cancel()
            raise
