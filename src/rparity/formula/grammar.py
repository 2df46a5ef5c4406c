"""What a model's formula may have beyond plain terms."""

from collections.abc import Callable
from typing import NamedTuple

from rparity.base.checks import models_that
from rparity.errors import either


class Grammar(NamedTuple):
    """`responses` and `specials` name functions with their package, as in "survival::strata".

    A special is a term by itself, of columns, literals and the functions `within`. `bars` are
    random-effects terms such as `(1 | g)`, and `two_parts` is a `|` between two sets of terms.
    """

    responses: tuple[str, ...] = ()
    specials: tuple[str, ...] = ()
    bars: bool = False
    two_parts: bool = False
    within: frozenset[str] = frozenset()

    def functions(self, *, of_terms: bool) -> dict[str, str]:
        """By the bare name that a formula writes."""
        named = self.specials if of_terms else self.responses
        return {full.rpartition("::")[2]: full for full in named}


PLAIN = Grammar()
OF_TRIALS = Grammar(responses=("cbind",))


def takers(takes: Callable[[Grammar], bool]) -> str:
    """For a refusal: the models whose grammar `takes` the thing."""
    names = models_that(lambda declared: takes(declared.grammar))
    return f"That is for {either(names)}." if names else "No model of rparity takes that."
