"""The causes that need R's answer to another question, which the reference carries."""

import re
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import yaml

from rparity.parity.compare import student
from rparity.parity.compare.causes import Cause, cause
from rparity.parity.compare.guess import Evidence, Explained, Guess, Hypothesis


def _alternative(name: str, named: Cause, guess: Guess, seen: Evidence) -> Explained | None:
    carried = seen.table.alternatives[name].items()
    columns = {n: np.where(guess.foreign, np.nan, own[guess.origin]) for n, own in carried}
    refitted = "estimate" in columns
    changed = (guess.knowing_only("estimate") if refitted else guess).showing(columns)
    if name.startswith("type_") and "term" in seen.given.keys:  # Only type III has an intercept.
        other = changed.with_row({"term": "(Intercept)"})
        changed = min(changed, other, key=lambda each: len(seen.rows(each).extra))
    if name == "other_likelihood":
        changed = replace(changed, leeway=_through_the_dispersion(seen))
    return Explained(changed, named, refitted)


def _through_the_dispersion(seen: Evidence) -> dict[str, float]:
    """R's likelihood is flat at its optimum. One at Pearson's dispersion moves as that does."""
    share = seen.table.tolerance["dispersion"][0] / seen.start.numbers["dispersion"][0]
    deviance = float(share * seen.counts().get("n", 0))
    return {"log_lik": deviance / 2, "aic": deviance, "bic": deviance}


def _kernel_errors(guess: Guess, seen: Evidence) -> Explained | None:
    """A row on the line counts as above or below it, as the candidate's last digits fall."""
    if "std_error" not in seen.given.numbers or guess.keys != seen.start.keys:
        return None
    least, most = (seen.table.alternatives[f"kernel_{end}"]["std_error"] for end in ("low", "high"))
    errors = np.clip(seen.theirs(guess, "std_error")[0], least, most)
    changed = guess.having(std_error=errors, statistic=guess.numbers["estimate"] / errors)
    df = seen.residual_df()
    changed = changed.tested_on(df).with_margin(student.critical_values(seen.level, df))
    words = (
        "the standard errors take one density for all rows, by Epanechnikov's kernel, as "
        "statsmodels' QuantReg does. quantreg has no such option."
    )
    return Explained(changed, cause("Kernel errors", words))


@cache
def _words() -> dict[str, dict[str, str]]:
    return dict(yaml.safe_load(Path(__file__).with_name("alternatives.yaml").read_bytes()))


def hypotheses(seen: Evidence) -> list[Hypothesis]:
    carried = seen.table.alternatives
    found: list[Hypothesis] = [
        partial(_alternative, name, cause(title, words.format(*match.groups())))
        for title, own in _words().items()
        for pattern, words in own.items()
        for name in carried
        if (match := re.fullmatch(pattern, name))
    ]
    return found + [_kernel_errors] * ({"kernel_low", "kernel_high"} <= carried.keys())
