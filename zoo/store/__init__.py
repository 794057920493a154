"""Named models and data sets."""
