"""Find anomalies at a false-alarm rate you choose, and say why.

Names are imported on first use, so that `import hullwatch` costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hullwatch.core.registry import DETECTORS
from hullwatch.errors import InputError, ModelFileError

if TYPE_CHECKING:
    from hullwatch.auto.auto_detector import AutoDetector as AutoDetector
    from hullwatch.auto.findings import Findings as Findings
    from hullwatch.auto.tasks import scan as scan
    from hullwatch.auto.tasks import score as score
    from hullwatch.core.model_file import load as load
    from hullwatch.evaluation.compare import evaluate as evaluate
    from hullwatch.evaluation.results import Evaluation as Evaluation
    from hullwatch.evaluation.scoring import scorer as scorer

__version__ = "0.1.0"

_TOOLS = {
    "Detector": "core.detector",
    "Evaluation": "evaluation.results",
    "Findings": "auto.findings",
    "evaluate": "evaluation.compare",
    "load": "core.model_file",
    "make_detector": "auto.tasks",
    "read_table": "tables.reading",
    "scan": "auto.tasks",
    "score": "auto.tasks",
    "scorer": "evaluation.scoring",
}
_MODULES = {name: f"hullwatch.{module}" for name, module in _TOOLS.items()}
_MODULES |= {entry.name: entry.module for entry in DETECTORS}

__all__ = ["InputError", "ModelFileError"]
__all__ += list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'hullwatch' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
