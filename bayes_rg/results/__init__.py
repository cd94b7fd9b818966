"""Fit, its convergence verdict, saving and loading."""
