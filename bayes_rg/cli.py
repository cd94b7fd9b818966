"""The bayes-rg command: argument parsing. `commands` does the work."""

import os
import sys
import warnings
from argparse import ArgumentParser, ArgumentTypeError, _ActionsContainer
from collections.abc import Sequence

from bayes_rg.errors import InputError
from bayes_rg.version import __version__


def _number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _data_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", help="a long or wide table: text, Excel, Parquet, SPSS, Stata or SAS"
    )
    add = parser.add_argument_group(
        "columns", "In a wide table, * stands for the item: --resp 'y_*'."
    ).add_argument
    for name, meaning in {
        "id": "the person (default: id)",
        "item": "the item (default: item)",
        "resp": "the score or option (default: resp)",
        "rt": "the time (default: rt, if present)",
        "position": "the item's place in the person's test",
        "family": "the item's family; or a file with item and family",
        "testlet": "the item's testlet; or a file with item and testlet",
        "group": "the person's group",
        "weight": "the person's sampling weight",
    }.items():
        add(f"--{name}", metavar="COLUMN", help=meaning)
    add(
        "--keep", nargs="*", metavar="COLUMN", help="person columns to carry through (default: all)"
    )
    add("--no-id", action="store_true", help="a wide table has no id column: number its rows")
    add("--times", metavar="FILE", help="a second wide table, which holds the times")
    add("--only", nargs="+", metavar="ITEM", help="the items to read from a wide table")
    add("--encoding", help="of a text file (default: UTF-8)")
    add("--sheet", help="of a workbook that has several tables")
    add = parser.add_argument_group("answers and times").add_argument
    for name, meaning in {
        "chance": "the rate of right guesses",
        "n_options": "the options to guess among, or 0",
        "time_limit": "the seconds allowed per item",
    }.items():
        text = f"{meaning}; a number, a column, or a file with item and {name}"
        add(f"--{name.replace('_', '-')}", type=_number_or_name, help=text)
    add("--key", metavar="FILE", help="item, key and optionally n_options, for raw options")
    add(
        "--full-credit",
        type=_number_or_name,
        help="for partial credit: max, or the lowest right score",
    )
    for name, meaning in {
        "omitted": "an omitted item",
        "not-reached": "an item not reached",
        "not-given": "an item not given",
        "wrong": "a wrong answer, though they look like missing codes",
        "rt-missing": "no time",
    }.items():
        add(f"--{name}", nargs="+", action="extend", metavar="CODE", help=f"codes for {meaning}")
    add(
        "--as-wrong",
        nargs="+",
        metavar="STATUS",
        help="score omitted, not-reached or timed-out as 0",
    )
    add("--time-unit", help="s (default), ms, min, log-s or log-ms")


def _group_options(parser: ArgumentParser) -> _ActionsContainer:
    group = parser.add_argument_group("subgroups")
    add = group.add_argument
    add("--by", nargs="+", metavar="COLUMN", help="person columns to report by (default: --group)")
    add("--cluster", metavar="COLUMN", help="the sampling unit, such as the school")
    add("--rte", type=float, help="the effort below which a filter drops people (default: 0.9)")
    return group


def _flag_options(parser: ArgumentParser, *aliases: str) -> None:
    add = parser.add_argument_group("flags").add_argument
    add("--threshold", *aliases, metavar="METHOD", help="nt10, nt20, ..., cump, lognormal or fixed")
    add(
        "--seconds",
        type=_number_or_name,
        help="for fixed: a number, or a file with item and threshold",
    )
    add("--cap", type=float, help="the longest normative threshold (default: 10; inf for none)")
    add(
        "--fallback", metavar="METHOD", help="where cump or lognormal has no answer (default: nt20)"
    )
    add("--rapid", metavar="COLUMN", help="your own indicators, in place of a threshold")


def _fit_options(parser: ArgumentParser) -> _ActionsContainer:
    group = parser.add_argument_group("model and fit")
    add = group.add_argument
    add("--spec", metavar="TOML", help="the model and its priors; other options override it")
    add("--curve", help="rasch, 2pl, 3pl (default) or 3pl-chance")
    add("--D", type=float, help="the scaling constant (default: 1)")
    add("--method", help="mcmc (default), or the fast path: map or ml")
    for name, meaning in {
        "seed": "(default: 0)",
        "chains": "(default: 4)",
        "draws": "per chain (default: 1000, and more if needed)",
        "tune": "warm-up draws per chain (default: 400)",
        "cores": "(default: all)",
        "retries": "further runs if the first does not converge (default: 3)",
    }.items():
        add(f"--{name}", type=int, metavar="N", help=meaning)
    add(
        "--target-accept", type=float, metavar="P", help="higher takes smaller steps (default: 0.9)"
    )
    add("--unweighted", action="store_true", help="calibrate without the sampling weights")
    return group


def _share(text: str) -> tuple[str, float]:
    area, _, share = text.rpartition("=")
    try:
        return area, float(share if area else "")
    except ValueError:
        raise ArgumentTypeError(f"expected AREA=SHARE, such as algebra=0.4, not {text!r}") from None


def _cat_options(parser: ArgumentParser) -> None:
    parser.add_argument("items", help="an item table (item, a, b, c, b_se, ...) or a saved fit")
    add = parser.add_argument_group("test").add_argument
    add("--estimator", help="eap (default), map, ml, wml or huber")
    add("--selection", help="information (default), nearest or posterior")
    add(
        "--length",
        type=int,
        metavar="N",
        help="the most items (default: 30, if nothing else stops)",
    )
    add("--min-length", type=int, metavar="N", help="the fewest items (default: 1)")
    add("--se", type=float, help="stop at this standard error")
    add("--cut", type=float, help="stop once the interval leaves out this ability")
    add("--confidence", type=float, help="of that interval (default: 0.95)")
    add("--start", type=float, help="the ability for the first item (default: 0)")
    add(
        "--bounds",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="(default: -4 4; not for eap)",
    )
    add("--randomesque", type=int, metavar="K", help="choose among the K best items")
    add("--content", type=_share, nargs="+", metavar="AREA=SHARE", help="content targets")
    add("--whole-testlets", action="store_true", help="give each testlet's items together")
    add("--effort-moderated", action="store_true", help="leave rapid guesses out of the estimate")
    add = parser.add_argument_group("simulation").add_argument
    add("--tests", type=int, metavar="N", help="(default: 20000)")
    add("--theta", type=float, nargs="+", help="true abilities (default: a normal population)")
    add("--truth", metavar="FILE", help="the true items (default: drawn from the pool's errors)")
    add("--rapid", type=float, metavar="P", help="the probability that an answer is a rapid guess")
    add("--chance", type=float, help="the rate of right guesses")
    add("--distribution", help="of true difficulties: flexible (default), skew-normal or normal")
    add("--seed", type=int, metavar="N", help="(default: 0)")
    add("--cores", type=int, metavar="N", help="(default: all)")


def _study_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "study",
        metavar="NAME_OR_TOML",
        help="rios, rios-scoring, rios-mixture, doebler, doebler-lltm, doebler-corrected, "
        "cat-guessing, or a design file",
    )
    add("--replications", type=int, metavar="N", help="of each condition (default: the study's)")
    add("--items", metavar="FILE", help="an item table, for the rios studies")
    add("--seed", type=int, metavar="N", help="(default: 0)")
    add("--cores", type=int, metavar="N", help="(default: all)")
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler, or local")


def build_parser() -> ArgumentParser:
    """The parser of every command."""
    parser = ArgumentParser(
        prog="bayes-rg", description="Item response models for tests with rapid guessing."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument("--out", required=True, metavar="DIR", help="the folder to write to")
        if name != "study":
            sub.add_argument("--excel", action="store_true", help="also write results.xlsx")
        return sub

    analyze = command("analyze", "Flag with nt20 or as told, fit, score and write a report.")
    flag = command("flag", "Flag rapid guesses, with nt20 or as told.")
    fit = command("fit", "Fit one model.")
    score = command("score", "Score people on fixed item parameters, without any flagged answers.")
    for sub in (analyze, flag, fit, score):
        _data_options(sub)
        _flag_options(sub, *(["--method"] if sub is flag else []))
    for sub in (analyze, command("example", "Simulate a test and analyze it.")):
        _fit_options(sub).add_argument(
            "--quick", action="store_true", help="thresholds and the fast path only, in seconds"
        )
    _group_options(analyze).add_argument(
        "--achievement", metavar="COLUMN", help="a prior measure to check guessing against"
    )
    _group_options(score).add_argument(
        "--plausible-values", type=int, metavar="N", help="add this many to persons.csv"
    )
    score.add_argument("--seed", type=int, metavar="N", help="of plausible values (default: 0)")
    fit.add_argument(
        "--anchors", metavar="FILE", help="an item table or a saved fit, to hold fixed"
    )
    _fit_options(fit).add_argument(
        "--model",
        help="irt (default, without flag options), effort-moderated, mixture or random-difficulty",
    )
    score.add_argument(
        "--items", required=True, metavar="FILE", help="an item table or a saved fit"
    )
    score.add_argument("--estimator", default="eap", help="eap (default), map, ml, wml or huber")
    score.add_argument(
        "--bounds",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="(default: -4 4; not for eap)",
    )
    _cat_options(command("cat", "Simulate adaptive tests on a pool, with and without correction."))
    export = command("export", "Write an item table for R's mirt or catR.")
    export.add_argument("items", help="an item table or a saved fit")
    export.add_argument("--to", required=True, help="mirt or catr")
    _study_options(command("study", "Run a simulation study, or carry on with one."))
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, or 1 after a message on standard error."""
    parsed = vars(build_parser().parse_args(arguments))
    options = {name: value for name, value in parsed.items() if value is not None}
    try:
        from bayes_rg import commands

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("Warning", message)
            getattr(commands, options.pop("command"))(options)
    except InputError as error:
        _tell("Error", error)
        return 1
    except OSError as error:
        _tell("Error", f"{error.strerror}: {error.filename}" if error.filename else error)
        return 1
    except MemoryError:
        _tell("Error", "There is not enough memory for these data; earlier results are untouched.")
        return 1
    except Exception as error:
        if os.environ.get("BAYES_RG_TRACEBACK"):
            raise
        _tell("Error", f"{error!r}. This is a fault; BAYES_RG_TRACEBACK=1 shows where.")
        return 1
    except KeyboardInterrupt:
        _tell("Stopped", "earlier results are untouched.")
        return 130
    return 0


def _tell(kind: str, message: object) -> None:
    print(f"{kind}: {message}", file=sys.stderr)
