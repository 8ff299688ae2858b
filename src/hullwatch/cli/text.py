"""Keeping users' text as text."""


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would otherwise obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
