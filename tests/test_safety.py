import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import bayes_rg as brg
from bayes_rg import limits
from bayes_rg.cli import main
from bayes_rg.files import staged

NAMES = ["=1+1", "@x", "'=quoted", "-3", "007", "{=SUM(A1)}", "$\\bad{$"]


def test_labels_stay_text_in_spreadsheets_and_read_back_whole(frame, tmp_path):
    names = dict(zip(frame["item"].unique(), NAMES, strict=False))
    data = brg.read(frame.assign(item=frame["item"].replace(names)), chance=0.25)
    result = brg.analyze(data, quick=True)
    result.save(tmp_path, excel=True)
    written = pd.read_csv(tmp_path / "items.csv", dtype=str)["item"]
    assert list(written[:2]) == ["'=1+1", "'@x"]
    assert list(brg.cat.Pool(tmp_path / "items.csv").items.index) == list(data.item_ids)
    sheet = pd.read_excel(tmp_path / "results.xlsx", "items", engine="calamine", dtype=object)
    assert list(sheet["item"]) == list(data.item_ids)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_is_one_message_and_spares_earlier_results(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv")
    arguments = [
        "fit",
        str(tmp_path / "data.csv"),
        "--method",
        "map",
        "--out",
        str(tmp_path / "out"),
    ]
    assert main(arguments) == 0
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    script = (
        "import resource, sys; from bayes_rg.cli import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000));"
        "sys.exit(main(sys.argv[1:]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "too large" in done.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_ctrl_c_while_moving_files_never_mixes_two_runs(tmp_path, monkeypatch):
    move, calls = Path.replace, []

    def interrupted(self, target):
        calls.append(target)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return move(self, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with staged(tmp_path) as scratch:
        for name in "abc":
            (scratch / name).write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"] * 3


@pytest.mark.mcmc
def test_ctrl_c_while_sampling_gives_no_fit(sim, monkeypatch):
    import signal
    import threading

    import nutpie

    start = nutpie.sample

    def sample(*arguments, **options):
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        return start(*arguments, **options)

    monkeypatch.setattr(nutpie, "sample", sample)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            brg.fit(brg.IRT(), sim.data, draws=20_000)
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_job_beyond_the_limits_is_refused_before_any_fit(sim, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "MCMC", (1000, 99, limits.FAST_PATH))
    with pytest.raises(brg.InputError, match=r"limit is 1,000 rows.*7,200.*--quick"):
        brg.analyze(sim.data)
    assert brg.fit(brg.IRT(), sim.data, "map").converged
