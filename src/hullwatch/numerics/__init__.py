"""Array routines that know nothing of tables or detectors."""
