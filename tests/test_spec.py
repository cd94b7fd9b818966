from pathlib import Path

import pytest

import bayes_rg as brg
from bayes_rg.models.spec import MODELS

CARDS = Path(__file__).parents[1] / "models"


@pytest.mark.parametrize("name", MODELS)
def test_each_model_has_a_card_and_a_spec_of_its_defaults(name):
    assert brg.read_spec(CARDS / f"{name}.toml") == MODELS[name]()
    assert f"{name}.toml" in (CARDS / f"{name}.md").read_text(encoding="utf-8")


def test_a_prior_from_a_spec_reaches_the_fit(sim, tmp_path):
    spec = tmp_path / "spec.toml"
    spec.write_text('Model = "IRT"\n[priors]\nc = { dist = "beta", alpha = 1000, beta = 9000 }')
    model = brg.read_spec(spec)
    assert model == brg.IRT(priors={"c": brg.priors.Beta(1000, 9000)})
    assert brg.fit(model, sim.data, "map").items.c.between(0.095, 0.105).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('curve = "2pl"', "needs a 'model'"),
        ('model = "irt"\ncruve = "2pl"', "Did you mean 'curve'"),
        ('model = "irt"\ncurve = "4pl"', "Unknown curve '4pl'"),
        ('model = "irt"\npriors.z = {dist = "Normal", mu = 0, sigma = 1}', "Unknown prior.*'z'"),
        ('model = "irt"\npriors.b = {dist = "Normal", mu = 0, sd = 1}', "takes 'mu', 'sigma'"),
        ('model = "irt"\npriors.a = {dist = "Normal", mu = 0, sigma = 1}', "positive numbers"),
        ('model = "irt"\npriors.b = {dist = "Normal", mu = 0, sigma = 0}', "sigma must be"),
        ("model = irt", "line 1"),
    ],
)
def test_mistakes_in_a_spec_are_errors(tmp_path, text, message):
    (tmp_path / "spec.toml").write_text(text)
    with pytest.raises(brg.InputError, match=message):
        brg.read_spec(tmp_path / "spec.toml")


def test_a_misspelt_option_is_an_error(sim):
    with pytest.raises(brg.InputError, match="Did you mean 'draws'"):
        brg.fit(brg.IRT(), sim.data, drws=10)
