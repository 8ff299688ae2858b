"""The errors that hullwatch raises on purpose. Each message is one line that names the cause."""


class InputError(ValueError):
    """A table, file or setting cannot be used as given."""


class ModelFileError(InputError):
    """A model file is damaged, is not ours, or comes from a newer release."""
