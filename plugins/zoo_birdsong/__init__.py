"""The speech model of Yildiz, von Kriegstein and Kiebel (2013), and a baseline for it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
