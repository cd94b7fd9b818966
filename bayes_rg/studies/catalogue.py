"""Finding a study: by name, or from a TOML file."""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from bayes_rg.data.formats import read_text
from bayes_rg.data.items import read_items
from bayes_rg.errors import InputError, choose, listing
from bayes_rg.files import FilePath
from bayes_rg.replication.design import Study

NAMES = (
    "rios",
    "rios-scoring",
    "rios-mixture",
    "doebler",
    "doebler-lltm",
    "doebler-corrected",
    "cat-guessing",
)
ENTRIES = ("study", "function", "replications", "seed", "keys", "factors", "settings")


def _module(name: str) -> ModuleType:
    return import_module(f"bayes_rg.studies.{name.replace('-', '_')}")


def built_in(study: Study) -> ModuleType | None:
    """The module of a built-in study, whose `tables` function, if any, adds to its results."""
    if study.name in NAMES and _module(study.name).STUDY.function is study.function:
        return _module(study.name)
    return None


def load_study(source: FilePath, **changes: Any) -> Study:
    """A built-in study by name, or one from a TOML file, with any factors or settings changed.

    Examples
    --------
    >>> len(load_study("rios", impact=[0]).conditions)
    24
    """
    if Path(source).suffix.lower() == ".toml" or Path(source).is_file():
        return adjusted(_from_toml(Path(source).expanduser()), changes)
    return adjusted(_module(choose("study", source, NAMES)).STUDY, changes)


def adjusted(study: Study, changes: dict[str, Any]) -> Study:
    """The study with these changes. A built-in one takes only its own factors and settings."""
    if built_in(study) is None:
        return study.changed(**changes)
    known = [*study.factors, *study.settings]
    changes = {choose(f"option of {study.name}:", k, known): v for k, v in changes.items()}
    if changes.get("items") is not None:
        changes["items"] = read_items(changes["items"]).to_frame()
    study = study.changed(**changes)
    for name, levels in study.factors.items():
        usual = _module(study.name).STUDY.factors[name]
        if isinstance(usual[0], str):
            study = study.changed(**{name: [choose(name, level, usual) for level in levels]})
        elif any(isinstance(level, str | bool) for level in levels):
            raise InputError(f"The levels of {name} must be numbers, not {listing(levels)}.")
    return study


def _from_toml(path: Path) -> Study:
    text = read_text(path)
    try:
        given = {choose("entry", k, ENTRIES): v for k, v in tomllib.loads(text).items()}
        if ("study" in given) == ("function" in given):
            raise InputError(f"Give either a function or a study, one of {listing(NAMES)}.")
        factors, settings = given.pop("factors", {}), given.pop("settings", {})
        if not (isinstance(factors, dict) and isinstance(settings, dict)):
            raise InputError("factors and settings must be tables: [factors] and [settings].")
        given["keys"] = tuple(given.get("keys", ()))
        if "function" in given:
            function = _function(path.parent, str(given.pop("function")))
            return Study(function, factors, settings=settings, name=path.stem, **given)
        study = _module(choose("study", given.pop("study"), NAMES)).STUDY
        files = {k: path.parent / str(v) for k, v in settings.items() if k.lower() == "items"}
        return adjusted(replace(study, **given | {"keys": study.keys}), factors | settings | files)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"In {path}: {error}") from None


def _function(folder: Path, reference: str) -> Callable[..., Any]:
    """Load 'file.py:name'. Its module stays out of sys.modules, so workers are sent its code."""
    file, _, name = reference.rpartition(":")
    spec = util.spec_from_file_location(f"_study_{Path(file).stem}", folder / file)
    if spec is None or spec.loader is None:
        raise InputError(f"function must look like 'my_study.py:replicate', not {reference!r}.")
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, choose(f"function in {file}:", name, dir(module)))
