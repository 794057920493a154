"""Compares finished runs, on the trials that they truly share."""
