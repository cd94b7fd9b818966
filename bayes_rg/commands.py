"""What each bayes-rg command does with the options that were given."""

from collections.abc import Iterable, Mapping
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

import bayes_rg as brg
from bayes_rg.data.reader import read
from bayes_rg.data.responses import Responses
from bayes_rg.diagnostics.rescoring import warned_already
from bayes_rg.errors import InputError, count
from bayes_rg.files import require_writable
from bayes_rg.guessing.flags import Flags
from bayes_rg.models.base import Model
from bayes_rg.models.spec import make_model
from bayes_rg.progress import progress_bar
from bayes_rg.report.output import write_folder
from bayes_rg.results.fit import Fit

type Options = Mapping[str, Any]

READ = [name for name in signature(read).parameters if name not in ("source", "items")]
GROUPS = ("by", "cluster", "rte")
THRESHOLD = ("threshold", "seconds", "cap", "fallback")
FIT = ("method", "seed", "chains", "draws", "tune", "cores", "retries", "target_accept")
INPUT_FILES = (
    "file",
    "items",
    "seconds",
    "chance",
    "time_limit",
    "truth",
    "times",
    "key",
    "anchors",
    "n_options",
    "family",
    "testlet",
)
CAT_TABLES = ("summary.csv", "by_ability.csv", "persons.csv", "exposure.csv", "corrected_items.csv")
TABLES = ("items.csv", "persons.csv", "responses.csv")


def analyze(options: Options) -> None:
    """bayes-rg analyze."""
    _analyze(_read(options, [*TABLES, "subgroups.csv"]), options)


def example(options: Options) -> None:
    """bayes-rg example."""
    data = brg.example().data
    print("A simulated test, in which 30% of people tire and guess towards the end.")
    _analyze(data, options)


def flag(options: Options) -> None:
    """bayes-rg flag."""
    data = _read(options, TABLES)
    flags = _flags(data, options) or brg.flag(data)
    print(flags)
    more = {"persons.csv": data.with_person_columns(flags.persons)}
    if flags.method != "indicators":
        more["thresholds.csv"] = flags.thresholds
    _write(options, _tables(flags) | more)


def fit(options: Options) -> None:
    """bayes-rg fit."""
    data = _read(options, TABLES)
    model, flags = _model(options), _flags(data, options)
    anchors = _items(options["anchors"]) if "anchors" in options else None
    result = brg.fit(model, data, flags=flags, anchors=anchors, **_fit_options(options))
    print(result)
    extra = {} if result.population is None else {"population.csv": result.population}
    _write(options, {**_tables(result), **extra, f"{model.name}.nc": result})


def score(options: Options) -> None:
    """bayes-rg score."""
    data = _read(options, ["persons.csv"])
    items, flags = _items(options["items"]), _flags(data, options)
    with progress_bar("scoring"):
        persons = brg.score(data, items, flags=flags, **_pick(options, ["estimator", "bounds"]))
    if "propensity" not in persons:
        print(flags or "No answers were flagged; --threshold leaves rapid guesses out.")
    statuses = ", ".join(
        f"{n:,} {status}" for status, n in persons["status"].value_counts().items()
    )
    print(f"Scored {count(len(persons), 'person')} by {options['estimator'].upper()}: {statuses}.")
    tables = {"persons.csv": persons if flags is None else persons.join(flags.persons)}
    with warned_already():
        if _pick(options, [*GROUPS, "group"]):
            tables["subgroups.csv"] = brg.subgroups(
                data, items, flags=flags, **_pick(options, GROUPS)
            )
        if "plausible_values" in options:
            n, chosen = options["plausible_values"], _pick(options, ["by", "seed"])
            values = brg.plausible_values(data, items, n, flags=flags, **chosen).filter(like="pv")
            tables["persons.csv"] = tables["persons.csv"].join(values, lsuffix="_input")
    _write(options, tables)


def export(options: Options) -> None:
    """bayes-rg export."""
    name, items = f"{options['to'].lower()}_items.csv", _items(options["items"])
    _check_output(options, [name])
    _write(
        options,
        {name: brg.export_items(items.items if isinstance(items, Fit) else items, options["to"])},
    )


def cat(options: Options) -> None:
    """bayes-rg cat."""
    _check_output(options, CAT_TABLES)
    given = {
        name: value for name, value in options.items() if name not in ("items", "out", "excel")
    }
    if "content" in given:
        given["content"] = dict(given["content"])
    if "truth" in given:
        given["truth"] = _items(given["truth"])
    result = brg.check_cat(_items(options["items"]), **given)
    print(f"{result.pool}\n")
    _report(result, options)


def study(options: Options) -> None:
    """bayes-rg study."""
    result = brg.run_study(**options)
    print(f"{result}\n")
    print(f"Wrote conditions.csv, report.html and the other results in {options['out']}")


def _items(source: str) -> Fit | str:
    return brg.load(source) if source.lower().endswith(".nc") else source


def _pick(options: Options, names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _check_output(options: Options, outputs: Iterable[str]) -> None:
    """Fail now if the results could not be written later."""
    out = Path(options["out"]).expanduser()
    inputs = {Path(v).resolve() for v in _pick(options, INPUT_FILES).values() if isinstance(v, str)}
    for name in outputs:
        if (out / name).resolve() in inputs:
            raise InputError(f"The results would overwrite the input {out / name}. Change --out.")
    require_writable(out)


def _reading(options: Options, names: Iterable[str]) -> dict[str, Any]:
    return _pick(options, names) | ({"id": None} if options["no_id"] else {})


def _fit_options(options: Options) -> dict[str, Any]:
    return _pick(options, FIT) | {"weighted": not options["unweighted"]}


def _read(options: Options, outputs: Iterable[str]) -> Responses:
    _check_output(options, outputs)
    with progress_bar("reading"):
        data = read(options["file"], items=options.get("only"), **_reading(options, READ))
    if "rt" in options:
        data.need_times(f"--rt {options['rt']}")
    print(data, flush=True)
    return data


def _flags(data: Responses, options: Options) -> Flags | None:
    """The flags that the options ask for, if any. A spec's threshold fills in what they omit."""
    given = _pick(options, THRESHOLD)
    if "rapid" in options:
        if given:
            raise InputError(f"Give --rapid or --{next(iter(given))}, not both.")
        layout = _reading(options, ["id", "item", "encoding", "sheet"])
        marks = read(options["file"], resp=options["rapid"], rt=None, keep=[], **layout)
        return Flags.from_indicators(data, marks.to_frame(), "resp")
    if not given:
        return None
    if "spec" in options and not given.keys() & {"threshold", "seconds"}:
        given = _pick(brg.read_spec(options["spec"]).to_dict(), THRESHOLD) | given
    return brg.flag(data, given.pop("threshold", None), **given)


def _model(options: Options) -> Model:
    settings = brg.read_spec(options["spec"]).to_dict() if "spec" in options else {}
    settings |= _pick(options, ["model", "curve", "D"])
    flagged = _pick(options, [*THRESHOLD, "rapid"])
    return make_model(settings.pop("model", "effort-moderated" if flagged else "irt"), settings)


def _analyze(data: Responses, options: Options) -> None:
    chosen = _fit_options(options) | _pick(options, [*GROUPS, "achievement", "quick"])
    result = brg.analyze(data, _model(options), flags=_flags(data, options), **chosen)
    print()
    _report(result, options)


def _report(result: Any, options: Options) -> None:
    print(f"{result}\n")
    with progress_bar("writing"):
        written = result.save(options["out"], excel=options["excel"])
    _announce(written)


def _tables(result: Flags | Fit) -> dict[str, pd.DataFrame]:
    return {name: getattr(result, Path(name).stem) for name in TABLES}


def _write(options: Options, contents: Mapping[str, pd.DataFrame | Fit]) -> None:
    with progress_bar("writing"):
        written = write_folder(options["out"], contents, options["excel"])
    _announce(written)


def _announce(written: list[Path]) -> None:
    print(f"Wrote {', '.join(path.name for path in written)} in {written[0].parent}")
