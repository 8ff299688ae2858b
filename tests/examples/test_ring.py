import runpy
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/ring.py"


@pytest.mark.parametrize("seed", range(3))
def test_only_nape_rejects_the_hollow(seed):
    shares = runpy.run_path(str(EXAMPLE))["flagged_shares"](seed)
    assert shares["APE"]["hollow"] == 0
    assert shares["NAPE"]["hollow"] > 0.99
    for flagged in shares.values():
        assert flagged["ring"] < 0.025
        assert flagged["outside"] > 0.99
