"""Runs a grid of experiments, in local processes or on Slurm."""
