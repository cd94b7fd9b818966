import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import reference
import xarray as xr
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import bayes_rg as brg
from bayes_rg.cli import main

SOURCE = """
import time

def draw(rng, n, sd, pause=0):
    time.sleep(pause)
    x = rng.normal(1, sd, n)
    return [{"kind": "mean", "value": x.mean()}, {"kind": "first", "value": x[0]}]
"""
DESIGN = """
function = "mine.py:draw"
replications = 12
[factors]
n = [4, 25]
sd = [1, 2.5]
"""


@pytest.fixture
def design(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    (tmp_path / "mine.toml").write_text(DESIGN)
    return tmp_path / "mine.toml"


def test_means_and_monte_carlo_errors_match_theory(design):
    found = brg.run_study(design, 400, cores=1).to_xarray().sel(kind="mean")
    assert (abs(found.value - 1) < 4 * found.value_mc_error).all()
    assert_allclose(found.value_mc_error / (found.sd / found.n**0.5), 1 / 20, rtol=0.12)


def test_results_depend_on_neither_workers_nor_the_other_conditions(design):
    alone = brg.run_study(design, cores=1).replications
    assert alone.value.is_unique
    assert_frame_equal(brg.run_study(design, cores=2).replications, alone)
    assert_frame_equal(brg.run_study(design, cores=2, cluster="local").replications, alone)
    part = brg.run_study(design, cores=1, n=25).replications
    assert list(part.value) == list(alone.value[alone.n == 25])


def test_a_killed_run_resumes_with_nothing_lost(design, tmp_path):
    design.write_text(DESIGN + "[settings]\npause = 0.03")
    out, command = tmp_path / "out", [sys.executable, "-m", "bayes_rg", "study", str(design)]
    journal = out / "journal.jsonl"
    with subprocess.Popen([*command, "--out", str(out), "--cores", "1"]) as process:
        while process.poll() is None and (not journal.exists() or journal.stat().st_size < 1500):
            time.sleep(0.01)
        process.kill()
    kept = journal.read_text()
    assert 5 < kept.count("\n") < 49
    journal.write_text(kept + '{"condition": 3, "repl')
    resumed = brg.run_study(design, out=out, cores=1)
    assert journal.read_text().startswith(kept)
    assert journal.read_text().count("\n") == 49
    assert_frame_equal(resumed.replications, brg.run_study(design, cores=2).replications)
    assert xr.load_dataset(out / "conditions.nc").value.shape == (2, 2, 2)


def test_another_design_is_refused_and_more_replications_are_not(design, tmp_path, capsys):
    arguments = ["study", str(design), "--out", str(tmp_path / "out"), "--cores", "1"]
    assert main([*arguments, "--replications", "2"]) == main(arguments) == 0
    before = (tmp_path / "out" / "conditions.csv").read_text()
    assert main([*arguments, "--seed", "1"]) == 1
    (tmp_path / "mine.py").write_text(SOURCE.replace("normal(1,", "normal(0.5,"))
    assert main(arguments) == 1
    errors = capsys.readouterr().err
    assert "differs in 'seed'" in errors
    assert "differs in 'function'" in errors
    assert (tmp_path / "out" / "conditions.csv").read_text() == before


def test_a_journal_in_format_1_resumes(tmp_path):
    def constant(rng, k):
        return {"x": 0.0}

    study = brg.Study(constant, {"k": [1]}, replications=2)
    header, *rest = (reference.FIXTURES / "journal_1.jsonl").read_text().splitlines()
    stored = json.loads(header)
    stored["design"]["function"] = study.identity()["function"]
    (tmp_path / "journal.jsonl").write_text("\n".join([json.dumps(stored), *rest, ""]))
    assert list(brg.run_study(study, out=tmp_path, cores=1).replications.x) == [7.5, 0.0]


def test_failures_are_counted_and_kept_out_of_the_means():
    def fragile(rng, limit):
        x = rng.random()
        if x < limit:
            raise ZeroDivisionError("too small")
        return {"x": x, "converged": x < 0.8}

    study = brg.Study(fragile, {"limit": [0.2, 1.0]}, replications=300)
    result = brg.run_study(study, cores=1)
    some, none = (row for _, row in result.conditions.iterrows())
    assert some.x == pytest.approx(0.5, abs=0.04)
    assert some.n_converged + some.n_failed == none.n_failed == 300
    assert some.n_failed == pytest.approx(120, abs=30)
    assert np.isnan(none.x)
    assert "did not converge" in repr(result)
    assert "too small" in result.to_html()
    with pytest.raises(brg.InputError, match=r"Every replication.*too small"):
        brg.run_study(replace(study, factors={"limit": [1]}), cores=1)


def test_a_table_is_a_result_too():
    def table(rng, k):
        return pd.DataFrame({"x": [k, 2 * k]}, pd.Index([10, 20], name="length"))

    result = brg.run_study(brg.Study(table, {"k": [3]}, keys=("length",)), 2, cores=1)
    assert result.conditions.set_index("length").x.to_dict() == {10: 3, 20: 6}
    with pytest.raises(brg.InputError, match="keys="):
        brg.run_study(brg.Study(table, {"k": [3]}), 2, cores=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('study = "riso"', "Did you mean 'rios'"),
        ('study = "rios"\nreplicatons = 3', "Did you mean 'replications'"),
        ('study = "rios"\nfactors.impcat = [0]', "Did you mean 'impact'"),
        ('study = "rios"\nfactors.misclassification = ["both"]', "Unknown misclassification"),
        ('study = "rios"\nfactors.rate = ["10%"]', "must be numbers"),
        ('study = "rios"\nfactors.rate = [0.1, 0.1]', "occurs twice"),
        ('function = "mine.py:drew"\nfactors.n = [1]', "Did you mean 'draw'"),
        ('function = "mine.py:draw"\nfactors.n = [1]', "'sd'"),
    ],
)
def test_mistakes_in_a_design_are_errors(design, text, message):
    design.write_text(text)
    with pytest.raises(brg.InputError, match=message):
        brg.load_study(design)
