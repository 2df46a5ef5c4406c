"""Formulas are data: parsed by R, checked here, and written out again from the checked tree."""

from rparity.formula.model import Formula, check_formula, update_formula
from rparity.formula.tree import Variable

__all__ = ["Formula", "Variable", "check_formula", "update_formula"]
