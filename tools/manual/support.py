"""Writes docs/support.md from the models' declarations and the analyses' annotations."""

import functools
import inspect
from pathlib import Path
from typing import Annotated

import rparity as rp
from rparity.base.checks import makers, may_fit
from rparity.fitting.capabilities import Covariance
from rparity.requests.catalog import Signature

PAGE = Path(__file__).parents[2] / "docs/support.md"
OPENING = """\
# Which analysis works with which model

<!-- tools/manual/support.py writes this page from what each model declares. -->

Some analyses also depend on the family or the formula: a ROC curve needs a binomial fit, `bptest`
and `shapiro_test` take a `glm` only if it is fitted by least squares, and a quasi-Poisson fit has
no AIC. Any other fit is refused with the reason.

| analysis | models |
| --- | --- |
"""


def models_for(hint: object) -> tuple[str, ...]:
    is_taken = functools.partial(may_fit, hint=hint)
    return tuple(makers(lambda kind: issubclass(kind, rp.Fit) and is_taken(kind)))


def text() -> str:
    hints: dict[str, object] = {}
    for name in sorted(rp.__all__):
        if inspect.isfunction(function := getattr(rp, name)):
            signature = Signature.of(function)
            hints[f"`{name}`"] = signature.hints.get(next(iter(signature.parameters), ""))
    hints["the method `vcov`"] = Signature.of(rp.Fit.vcov).hints["self"]
    hints["`vcov=` and `cluster=` in the analyses"] = Annotated[rp.Fit, Covariance]
    analyses: dict[tuple[str, ...], list[str]] = {}
    for name, hint in hints.items():
        if models := models_for(hint):
            analyses.setdefault(models, []).append(name)
    rows = []
    for models, names in sorted(analyses.items(), key=lambda item: -len(item[0])):
        listed = "every model" if models == models_for(rp.Fit) else f"`{'`, `'.join(models)}`"
        rows.append(f"| {', '.join(names)} | {listed} |\n")
    return OPENING + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
