"""Detectors that score a row by how improbable it is."""
