import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayes_rg as brg
from bayes_rg.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*.md"))]
SAMPLED = ("checks.md", "mixture.md")


def examples(page):
    return re.findall(r"```(python|sh)\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    sim = brg.simulate(400, 12, seed=1)
    n = np.arange(400)
    people = pd.DataFrame({"sex": n % 2, "school": n // 20, "weight": 1 + n % 3}, sim.persons.index)
    frame = sim.data.to_frame().iloc[:, :5]
    frame.join(people.assign(prior=sim.persons.theta), "id").to_csv("responses.csv", index=False)
    scores, times = (
        frame.pivot(index="id", columns="item", values=name) for name in ("resp", "rt")
    )
    scores.add_prefix("y_").join(times.add_prefix("rt_")).to_csv("wide.csv")
    (scores + 1).join((1000 * times).add_suffix("_ms")).to_csv("raw.csv")
    sim.items.assign(key=2, n_options=4)[["key", "n_options"]].to_csv("key.csv")
    sim.items.to_csv("items.csv")
    brg.cat.make_pool(200, seed=1).items.assign(b_se=0.3).to_csv("pool.csv")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.mcmc] * (page.name in SAMPLED))
        for page in PAGES
        if examples(page)
    ],
)
def test_the_examples_run(files, page):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                assert main(shlex.split(line)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_api_page_lists_every_public_name():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text(encoding="utf-8")))
    assert not {*brg.__all__, *brg.cat.__all__, *brg.plots.__all__} - listed
