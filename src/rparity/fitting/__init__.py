"""The contract that a model meets, and what the models share."""

from rparity.fitting.contrasts import Contrasts
from rparity.fitting.design import DAT, FIT
from rparity.fitting.fit import Fit
from rparity.fitting.recipe import Recipe
from rparity.fitting.rows import FitWithRows

__all__ = ["DAT", "FIT", "Contrasts", "Fit", "FitWithRows", "Recipe"]
