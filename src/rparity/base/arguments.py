"""What an argument means wherever it has this name and default, unless a docstring says more."""

import inspect
from collections.abc import Callable

_REQUIRED = inspect.Parameter.empty
_MEANINGS: dict[tuple[str, object], str] = {
    ("ax", None): "The axes to draw on.",
    ("cluster", None): "A column or several, for clustered errors as in `coefficients`.",
    ("contrasts", None): 'A coding such as "sum" for every factor, or one for each by name.',
    (
        "data",
        _REQUIRED,
    ): "A pandas, polars or Arrow table. Incomplete rows are dropped and counted.",
    ("data", None): "The table again, for a fit that was pickled without the column `cluster`.",
    ("event", None): (
        "The status that is the event, or several; any other is censored. It is needed unless the "
        "status is 0/1, a Boolean, yes/no or a condition. Of 1/2 it is 2, with a warning."
    ),
    ("exponentiate", False): "Ratios; `std_error` and `statistic` stay on the link scale.",
    ("force", False): "Replace a file even if rparity did not write it, or it has been edited.",
    ("formula", _REQUIRED): "An R formula; offsets go in it.",
    ("jobs", None): "The workers that share the work; the result does not depend on it.",
    ("lag", None): "Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.",
    ("prewhite", None): "False leaves out Newey and West's prewhitening, as Stata does.",
    ("df", None): "Degrees of freedom for tests and limits, in place of the model's; inf gives z.",
    ("subset", None): 'A condition on columns, such as "age > 60". Other rows count as dropped.',
    ("level", 0.95): "The coverage of the limits.",
    ("newdata", None): "Rows to predict; by default the fit's own.",
    ("penalty", None): '"1se", "min" or a value of lambda; by default the fit\'s.',
    ("repair", None): "By default the fit's. False gives R's raw answer.",
    ("repair", True): "False gives R's raw answers where they would be corrected.",
    ("standardize", False): "Refit on z-scores of the numeric predictors.",
    ("vcov", None): "A sandwich covariance, as in the fit's `coefficients`.",
    ("weights", None): "The column of case weights. `.` in the formula leaves it out.",
}


def whole_docstring(function: Callable[..., object]) -> str:
    text = inspect.cleandoc(function.__doc__ or "")
    shared = "".join(
        f"\n    {name}: {meaning}"
        for name, parameter in inspect.signature(function).parameters.items()
        for (known, default), meaning in _MEANINGS.items()
        if (name, parameter.default) == (known, default) and f"\n    {name}: " not in text
    )
    return text + "\n\nArgs:" * (bool(shared) and "\nArgs:\n" not in text) + shared
