"""The defaults, which need no tuning: AutoDetector and scan."""
