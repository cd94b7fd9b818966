"""The findings of an analysis in plain words, warnings first."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayes_rg.data.responses import Responses
from bayes_rg.diagnostics.effects import Effects
from bayes_rg.errors import count
from bayes_rg.guessing.flags import Flags

# With more of its guesses than this near the bound, the bound shapes the mixture's result.
CROWDED = 0.1
# A guess takes a second or two, so with a median time under this it hides among real answers.
FASTEST_MEDIAN = 6.0


class Finding(NamedTuple):
    """A sentence or two. A warning limits how far the other findings can be trusted."""

    text: str
    warning: bool = False


def describe_method(method: str) -> str:
    """How a classification was made, to follow "flagged by"."""
    if method.startswith("nt"):
        return f"{method.upper()}, a threshold at {method[2:]}% of each item's mean time"
    return {
        "cump": "CUMP, the time up to which an item's answers are no better than chance",
        "lognormal": "the dip between each item's fast and slow times",
        "fixed": "the time thresholds that you set",
        "indicators": "your own indicators",
    }[method]


def list_findings(effects: Effects) -> list[Finding]:
    """Everything that a reader should know before the tables."""
    found = [
        Finding(f"The {fit.name} fit {fit.convergence} Do not rely on its numbers.", True)
        for fit in effects.fits.values()
        if not fit.converged
    ]
    if effects.flags is None:
        text = (
            "Rapid guessing was not assessed, because the data have no response times. If they "
            "do, name the column (--rt); or give your own indicators (--rapid)."
        )
        found.append(Finding(text, True))
    else:
        found = [*_pace(effects.data), *_guessing(effects.flags), *found]
        if effects.flags.rapid.any():
            found += [
                *_scores(effects),
                *_filter(effects),
                *_items(effects),
                *_sensitivity(effects),
            ]
        if effects.achievement is not None:
            found.append(Finding(str(effects.achievement)))
        found += [*_mixture(effects), *map(Finding, effects.flags.notes)]
    notes = dict.fromkeys(note for fit in effects.fits.values() for note in fit.notes)
    found += [Finding(f"Check {note}", True) for note in notes]
    found += [*_groups(effects), *map(Finding, effects.data.notes)]
    if effects.converged:
        found.append(Finding("Every fit converged."))
    return sorted(found, key=lambda finding: not finding.warning)


def _pace(data: Responses) -> Iterator[Finding]:
    if data.rt is not None and data.timed.any():
        median = float(np.median(data.rt[data.timed]))
        if median < FASTEST_MEDIAN:
            yield Finding(
                f"This test is too fast for rapid guesses to be told apart by time: the median "
                f"answer takes {median:.2g} s, and a guess takes one or two. Do not rely on the "
                "flags. If the times are not in seconds, give their unit (--time-unit).",
                True,
            )


def _filter(effects: Effects) -> Iterator[Finding]:
    row = effects.subgroups.iloc[-1]
    if 0 < row["low_effort_share"] < 1:
        yield Finding(
            f"The population's mean is {row['mean_all']:+.3f} on all answers and "
            f"{row['mean']:+.3f} without the flagged ones. Dropping the "
            f"{row['low_effort_share']:.1%} of people whose "
            f"effort (RTE) is under {effects.settings['rte']:g} instead gives "
            f"{row['mean_filtered']:+.3f}, which describes only those who remain."
        )


def _groups(effects: Effects) -> Iterator[Finding]:
    groups = effects.subgroups.iloc[:-1].dropna(subset="mean")
    if len(groups) > 1:
        top, low = (groups.loc[name] for name in (groups["mean"].idxmax(), groups["mean"].idxmin()))
        gap = top["mean"] - low["mean"]
        text = f"Group '{top.name}' has the highest mean, {gap:.2f} above the lowest, '{low.name}'."
        if "mean_all" in groups:
            text += (
                f" On all answers that gap is {top['mean_all'] - low['mean_all']:.2f}; the groups "
                f"have {top['rapid_share']:.1%} and {low['rapid_share']:.1%} of answers flagged."
            )
        yield Finding(text)
    if effects.settings["weighted calibration"] is not None:
        where = "the subgroup results and the calibration by thresholds"
        if not effects.settings["weighted calibration"]:
            where = "the subgroup results only, and not the items (--quick weights those too)"
        yield Finding(f"The sampling weights enter {where}.")


def _guessing(flags: Flags) -> Iterator[Finding]:
    how, people = describe_method(flags.method), flags.persons
    if not flags.rapid.any():
        yield Finding(f"No response was flagged as a rapid guess by {how}.")
        return
    guessed, low = int((people["n_rapid"] > 0).sum()), int(flags.low_effort().sum())
    yield Finding(
        f"{flags.share:.1%} of answers ({flags.rapid.sum():,} of {flags.classified.sum():,}) were "
        f"flagged as rapid guesses by {how}."
    )
    yield Finding(
        f"{guessed:,} of {count(len(people), 'person')} ({guessed / len(people):.0%}) had at least "
        f"one answer flagged, and {low:,} ({low / len(people):.1%}) had more than a tenth flagged."
    )
    validity = flags.validity
    yield Finding(str(validity), validity.verdict in ("above chance", "below chance"))


def _scores(effects: Effects) -> Iterator[Finding]:
    people = effects.persons
    shift = people.loc[people["n_rapid"] > 0, "shift"].dropna()
    sd = effects.fits["effort-moderated"].scale[1]
    if len(shift):
        yield Finding(
            f"Leaving the flagged answers out moves those people's scores by {shift.mean():+.2f} "
            f"on average (from {shift.min():+.2f} to {shift.max():+.2f}) and the mean of "
            f"everyone by {people['shift'].mean():+.3f}, on a scale whose SD is "
            f"{sd:.3g}. This assumes that people who guess "
            "are otherwise as able as the rest; if they are less able, it flatters them."
        )
    if emptied := int((people["status"] == "all rapid").sum()):
        yield Finding(
            f"Every answer was flagged for {count(emptied, 'person')}, whose score is therefore "
            "only the population mean (status 'all rapid') and is left out of these averages."
        )


def _items(effects: Effects) -> Iterator[Finding]:
    items = effects.items.dropna(subset="b_shift")
    if len(items):
        name = items["b_shift"].abs().idxmax()
        yield Finding(
            f"Without the flagged answers, difficulty changes by {items['b_shift'].mean():+.2f} "
            f"and discrimination by {items['a_shift'].mean():+.2f} on average. Difficulty moves "
            f"most for item '{name}', from {items.at[name, 'b_all']:.2f} to "
            f"{items.at[name, 'b']:.2f}."
        )


def _mixture(effects: Effects) -> Iterator[Finding]:
    comparison = effects.comparison
    if comparison is None:
        return
    population = effects.fits["mixture"].population
    assert population is not None
    latent, chosen = comparison.summary.iloc[0], comparison.summary.iloc[1]
    if not latent["share_flagged"]:
        yield Finding("The mixture model, which needs no threshold, classes no answer as a guess.")
        return
    validity = comparison.validity
    yield Finding(
        f"The mixture model, which needs no threshold, classes {latent['share_flagged']:.1%} of "
        f"answers as rapid guesses, judged here without their own scores. {validity}",
        validity.verdict in ("above chance", "below chance"),
    )
    yield Finding(
        f"As the mixture sees it, the flags miss {chosen['under']:.0%} of the guesses, and take in "
        f"{100 * chosen['over']:.0f} real attempts for every 100 guesses (kappa "
        f"{chosen['kappa']:.2f})."
    )
    link = population.loc["corr_ability_propensity"]
    if link["lower"] < 0 < link["upper"]:
        meaning = "That agrees with the effort-moderated model, which takes them to be unrelated."
    else:
        less, high = ("less", "high") if link["estimate"] < 0 else ("more", "low")
        meaning = (
            f"People who guess are {less} able, so their effort-moderated scores tend to be too "
            f"{high}. For comparing groups, prefer the mixture's."
        )
    yield Finding(
        f"Ability and the propensity to guess correlate {link['estimate']:+.2f} (95% interval "
        f"{link['lower']:+.2f} to {link['upper']:+.2f}). {meaning}"
    )
    if comparison.near_bound > CROWDED:
        yield Finding(
            f"{comparison.near_bound:.0%} of the mixture's guesses are close to the longest time "
            "that it allows one, so guessing shades into solving and its share depends on that "
            "bound."
        )


def _sensitivity(effects: Effects) -> Iterator[Finding]:
    table = effects.sensitivity
    if table is not None and len(table) > 1:
        share, shift = table["share_flagged"], table["shift_everyone"]
        yield Finding(
            f"Across the usual thresholds, the share flagged runs from {share.min():.1%} to "
            f"{share.max():.1%}, and the change in everyone's mean score from {shift.min():+.3f} "
            f"to {shift.max():+.3f}."
        )
