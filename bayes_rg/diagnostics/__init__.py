"""Comparisons between fits and between classifications."""
