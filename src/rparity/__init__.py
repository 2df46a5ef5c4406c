"""R's own regression results in Python, with no R to install.

Fit a model with an R formula and a data frame, and ask it for tables, which are DataFrames::

    import rparity as rp

    cars = rp.datasets.load("datasets::mtcars")  # or rp.read_data("file.csv")
    fit = rp.lm("mpg ~ wt + hp", cars)           # or glm, lmer, coxph, gam, ...
    fit.coefficients()                           # also glance(), predict() and summary()
    rp.anova(fit)                                # also emmeans, avg_slopes, vif, ...
    fit.report("fit.html")                       # also model_table, apa and the plot_ functions

Functions have R's names, with `_` for `.`. `dir(rp)` lists them, and `help(rp.lm)` gives one
function's arguments, its call in R and an example. The first call downloads a private copy of R.
"""

import lazy_loader

__version__ = "0.3.0"

# The export list is `__init__.pyi`.
_exported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in __all__ or name.startswith("_"):
        return _exported(name)
    from rparity.base.name_hints import for_attribute

    raise AttributeError(f"rparity has no {name!r}. {for_attribute(name, __all__, of_fit=False)}")
