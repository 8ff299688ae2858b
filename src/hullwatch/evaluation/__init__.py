"""Comparing detectors on labelled data."""
