"""What every model specifies about its items."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

from bayes_rg.core import priors as distributions
from bayes_rg.core.priors import as_prior
from bayes_rg.data.responses import Responses
from bayes_rg.errors import InputError, choose
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.preparing import Setup, prepare

if TYPE_CHECKING:
    import pymc as pm

CURVES = ("rasch", "2pl", "3pl", "3pl-chance")


@dataclass(frozen=True)
class Model:
    """A model holds settings and no data, so it can be written as TOML.

    Parameters
    ----------
    curve
        "rasch" (one common slope), "2pl", "3pl", or "3pl-chance" (c fixed at the chance rate).
    priors
        By parameter, a distribution from `bayes_rg.priors` or {"dist": name, ...}.
    D
        The scaling constant: 1 for the logistic metric, 1.7 for the normal one.
    unit_slope
        For "rasch": report a = 1, with the common slope as the column `population_sd`.
    keep_miskeyed
        Keep items that correlate negatively with the rest, instead of setting them aside.
    """

    name: ClassVar[str]
    # Whether the model has only item curves to fit, and so takes anchors and sampling weights.
    curves_only: ClassVar[bool] = False

    curve: str = "3pl"
    _: KW_ONLY
    priors: Mapping[str, Any] = field(default_factory=dict, hash=False)
    D: float = 1.0
    unit_slope: bool = False
    keep_miskeyed: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "curve", choose("curve", self.curve, CURVES))
        if isinstance(self.D, bool) or not isinstance(self.D, int | float) or not 0 < self.D < 1e3:
            raise InputError(f"D must be a positive number, not {self.D!r}.")
        for switch in fields(self):
            value = getattr(self, switch.name)
            if switch.type is bool and not isinstance(value, bool):
                raise InputError(f"{switch.name} must be true or false, not {value!r}.")
        if self.unit_slope and self.curve != "rasch":
            raise InputError(f"unit_slope belongs to the 'rasch' curve, not to {self.curve!r}.")
        if not isinstance(self.priors or {}, Mapping):
            raise InputError("priors must map parameter names to distributions.")
        supports, checked = self.prior_supports(), {}
        for given, prior in (self.priors or {}).items():
            name = choose(f"prior of this {self.curve} model:", given, supports)
            checked[name] = as_prior(name, prior, supports[name])
        object.__setattr__(self, "priors", checked)

    def prior_supports(self) -> dict[str, str]:
        """The parameters that take a prior, and the values that each can have."""
        lower = {"c": distributions.UNIT} if self.curve == "3pl" else {}
        return {"a": distributions.POSITIVE, "b": distributions.REAL, **lower}

    def to_dict(self) -> dict[str, Any]:
        """The settings in the form of a TOML spec."""
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        values["priors"] = {name: prior.to_dict() for name, prior in self.priors.items()}
        return {"model": self.name, **{k: v for k, v in values.items() if v is not None}}

    def resolve_flags(self, data: Responses, flags: Flags | None) -> Flags | None:
        """The flags whose responses this model leaves out."""
        if flags is not None:
            raise InputError(
                f"The {self.name} model takes no flags. EffortModerated leaves flagged answers out."
            )
        return None

    def build(
        self, data: Responses, *, marginal: bool = True, flags: Flags | None = None
    ) -> "pm.Model":
        """The PyMC model, which `bayes_rg.fit` also accepts once edited.

        With `marginal`, ability is integrated out and the parameters are whitened, for speed.
        Without, it is ordinary PyMC with variables a, b, c and theta.
        """
        return self.graph(prepare(self, data, flags, has_prior=True), marginal)

    def graph(self, setup: Setup, marginal: bool) -> "pm.Model":
        """`build`, on data that are already prepared."""
        from bayes_rg.models import pymc_irt

        if setup.structure.anchors is not None:
            return pymc_irt.anchored(setup)
        return pymc_irt.marginal(setup) if marginal else pymc_irt.explicit(setup)
