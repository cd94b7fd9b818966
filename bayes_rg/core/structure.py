"""Which item parameters are free, and their joint prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayes_rg.core.compiled import Bools, Floats, Ints
from bayes_rg.core.curves import from_params
from bayes_rg.core.priors import Prior


@dataclass(frozen=True)
class Structure:
    """A curve's constraints. `fixed_lower` is NaN for each item whose c is estimated.

    `anchors` holds known params on a scale of their own, with NaN for the other items. In a
    population with a mean and SD on that scale, an anchor's slope is its own times the SD, and its
    intercept is its own plus its slope times the mean. So the anchors share two free parameters.
    """

    common_slope: bool
    fixed_lower: Floats
    anchors: Floats | None = None

    @cached_property
    def free_lower(self) -> Bools:
        return np.isnan(self.fixed_lower)

    @cached_property
    def anchored(self) -> Bools:
        return np.zeros_like(self.free_lower) if self.anchors is None else self.anchors[:, 0] > 0

    @property
    def n_slopes(self) -> int:
        return int(self.index[:, 0].max()) + 1

    @cached_property
    def size(self) -> int:
        """The number of free parameters: slopes, then intercepts, then asymptotes."""
        return int(self.index[:, 1].max()) + 1 + int(self.free_lower.sum())

    @cached_property
    def index(self) -> Ints:
        """(J, 3): each entry's place among the free parameters; `size` where it is fixed."""
        own = np.cumsum(~self.anchored) * ~self.anchored - (not self.anchored.any())
        slope = 0 * own if self.common_slope else own
        intercept = slope.max() + 1 + own
        lower = np.where(self.free_lower, np.cumsum(self.free_lower), self.free_lower.sum() + 1)
        return np.column_stack([slope, intercept, intercept.max() + lower])

    @cached_property
    def loading(self) -> Floats:
        """(J, 3): the derivative of each entry in its free parameter."""
        loading = np.ones((len(self.fixed_lower), 3))
        if self.anchors is not None:
            loading[self.anchored, :2] = self.anchors[self.anchored, :1]
            if self.common_slope:
                loading[:, 0] = np.nanmean(self.anchors[:, 0])
        return loading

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
        free = 1.0 * ~structure.anchored
        share = np.full(len(a), 1 / len(a)) if structure.common_slope else free  # one prior for all
        log_a, by_a = self.a.log_density(a)
        log_b, by_b = self.b.log_density(b)
        log_c, by_c = self.c.log_density(c[structure.free_lower])
        gradient = np.zeros_like(params)
        gradient[:, 1] = -free * by_b / params[:, 0]
        gradient[:, 0] = share * by_a / self.D + b * gradient[:, 1]
        gradient[structure.free_lower, 2] = by_c
        return (share * log_a + free * log_b).sum() + log_c.sum(), gradient

    def information(self, params: Floats, structure: Structure) -> Floats:
        """(J, 3, 3): minus the Hessian, by complex-step differentiation of the gradient."""
        step = 1e-20
        columns = [self.log_density(params + 1j * step * unit, structure)[1] for unit in np.eye(3)]
        return -np.stack(columns, axis=-1).imag / step
