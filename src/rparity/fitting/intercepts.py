"""What the tests of a model such as `y ~ 0 + g` are tests of."""

from typing import TYPE_CHECKING

from rparity.errors import listing
from rparity.runtime.jobs import run

if TYPE_CHECKING:
    from rparity.fitting.fit import Fit


def zero_means_notes(fit: "Fit", *, has_r_squared: bool = False) -> tuple[str, ...]:
    """The warning for a table that tests the fit's terms, one by one or all together."""
    terms = list(run(fit._with_rows()._script, "terms_holding_intercept(fit)").value)
    if not terms:
        return ()
    r_squared = " R-squared is measured from 0 too." if has_r_squared else ""
    return (
        f"The model has no intercept, so {listing(terms)} has a mean for each of its levels. A "
        "test of that term, or of all terms, is a test that these means are all 0, not that they "
        f"are equal.{r_squared} To compare the levels, fit the model with an intercept.",
    )
