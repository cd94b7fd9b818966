"""Rapid-guess classification by thresholds, effort indices and validity checks."""
