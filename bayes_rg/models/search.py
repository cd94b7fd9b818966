"""A PyMC posterior as a function of free coordinates: its mode, and draws round it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr

from bayes_rg.core.compiled import Floats
from bayes_rg.models.mode import Mode, find_mode
from bayes_rg.results.convergence import Convergence

# Draws from the normal approximation at the mode, which give MAP its SDs to within about 2%.
NORMAL_DRAWS = 1000
# A search evaluates its graph a few hundred times, which takes less time than compiling it.
INTERPRETED = pytensor.compile.Mode("py", "stabilize")


class Search:
    """The search for a model's mode.

    Parameters
    ----------
    model
        An empty model, to which `define` adds everything as functions of the coordinates.
    origin, root
        Where to start, and a rough root of the covariance there.
    follow
        Moves the quadrature, given the value of the tensor that `define` returned.
    """

    def __init__(
        self,
        model: pm.Model,
        define: Callable[[Any], Any],
        origin: Floats,
        root: Floats,
        follow: Callable[[Floats], None],
    ) -> None:
        with model:
            watched = define(pm.Flat("x", shape=len(origin)))
        self.origin, self._root, self._model, self._follow = origin, root, model, follow
        logp, inputs = model.logp(), model.value_vars
        self.objective = pm.compile(inputs, [logp, pt.grad(logp, inputs[0])], mode=INTERPRETED)
        values = model.replace_rvs_by_values([watched, *model.deterministics])
        self._values = pm.compile(inputs, values, mode=INTERPRETED)

    def refocus(self, x: Floats) -> None:
        """Move the quadrature to these coordinates."""
        self._follow(self._values(x)[0])

    def run(self) -> Mode:
        """Find the mode."""
        return find_mode(self.objective, self.refocus, self.origin, self._root)

    def approximate(self) -> tuple[xr.Dataset, xr.Dataset, Convergence]:
        """The mode as one draw, draws from the normal approximation there, and the verdict."""
        mode = self.run()
        noise = np.random.default_rng(0).normal(size=(NORMAL_DRAWS, len(mode.centre)))
        verdict = Convergence(() if mode.found else ("the optimiser stopped short of a maximum",))
        around = self._as_draws(mode.centre + noise @ mode.root.T)
        return self._as_draws(mode.centre[None]), around, verdict

    def _as_draws(self, points: Floats) -> xr.Dataset:
        model, columns = self._model, zip(*(self._values(x)[1:] for x in points), strict=True)
        variables = {
            v.name: (
                ("chain", "draw", *model.named_vars_to_dims.get(v.name, ())),
                np.array([draws]),
            )
            for v, draws in zip(model.deterministics, columns, strict=True)
        }
        return xr.Dataset(variables, {k: list(v) for k, v in model.coords.items() if k != "id"})
