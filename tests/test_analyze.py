import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayes_rg as brg


def analyze(data, **options):
    return brg.analyze(data, quick=True, **options)


def test_scores_are_compared_on_one_scale_and_move_towards_the_truth():
    sim = brg.simulate(5000, 20, guessing=brg.Guessing(0.1, pattern="progressive"), seed=1)
    result = analyze(sim.data)
    people, items = result.persons, result.fits["effort-moderated"].items
    assert_allclose(people.theta_all, brg.score(sim.data, items).theta)
    assert (people["shift"][people.n_rapid == 0] == 0).all()
    error = people[["theta", "theta_all"]].sub(sim.persons.theta, axis=0)[people.n_rapid > 3]
    assert abs(error.theta.mean()) < -error.theta_all.mean() / 2
    assert result.items.b_shift.iloc[-1] < -0.1
    assert f"{result.flags.rapid.sum():,} of 100,000" in result.findings[0]
    assert result.sensitivity.share_flagged[["nt10", "nt20 (used)", "nt30"]].is_monotonic_increasing


def test_the_page_is_whole_escaped_and_keeps_everyone(frame, tmp_path):
    frame.loc[frame.id == "p001", "rt"] = 0.5
    frame.loc[frame.id == "p002", "resp"] = np.nan
    frame["item"] = frame["item"].replace("i01", "<script>x")
    analyze(brg.read(frame, chance=0.25)).save(tmp_path)
    people = pd.read_csv(tmp_path / "persons.csv")
    assert list(people.id) == list(frame.id.unique())
    assert list(people.status[:2]) == ["all rapid", "no responses"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.findall("<h2>(.*?)</h2>", page) == [
        "Findings",
        "Times, accuracy and threshold by item",
        "Effort by person and position",
        "Shifts in items",
        "Shifts in scores",
        "Threshold sensitivity",
        "Predictive checks",
        "Convergence",
        "Settings",
    ]
    assert page.count("<svg") == 12
    assert "<script" not in page
    assert set(re.findall('(?:src|href)="(.{5})', page)) == {"data:"}


def test_without_times_the_findings_say_so(frame):
    result = analyze(brg.read(frame.drop(columns="rt")))
    assert list(result.fits) == ["irt"]
    assert "not assessed" in result.findings[0]
    assert "not assessed" in result.to_html()


def test_with_nothing_flagged_nothing_moves(sim):
    result = analyze(sim.data, flags=brg.flag(sim.data, seconds=0))
    assert (result.items.b_shift == 0).all()
    assert "No response was flagged" in result.to_html()


def test_a_failed_fit_heads_the_findings(frame):
    data = brg.read(pd.concat([frame, frame[frame["item"] == "i01"].assign(item="x")]), chance=0.25)
    with pytest.warns((brg.ConvergenceWarning, brg.DataWarning)):
        result = brg.analyze(data, brg.IRT("2pl"), method="ml", quick=True)
    assert "DID NOT CONVERGE" in result.findings[0]
    assert not result.persons.converged.any()
    assert result.to_html().count("a fit that did not converge") == 4
