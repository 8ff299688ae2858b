"""The errors that hullwatch raises on purpose. Each message is one line that names the cause."""

import warnings


class InputError(ValueError):
    """A table, file or setting cannot be used as given."""


class ModelFileError(InputError):
    """A model file is damaged, is not ours, or comes from a newer release."""


def warn_stopped_short(message: str) -> None:
    """Say that a solver ended before its optimum, by the warning that scikit-learn users know."""
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(message, ConvergenceWarning, stacklevel=3)
