"""R's own regression results in Python, with no R to install."""

import lazy_loader

__version__ = "0.1.0"

# The export list is `__init__.pyi`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
