"""The models, their PyMC definitions, and bayes_rg.fit."""
