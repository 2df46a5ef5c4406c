"""One model by groups, or a list of models, with stacked tables."""

from rparity.many.model import Model
from rparity.many.result import ManyFits, fit_many

__all__ = ["ManyFits", "Model", "fit_many"]
