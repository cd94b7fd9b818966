import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import reference
from scipy.special import expit

import bayes_rg as brg
from bayes_rg.data import examples


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A file's path, and its address on a loopback server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield tmp_path / "data.csv", f"http://127.0.0.1:{server.server_port}/data.csv"
    server.shutdown()
    server.server_close()


def test_download_is_checked_and_cached(served, tmp_path, monkeypatch):
    (file, url), cache = served, tmp_path / "cache"
    with pytest.raises(brg.InputError, match="404"):
        brg.fetch_mars(cache, url=url)
    file.write_bytes(b"some bytes")
    with pytest.raises(brg.InputError, match="SHA256"):
        brg.fetch_mars(cache, url=url)
    assert not list(cache.iterdir())
    monkeypatch.setattr(examples, "MARS_SHA256", hashlib.sha256(b"some bytes").hexdigest())
    brg.fetch_mars(cache, url=url)
    file.unlink()
    assert brg.fetch_mars(cache, url=url).read_bytes() == b"some bytes"


def test_the_real_file_passes_the_checksum(served, shared, tmp_path):
    file, url = served
    file.write_bytes(shared("mars/calibration.csv").read_bytes())
    data = brg.load_mars(brg.fetch_mars(tmp_path / "cache", url=url), clones=True)
    assert (data.n_persons, data.n_items, len(set(data.family))) == (1584, 384, 64)
    assert data.counts["timed out"] == 477


@pytest.mark.parametrize("pattern", ["random", "progressive", "difficulty"])
def test_simulation_follows_its_design(pattern):
    sim = brg.simulate(8000, 20, guessing=brg.Guessing(0.1, 0.3, pattern, -1.0), seed=2)
    data, rapid, people, items = sim.data, sim.rapid, sim.persons, sim.items
    assert rapid.mean() == pytest.approx(0.1, abs=0.01)
    assert people.guesser.mean() == pytest.approx(0.3, abs=0.02)
    assert people.groupby("guesser").theta.mean().diff().iloc[1] == pytest.approx(-1, abs=0.08)
    assert data.resp[rapid].mean() == pytest.approx(0.25, abs=0.015)
    a, b, c = (items[name].to_numpy()[data.item] for name in "abc")
    expected = c + (1 - c) * expit(a * (people.theta.to_numpy()[data.person] - b))
    assert (data.resp - expected)[~rapid].mean() == pytest.approx(0, abs=0.005)
    assert np.median(data.rt[rapid]) == pytest.approx(2, rel=0.03)
    guesses = reference.matrix(data, rapid)
    assert (np.diff(guesses, axis=1) >= 0).all() == (pattern == "progressive")


def test_a_seed_fixes_the_simulation():
    first, again, other = (brg.simulate(50, 5, seed=seed).data for seed in (1, 1, 2))
    assert first.same_answers(again)
    assert not first.same_answers(other)
