"""Models as TOML."""

import tomllib

from bayes_rg.data.formats import read_text
from bayes_rg.errors import InputError, choose, from_options, listing
from bayes_rg.files import FilePath
from bayes_rg.models.base import Model
from bayes_rg.models.effort_moderated import EffortModerated
from bayes_rg.models.irt import IRT
from bayes_rg.models.mixture import Mixture
from bayes_rg.models.random_difficulty import RandomDifficulty

MODELS: dict[str, type[Model]] = {
    model.name: model for model in (IRT, EffortModerated, Mixture, RandomDifficulty)
}
ALIASES = {"em-irt": EffortModerated.name}


def model_class(name: object) -> type[Model]:
    """The model with this name."""
    known = choose("model", name, [*MODELS, *ALIASES])
    return MODELS[ALIASES.get(known, known)]


def make_model(name: object, settings: dict[str, object]) -> Model:
    """Build a model from its name and settings, none of which may be misspelt."""
    model = model_class(name)
    return from_options(model, settings, f"setting of the {model.name} model:")


def read_spec(path: FilePath) -> Model:
    """Read a model from a TOML file, such as those in the repository's models/ folder."""
    text = read_text(path)
    try:
        settings = tomllib.loads(text)
        key = next((key for key in settings if key.lower() == "model"), None)
        if key is None:
            raise InputError(f"A spec needs a 'model', one of {listing(MODELS)}.")
        return make_model(settings.pop(key), settings)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"In {path}: {error}") from None
