"""The causes that `compare` can name, and what kind of thing each is."""

import re
from collections.abc import Iterable

from rparity.base.checks import as_list
from rparity.errors import InputError, suggestion

# R's own model, reported by another rule.
CONVENTIONS = (
    "z for t", "t for z", "t limits", "Other degrees of freedom", "Rounded critical value",
    "Wald for profile", "Profile for Wald", "Observed for expected information",
    "Errors with theta free", "alpha for 1/theta", "Thresholds as log increments",
    "Flipped sign of the slopes", "AIC without sigma", "AIC without theta", "Another likelihood",
    "Zero for an aliased term", "Aliased terms shared out", "Huber's own constants",
    "Kernel errors", "Errors with the variances free", "Constant ratio",
    "Tiny p-values by subtraction", "theta as a coefficient", "Another aliased term dropped",
    "Errors from Fisher's information", "Limits on another scale",
)  # fmt: skip
# Another model or option than the reference's.
_CHOICES = (
    "Probit for logit", "Logit for probit", "The hurdle's censored zero part",
    "theta is fixed at 1", "scikit-learn's default penalty", "glmnet's lambda scale",
    "Errors of each part alone", "ML for REML", "REML for ML", "Breslow ties", "Efron ties",
    "Another HC type", "Another kind of error", "Prewhitening", "Another ANOVA type",
    "Another level", "Another reference level", "Another reference level of the outcome",
    "Flipped sign", "Another scale", "The AUC's direction", "R's unrepaired answer",
)  # fmt: skip
_MISTAKES = (
    "Different rows", "Other terms", "Weights dropped", "Offset dropped", "Censoring for the event",
    "Swapped rows", "Swapped columns", "One flipped sign", "Rounding", "float32",
    "Too few digits", "Required columns", "Stale reference", "No candidate",
)  # fmt: skip
# The most serious come first, and are reported so.
_BY_KIND = {"mistake": _MISTAKES, "choice": _CHOICES, "convention": CONVENTIONS}
KINDS = {name: kind for kind, names in _BY_KIND.items() for name in names}


class Cause(str):
    """A sentence that opens with the cause's `name`. `allow` takes any but a mistake."""

    name: str
    kind: str


def cause(name: str, words: str, *, is_mistake: bool = False) -> Cause:
    made = Cause(f"{name}: {words}")
    made.name, made.kind = name, "mistake" if is_mistake else KINDS[name]
    return made


def names_to_allow(given: str | Iterable[str]) -> frozenset[str]:
    """Each is a name, in any case and punctuation, or the whole sentence."""

    def bare(text: str) -> str:
        return re.sub(r"[\W_]", "", text.partition(":")[0].casefold())

    known = {bare(name): name for name in KINDS}
    found = set()
    for text in as_list(given):
        if bare(text) not in known:
            advice = suggestion(text, [name for name in KINDS if name not in _MISTAKES])
            raise InputError(f"`allow` names no convention: {text!r}. {advice}")
        if (name := known[bare(text)]) in _MISTAKES:
            raise InputError(f"{name!r} is no convention, so `allow` cannot accept it.")
        found.add(name)
    return frozenset(found)
