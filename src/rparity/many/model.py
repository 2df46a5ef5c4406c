"""A model that is not fitted yet."""

import inspect
from collections.abc import Callable
from typing import Any

from rparity.base.checks import LATER, check_call
from rparity.data import Frame
from rparity.errors import InputError
from rparity.fitting import Fit
from rparity.models.r_model import call_r, r_model


class Model:
    """A model that is not fitted yet, for `fit_many`, `pool` or scikit-learn.

    An example is `Model(rp.glm, "y ~ x", family="poisson")`.

    Args:
        function: A model's function, such as `rp.lm`.
        formula: An R formula, such as "y ~ x + log(z)". For `rp.r_model`, the R function's name.
        *more: For `rp.r_model`, the formula.
        **options: The function's other arguments, such as `family`.
    """

    def __init__(
        self, function: Callable[..., Fit], formula: str, *more: str, **options: Any
    ) -> None:
        if function is r_model and len(more) == 1:
            function, formula, options = call_r, more[0], {"name": formula, "arguments": options}
        elif function is r_model or more:
            raise InputError('A Model takes one formula, after any name: rp.r_model, "stats::nls".')
        returns = inspect.signature(function).return_annotation if callable(function) else None
        if not (isinstance(returns, type) and issubclass(returns, Fit)):
            raise InputError(f"A Model takes a model's function, such as rp.lm, not {function!r}.")
        first, *second = list(inspect.signature(function).parameters)[:2]
        if second not in (["data"], ["design"]):
            raise InputError(
                f"A Model takes a function of a formula, which {function.__name__} is not."
            )
        self.takes_design = second == ["design"]
        check_call(function, formula, LATER, **options)
        self.function, self.formula, self.options = function, formula, options
        self.fit_class: type[Fit] = returns
        # Only its package reads the formula of an R function.
        self.has_formula = first == "formula"
        is_read = self.has_formula and function is not call_r
        self.grammar = returns.declaration.grammar if is_read else None

    def fit(self, data: Frame) -> Fit:
        """Fit the model to a table.

        Args:
            data: A pandas, polars or Arrow table.

        Returns:
            The fit that the model's function gives.
        """
        return self.function(self.formula, data, **self.options)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The model's settings, by which scikit-learn clones it and searches over them.

        Args:
            deep: scikit-learn passes it. A Model holds no other estimator, so it makes no
                difference.

        Returns:
            A dictionary with the `function`, the `formula` and each option.
        """
        return {"function": self.function, "formula": self.formula, **self.options}

    def set_params(self, **changes: Any) -> "Model":
        """Change the formula or options in place, as scikit-learn expects.

        Args:
            **changes: New values for `function`, `formula` or any option.

        Returns:
            This Model.
        """
        vars(self).update(vars(Model(**self.get_params() | changes)))
        return self

    def __repr__(self) -> str:
        if self.function is call_r:
            given = "".join(f", {k}={value!r}" for k, value in self.options["arguments"].items())
            return f"r_model({self.options['name']!r}, {self.formula!r}{given})"
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"{self.function.__name__}({self.formula!r}{options})"
