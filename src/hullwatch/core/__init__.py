"""What every detector shares: the base class, calibration, reasons and model files."""
