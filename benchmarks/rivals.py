"""Finds a peer. Where it is not installed, a plain implementation stands in under its own name."""

import importlib


def peer(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def stand_in(library, name):
    return f"plain {library}, as {name} is not installed"
