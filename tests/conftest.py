import numpy as np
import polars as pl
import pytest

from hullwatch.core.registry import DETECTORS


@pytest.fixture(
    params=[entry for entry in DETECTORS if entry.scores_new_rows], ids=lambda entry: entry.name
)
def detector(request):
    """Each registered detector's class."""
    return request.param.load()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def pumps():
    """Make `n` rows of a healthy simulated plant."""

    def make(n, seed=0):
        rng = np.random.default_rng(seed)
        site = rng.integers(6, size=n)
        mode = rng.integers(3, size=n)
        load = rng.uniform(20, 80, n)
        return pl.DataFrame(
            {
                "site": np.array(["Aberdeen", "Bergen", "Cork", "Dundee", "Esbjerg", "Floro"])[
                    site
                ],
                "country": np.array(
                    ["Scotland", "Norway", "Ireland", "Scotland", "Denmark", "Norway"]
                )[site],
                "mode": np.array(["eco", "normal", "boost"])[mode],
                "load": load.round(1),
                "current": (0.3 * load + rng.normal(0, 0.3, n)).round(2),
                "speed": (1000 + 500 * mode + rng.normal(0, 20, n)).round(),
                "vibration": rng.normal(3, 0.4, n).round(2),
                "voltage": np.full(n, 400.0),
            }
        )

    return make
