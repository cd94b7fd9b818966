"""Prior distributions, defined once for the fast path and for PyMC.

Each class has the name and the parameters of its PyMC distribution.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar

import numpy as np

from bayes_rg.core.compiled import Floats
from bayes_rg.errors import InputError, choose, listing

REAL, POSITIVE, UNIT = "any number", "positive numbers", "numbers between 0 and 1"

type Parameter = float | Floats


@dataclass(frozen=True)
class Prior:
    """A named distribution with its parameters."""

    support: ClassVar[str]

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            numeric = np.asarray(value).dtype.kind in "iuf" and np.isfinite(value).all()
            if not numeric or (name != "mu" and np.min(value, initial=1) <= 0):
                kind = "a finite number" if name == "mu" else "a positive number"
                raise InputError(f"{type(self).__name__}: {name} must be {kind}, not {value!r}.")

    def log_density(self, x: Floats) -> tuple[Floats, Floats]:
        """The log density, up to a constant, and its derivative."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The form that `as_prior` reads and TOML holds."""
        values = {name: np.asarray(value).tolist() for name, value in asdict(self).items()}
        return {"dist": type(self).__name__, **values}


@dataclass(frozen=True)
class Normal(Prior):
    """Normal with mean `mu` and SD `sigma`."""

    mu: Parameter
    sigma: Parameter
    support = REAL

    def log_density(self, x: Floats) -> tuple[Floats, Floats]:
        z = (x - self.mu) / self.sigma
        return -0.5 * z**2, -z / self.sigma


@dataclass(frozen=True)
class StudentT(Prior):
    """Student's t with `nu` degrees of freedom, location `mu` and scale `sigma`."""

    nu: Parameter
    mu: Parameter
    sigma: Parameter
    support = REAL

    def log_density(self, x: Floats) -> tuple[Floats, Floats]:
        z = (x - self.mu) / self.sigma
        derivative = -(self.nu + 1) * z / (self.sigma * (self.nu + z**2))
        return -0.5 * (self.nu + 1) * np.log1p(z**2 / self.nu), derivative


@dataclass(frozen=True)
class LogNormal(Prior):
    """The logarithm is normal with mean `mu` and SD `sigma`."""

    mu: Parameter
    sigma: Parameter
    support = POSITIVE

    def log_density(self, x: Floats) -> tuple[Floats, Floats]:
        log_x = np.log(x)
        z = (log_x - self.mu) / self.sigma
        return -0.5 * z**2 - log_x, -(z / self.sigma + 1) / x


@dataclass(frozen=True)
class HalfNormal(Prior):
    """The positive half of a normal with mean 0 and SD `sigma`."""

    sigma: Parameter
    support = POSITIVE

    def log_density(self, x: Floats) -> tuple[Floats, Floats]:
        return -0.5 * (x / self.sigma) ** 2, -x / self.sigma**2


@dataclass(frozen=True)
class Gamma(Prior):
    """Gamma with shape `alpha` and rate `beta`."""

    alpha: Parameter
    beta: Parameter
    support = POSITIVE

    def log_density(self, x: Floats) -> tuple[Floats, Floats]:
        return (self.alpha - 1) * np.log(x) - self.beta * x, (self.alpha - 1) / x - self.beta


@dataclass(frozen=True)
class Beta(Prior):
    """Beta with mean alpha / (alpha + beta)."""

    alpha: Parameter
    beta: Parameter
    support = UNIT

    def log_density(self, x: Floats) -> tuple[Floats, Floats]:
        value = (self.alpha - 1) * np.log(x) + (self.beta - 1) * np.log1p(-x)
        return value, (self.alpha - 1) / x - (self.beta - 1) / (1 - x)


FAMILIES: dict[str, type[Prior]] = {
    family.__name__: family for family in (Normal, StudentT, LogNormal, HalfNormal, Gamma, Beta)
}


def as_prior(parameter: str, given: object, support: str) -> Prior:
    """Check a prior for one parameter, given as an object or as {"dist": name, ...}."""
    if isinstance(given, Mapping):
        values = {str(key).lower(): value for key, value in given.items()}
        if "dist" not in values:
            raise InputError(f"The prior for {parameter} needs a 'dist': {listing(FAMILIES)}.")
        family = FAMILIES[choose("distribution", values.pop("dist"), FAMILIES)]
        needed = [field.name for field in fields(family)]
        if set(values) != set(needed):
            raise InputError(
                f"The {family.__name__} prior for {parameter} takes {listing(needed)}, "
                f"but was given {listing(values) or 'nothing'}."
            )
        given = family(**values)
    if not isinstance(given, Prior):
        raise InputError(
            f"The prior for {parameter} must be one of bayes_rg.priors, such as "
            f"Normal(0, 2), or a mapping with a 'dist', not {given!r}."
        )
    if any(np.ndim(value) for value in vars(given).values()):
        raise InputError(f"The prior for {parameter} takes single numbers, not lists.")
    if given.support != support:
        suitable = [name for name, family in FAMILIES.items() if family.support == support]
        raise InputError(
            f"The prior for {parameter} must cover {support}, which {type(given).__name__} "
            f"does not. Choose from {listing(suitable)}."
        )
    return given
