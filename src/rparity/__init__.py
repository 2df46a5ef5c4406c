"""R's own regression results in Python, with no R to install."""

import lazy_loader

__version__ = "0.3.0"

# The export list is `__init__.pyi`.
_exported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in __all__ or name.startswith("_"):
        return _exported(name)
    from rparity.base.name_hints import for_attribute

    raise AttributeError(f"rparity has no {name!r}. {for_attribute(name, __all__, of_fit=False)}")
