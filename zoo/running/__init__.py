"""Assembles a model, presents the trials, and writes the run folder."""
