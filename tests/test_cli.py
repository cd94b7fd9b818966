import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayes_rg as brg
from bayes_rg.cli import main


@pytest.fixture
def run(frame, sim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.assign(mine=sim.rapid).rename(columns={"id": "who"}).to_csv("data.csv", index=False)
    sim.items.to_csv("bank.csv")

    def command(name, options=""):
        return main([name, "data.csv", "--id", "who", "--out", "out", *options.split()])

    return command


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_analyze_writes_what_python_returns(run, sim, tmp_path, capsys):
    assert run("analyze", "--chance 0.25 --quick --threshold nt10") == 0
    tables = {"items.csv", "persons.csv", "responses.csv"}
    assert set(contents(tmp_path / "out")) == {
        *tables,
        "subgroups.csv",
        "irt.nc",
        "effort-moderated.nc",
        "report.html",
    }
    expected = brg.analyze(sim.data, threshold="nt10", quick=True)
    assert_allclose(pd.read_csv("out/persons.csv").theta, expected.persons.theta)
    assert expected.findings[0] in capsys.readouterr().out


def test_flag(run, sim):
    assert run("flag", "--seconds 3") == 0
    assert list(pd.read_csv("out/responses.csv").rapid) == list(sim.data.rt < 3)
    assert run("flag", "--rapid mine") == 0
    assert list(pd.read_csv("out/responses.csv").rapid) == list(sim.rapid)


def test_fit_from_a_spec_then_score_from_its_output(run, tmp_path):
    (tmp_path / "spec.toml").write_text('model = "effort-moderated"\ncurve = "2pl"\nseconds = 4')
    assert run("fit", "--chance 0.25 --spec spec.toml --method ml") == 0
    fit = brg.load("out/effort-moderated.nc")
    assert (fit.name, fit.settings["flags"]["seconds"]) == ("effort-moderated (2pl, ML)", 4)
    for items in ("out/items.csv", "out/effort-moderated.nc"):
        assert run("score", f"--items {items} --seconds 4") == 0
        assert_allclose(pd.read_csv("out/persons.csv").theta, fit.persons.theta, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("analyze", "", "needs the chance rate"),
        ("flag", "--rt secs", "no column 'secs'"),
        ("flag", "--threshold nt0", "Unknown threshold"),
        ("fit", "--model irt --threshold nt10", "takes no flags"),
        ("score", "--items absent.csv", "No such file"),
        ("score", "--items bank.csv --estimator mle", "Did you mean 'ml'"),
        ("flag", "--seconds out/items.csv", "would overwrite the input"),
    ],
)
def test_an_error_is_one_line_and_spares_earlier_output(
    run, tmp_path, capsys, name, options, message
):
    run("flag")
    before = contents(tmp_path / "out")
    assert run(name, options) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert contents(tmp_path / "out") == before


def test_a_failure_while_writing_spares_earlier_output(run, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    run("flag")
    before = contents(tmp_path / "out")
    monkeypatch.setattr(brg.Fit, "save", full_disk)
    assert run("fit", "--method map") == 1
    assert contents(tmp_path / "out") == before


def test_scoring_never_loads_pymc(run):
    script = (
        "import sys; from bayes_rg.cli import main;"
        "code = main('score data.csv --id who --items bank.csv --out out'.split());"
        "print(code, {'pymc', 'pytensor', 'arviz', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("0 set()\n")


def test_progress_shows_on_a_terminal(run, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    run("fit", "--method map")
    assert "irt (3pl): optimising" in capsys.readouterr().err
