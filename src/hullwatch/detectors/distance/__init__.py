"""Detectors that score a row by how far it lies from the others."""
