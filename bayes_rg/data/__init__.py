"""Responses, readers, item tables, and simulated and downloadable examples."""
