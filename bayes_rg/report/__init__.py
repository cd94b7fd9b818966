"""Findings, plots and the HTML page."""
