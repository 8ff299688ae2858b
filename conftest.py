"""Test workers run side by side, so none of them should spread BLAS over every core."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
