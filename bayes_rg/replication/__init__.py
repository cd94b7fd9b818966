"""Seeded, parallel, resumable runs of any function over a crossed design."""
