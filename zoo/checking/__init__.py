"""Checks that a component keeps the contract of its interface."""
