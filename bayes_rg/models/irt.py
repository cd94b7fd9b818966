"""The plain item response model."""

from dataclasses import dataclass

from bayes_rg.models.base import Model


@dataclass(frozen=True)
class IRT(Model):
    """Every answer follows P = c + (1 - c) / (1 + exp(-D a (theta - b))).

    See `Model` for the parameters.

    Examples
    --------
    >>> import bayes_rg as brg
    >>> model = IRT("2pl", priors={"b": brg.priors.Normal(0, 1)})
    >>> brg.fit(model, brg.simulate(seed=1).data, method="map").converged
    True
    """

    name = "irt"
    curves_only = True
