"""Ability scores on fixed item parameters."""
