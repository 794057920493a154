"""A plugin-based model zoo for studying how brains hear speech in noise.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so that announcing
a plugin or listing the zoo needs no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
