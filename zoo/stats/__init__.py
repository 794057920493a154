"""Intervals, thresholds and the signatures of sounds. Nothing here imports torch."""
