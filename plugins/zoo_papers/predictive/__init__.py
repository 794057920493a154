"""The predictive-dynamics paper: its protocol, its claims and its figures."""
