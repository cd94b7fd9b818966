"""Example data: one simulated, one real and downloaded on demand."""

from pathlib import Path

from bayes_rg.data.reader import read
from bayes_rg.data.responses import Responses
from bayes_rg.data.simulation import Guessing, Simulation, simulate
from bayes_rg.errors import InputError
from bayes_rg.files import FilePath

MARS_URL = (
    "https://raw.githubusercontent.com/ndawlab/mars-irt/"
    "04eecdaf77d0ee657c65351eab5ed9e744b1ce14/03_Calibration/data/data.csv"
)
MARS_SHA256 = "be386b11082d3a8de7ff06343ca95a80e4093b96b607377946400614e3a001c9"


def example() -> Simulation:
    """1,000 simulated people on 20 items, of whom 30% tire and guess towards the end."""
    return simulate(1000, 20, guessing=Guessing(share=0.06, pattern="progressive"), seed=0)


def fetch_mars(folder: FilePath | None = None, *, url: str = MARS_URL) -> Path:
    """Download the MaRs-IB calibration study once, check its SHA-256, and return its path.

    The data are by Zorowitz and colleagues (2023), under the MIT licence. `folder` defaults to
    the user's cache; `url` may name a mirror.
    """
    import pooch

    folder = pooch.os_cache("bayes_rg") if folder is None else Path(folder)
    try:
        return Path(pooch.retrieve(url, f"sha256:{MARS_SHA256}", "mars.csv", folder))
    except (OSError, ValueError) as error:
        raise InputError(f"Could not fetch the MaRs data from {url}: {error}") from error


def load_mars(path: FilePath | None = None, *, clones: bool = False) -> Responses:
    """Read MaRs-IB from `path` or the download: 64 templates, or 384 `clones` in families."""
    return read(
        fetch_mars() if path is None else path,
        id="subject",
        item="item_id" if clones else "item",
        resp="accuracy",
        chance=0.25,
        position="trial",
        family="item" if clones else None,
        time_limit=30,
    )
