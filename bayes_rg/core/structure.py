"""Which item parameters are free, and their joint prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes_rg.core.compiled import Bools, Floats, Ints
from bayes_rg.core.curves import from_params
from bayes_rg.core.priors import Prior


@dataclass(frozen=True)
class Structure:
    """A curve's constraints. `fixed_lower` is NaN for each item whose c is estimated."""

    common_slope: bool
    fixed_lower: Floats

    @cached_property
    def free_lower(self) -> Bools:
        return np.isnan(self.fixed_lower)

    @property
    def n_slopes(self) -> int:
        return 1 if self.common_slope else len(self.fixed_lower)

    @cached_property
    def size(self) -> int:
        """The number of free parameters: slopes, then intercepts, then asymptotes."""
        return self.n_slopes + len(self.fixed_lower) + int(self.free_lower.sum())

    @cached_property
    def index(self) -> Ints:
        """(J, 3): each entry's place among the free parameters; `size` where it is fixed."""
        items = np.arange(len(self.fixed_lower))
        lower = self.n_slopes + len(items) + np.cumsum(self.free_lower) - 1
        return np.column_stack(
            [
                items % self.n_slopes,
                self.n_slopes + items,
                np.where(self.free_lower, lower, self.size),
            ]
        )

    def spread(self, free: Floats) -> Floats:
        """(J, 3) from free parameters, with zeros where fixed."""
        return np.append(free, 0.0)[self.index]

    def gather(self, by_item: Floats) -> Floats:
        """Sum (J, 3) derivatives into one for each free parameter."""
        return np.bincount(self.index.ravel(), by_item.ravel(), self.size + 1)[:-1].astype(float)


@dataclass(frozen=True)
class ItemPrior:
    """Independent priors on a, b and the free c."""

    a: Prior
    b: Prior
    c: Prior
    D: float

    def log_density(self, params: Floats, structure: Structure) -> tuple[np.float64, Floats]:
        """The log density of a, b and c, and its gradient (J, 3) in `params`."""
        a, b, c = from_params(params, self.D)
        share = structure.n_slopes / len(params)  # a common slope has its prior once
        log_a, by_a = self.a.log_density(a)
        log_b, by_b = self.b.log_density(b)
        log_c, by_c = self.c.log_density(c[structure.free_lower])
        gradient = np.zeros_like(params)
        gradient[:, 1] = -by_b / params[:, 0]
        gradient[:, 0] = share * by_a / self.D + b * gradient[:, 1]
        gradient[structure.free_lower, 2] = by_c
        return share * log_a.sum() + log_b.sum() + log_c.sum(), gradient

    def information(self, params: Floats, structure: Structure) -> Floats:
        """(J, 3, 3): minus the Hessian, by complex-step differentiation of the gradient."""
        step = 1e-20
        columns = [self.log_density(params + 1j * step * unit, structure)[1] for unit in np.eye(3)]
        return -np.stack(columns, axis=-1).imag / step
