"""What each cell should hold, given the rest of its row.

A *view* predicts one column, alone or from a few others, and gives each cell a *surprise*: about
minus the log of how often a cell strays so far. Views are small enough to be read out as a
sentence, so they give every detector its reasons, and they are a member of AutoDetector.
"""

from hullwatch.core.expectations.model import Expectations, rows_needed

__all__ = ["Expectations", "rows_needed"]
