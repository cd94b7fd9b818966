import math

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

import bayes_rg as brg


def one_item(times, scores=None):
    scores = np.ones(len(times)) if scores is None else scores
    return brg.read(reference.long(np.c_[scores], np.c_[times]), chance=0.25)


@given(st.integers(1, 100), st.sampled_from([2, 10.0, math.inf]))
def test_normative_thresholds_and_effort_indices(sim, percent, cap):
    table = sim.data.to_frame()
    threshold = np.minimum(table.groupby("item").rt.transform("mean") * percent / 100, cap)
    flags, effort = brg.flag(sim.data, f"NT{percent}", cap=cap), table.rt >= threshold
    assert_array_equal(flags.responses.rapid, ~effort)
    assert_allclose(flags.persons.rte, effort.groupby(table.id).mean())
    assert_allclose(flags.items.rtf, effort.groupby(table["item"]).mean())


def test_nt10_is_capped_at_ten_seconds():
    assert brg.flag(one_item([100, 300]), "nt10").items.threshold.item() == 10


def test_fixed_thresholds_by_item_are_matched_by_name():
    data = brg.read(reference.long([[1, 1], [0, 1]], [[2, 2], [3, 4.9]]))
    flags = brg.flag(data, seconds=pd.DataFrame({"item": ["i1", "i0"], "threshold": [5, 3]}))
    assert_array_equal(flags.rapid, [True, True, False, True])


def test_cump_takes_the_last_time_at_or_below_chance():
    times = [1, 2, 3, 4, 5, 6, 7, 8, 9, 30, 40, 50, 60]
    scores = [0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 1]  # at chance after 1, 4 and 8 s
    flags = brg.flag(one_item(times, scores), "cump")
    assert_array_equal(flags.rapid, np.array(times) <= 8)
    assert flags.items.fallback.item() == ""


@pytest.mark.parametrize(
    ("scores", "reason"),
    [([1, 1, 1, 1], "always above"), ([0, 0, 0, 0], "not above"), ([0, 0, 1, 1], "too slow")],
)
def test_cump_falls_back_and_says_why(scores, reason):
    flags = brg.flag(one_item([10, 35, 37, 38], scores), "cump", fallback="nt10")
    item = flags.items.iloc[0]
    assert (item.threshold, item.method) == (3, "nt10")
    assert reason in item.fallback
    assert "'i0'" in flags.notes[0]


def test_lognormal_finds_the_true_dip_and_invents_none():
    rng = np.random.default_rng(1)
    slow = rng.normal(3.4, 0.5, 18_000)
    dip = optimize.minimize_scalar(
        lambda x: 0.1 * stats.norm.pdf(x, 0.7, 0.4) + 0.9 * stats.norm.pdf(x, 3.4, 0.5),
        bounds=(0.7, 3.4),
    ).x
    both = brg.flag(one_item(np.exp(np.r_[slow, rng.normal(0.7, 0.4, 2000)])), "lognormal")
    assert both.items.threshold.item() == pytest.approx(np.exp(dip), rel=0.05)
    assert "one mode" in brg.flag(one_item(np.exp(slow)), "lognormal").items.fallback.item()


@pytest.mark.parametrize("method", ["cump", "lognormal"])
def test_every_timss_item_gets_a_plausible_threshold(timss, method):
    items = brg.flag(timss, method).items
    assert items.threshold.between(0, 20.001).all()
    assert_array_equal(items.fallback != "", items.method == "nt20")
    assert (items.fallback != "").sum() >= 16


def test_known_shares_on_real_data(mars, timss):
    for flags, share in ((brg.flag(mars, seconds=3), 0.026), (brg.flag(timss, "nt10"), 0.009)):
        assert flags.share == pytest.approx(share, abs=0.001)
        assert flags.validity.verdict == "near chance"


def test_validity_tells_guesses_from_attempts(sim):
    validity = brg.Flags.from_indicators(sim.data, sim.rapid).validity
    peer = stats.binomtest(int(sim.data.resp[sim.rapid].sum()), int(sim.rapid.sum()), 0.25)
    assert_allclose(validity.interval, peer.proportion_ci())
    assert validity.verdict == "near chance"
    assert brg.flag(sim.data, seconds=25).validity.verdict == "above chance"
    assert brg.flag(sim.data, seconds=0).validity.verdict == "nothing flagged"


def test_indicators_need_no_times_and_match_by_name(sim, frame):
    data = brg.read(frame.drop(columns="rt"))
    shuffled = frame.assign(rapid=sim.rapid).sample(frac=1, random_state=1)
    assert_array_equal(brg.Flags.from_indicators(data, shuffled).rapid, sim.rapid)
    with pytest.raises(brg.InputError, match=r"no row .* for person"):
        brg.Flags.from_indicators(data, shuffled[1:])
    with pytest.raises(brg.InputError, match="needs response times"):
        brg.flag(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "cumq"}, "Did you mean 'cump'"),
        ({"method": "fixed"}, "needs seconds"),
        ({"method": "nt10", "seconds": 3}, "belongs to the 'fixed'"),
        ({"seconds": -1}, "0 s or more"),
        ({"cap": 0}, "positive"),
    ],
)
def test_bad_options(sim, options, message):
    with pytest.raises(brg.InputError, match=message):
        brg.flag(sim.data, **options)


def test_flags_of_other_data_are_refused(sim, frame):
    with pytest.raises(brg.InputError, match="other data"):
        brg.score(sim.data, sim.items, flags=brg.flag(brg.read(frame[::-1])))
