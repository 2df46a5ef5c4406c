"""What the penalized fits share: a path of solutions, and a penalty chosen by cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple, Self

import pandas as pd

from rparity.base.checks import Range, as_list
from rparity.base.glossary import Column
from rparity.data import Frame
from rparity.data.roles import ByRole
from rparity.errors import InputError
from rparity.fitting import Fit, FitWithRows, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import DAT, FIT, Design
from rparity.fitting.outcome import (
    outcome_column,
    with_binary_outcome,
    with_gaussian_outcome,
    with_numeric_outcome,
)
from rparity.fitting.wording import ODDS, RATE, Fact, Wording
from rparity.models.distributions import proper_name
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

Penalty = Literal["1se", "min"] | Annotated[float, Range(0, closed=True)]
AtLeastThree = Annotated[int, Range(3, 2**31 - 1, closed=True)]
Terms = str | Sequence[str]

DESIGN = Code("design")
FOLDID = Code("foldid")
_TUNED = Code("fit$own")
_MEASURES = {
    "deviance": "deviance",
    "mse": "mean squared error",
    "mae": "mean absolute error",
    "class": "misclassification rate",
    "auc": "area under the ROC curve",
}

_COLUMNS: dict[str, str | Column] = {
    "status": "Whether a coefficient is selected, dropped (shrunk to zero) or unpenalized",
    "entry_lambda": "The largest lambda of the path at which a coefficient is not zero, if any",
    "unpenalized": "The estimate with every predictor and no penalty",
    "retained": "The penalized estimate over the unpenalized one",
    "lambda_min": Column("The lambda with the lowest cross-validated error", "λ.min"),
    "lambda_1se": Column(
        "The largest lambda whose error is within a standard error of the lowest", "λ.1se"
    ),
    "gamma": "The weight of the penalized fit in a relaxed one; its unpenalized refit has the rest",
    "cv_error": "The mean loss on held-out rows, or their AUC",
    "n_folds": Column("The number of folds", "Folds"),
    "n_selected": Column("The number of penalized coefficients that are not zero", "Selected"),
}


class PenalizedFit(FitWithRows):
    """A path of penalized solutions. Its estimates are shrunk, and have no standard errors."""

    _columns = _COLUMNS

    @property
    def family(self) -> str:
        """The family's name in R."""
        return str(self._recipe.arguments["family"])

    @property
    def measure(self) -> str:
        """What `cv_error` is the mean of, in words."""
        measure = self._recipe.arguments["type_measure"]
        is_squared = (self.family, measure) == ("gaussian", "deviance")
        return _MEASURES["mse" if is_squared else measure]

    def _penalty(self, given: Penalty | None) -> Penalty:
        own: Penalty = self._recipe.arguments["penalty"]
        return own if given is None else given

    def _penalized_wording(self, title: str, *conventions: Fact) -> Wording:
        penalty = self._penalty(None)
        value = run(self._script, rcode.call("chosen_lambda", _TUNED, penalty)).value[0]
        rule = f"lambda.{penalty}, by {self.measure}" if isinstance(penalty, str) else "as given"
        ratio = {"binomial": ODDS, "poisson": RATE}.get(self.family)
        return Wording(
            f"{title} ({proper_name(self.family)})",
            *("Statistic", "statistic", "overall test"),
            ratios={"": ratio} if ratio else {},
            reading="Penalized estimates are shrunk towards zero, and have no tests or confidence "
            "intervals.",
            facts=(*conventions, Fact("", f"lambda = {value:.5g} ({rule})")),
            measures={} if self.family == "gaussian" else {"r_squared": "deviance_explained"},
        )

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        reason = f"A {self.family} model is not a binomial fit."
        return {} if self.family == "binomial" else {can.Probabilities: reason}

    def _diagnostics(self) -> Sequence[str]:
        own = {"gaussian": ["residuals"], "binomial": ["classification"]}
        return ("penalty", *own.get(self.family, ()))

    def _with_defaults(self, options: Mapping[str, Any]) -> Self:
        arguments = self._recipe.arguments | {"penalty": self._penalty(options.get("penalty"))}
        return replace(self, _recipe=self._recipe._replace(arguments=arguments))

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        penalty = self._penalty(arguments.get("penalty"))
        chosen = rcode.call("chosen_lambda", DESIGN, penalty)
        plain = f"path_coefficients(design, path, interpolated_estimates(path, {chosen}))"
        is_plain = penalty == self._penalty(None) or not self._recipe.arguments.get("relax")
        return rcode.call("model$coefficients", FIT, penalty), plain * is_plain

    def coefficients(
        self,
        *,
        penalty: Penalty | None = None,
        exponentiate: bool = False,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The coefficients at one penalty, as in R's `coef(fit, s = penalty)`.

        Args:
            penalty: The value of lambda, or "1se" or "min" for `lambda.1se` or `lambda.min`. By
                default, the fit's. A value that is not on the path is refitted, as a repair,
                because R's `coef` interpolates.
            exponentiate: Whether to give odds ratios, or for a Poisson model rate ratios.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each coefficient, with its `estimate`, its `status` ("selected", "dropped" or
            "unpenalized") and the `entry_lambda` at which it enters the model.
        """
        if exponentiate and self.family not in ("binomial", "poisson"):
            raise InputError(f"`exponentiate` gives no ratios for the {self.family} family.")
        return self._coefficients(0.95, exponentiate, penalty=penalty)

    def shrinkage(
        self, *, penalty: Penalty | None = None, repair: bool | None = None
    ) -> pd.DataFrame:
        """Each penalized estimate beside its unpenalized value.

        The refit has the selected predictors and no penalty. It has no tests, because the same rows
        selected its predictors; `multi_split` gives valid ones.

        Args:
            penalty: The value of lambda, or "1se" or "min" for `lambda.1se` or `lambda.min`. By
                default, the fit's.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each coefficient, with its `estimate`, the `unpenalized` one, their ratio as
            `retained`, and the `refit_estimate`.
        """
        return self._table(rcode.call("penalized_shrinkage", _TUNED, self._penalty(penalty)))

    def path(self) -> pd.DataFrame:
        """The regularization path.

        Returns:
            A row for each `lambda` and `term`, with the `estimate`.
        """
        return self._table(rcode.call("penalized_path", _TUNED))

    def cv_curve(self) -> pd.DataFrame:
        """The cross-validated error along the path.

        Returns:
            A row for each `lambda`, with the `cv_error`, its `std_error`, and `n_selected`.
        """
        return self._table(rcode.call("penalized_cv_curve", _TUNED))

    def cv_errors(self) -> pd.DataFrame:
        """The cross-validated error at `lambda.1se`, at `lambda.min` and with no penalty.

        Returns:
            A row for each `penalty`, with its `lambda`, `cv_error`, `std_error` and `n_selected`.
            All three use the same folds.
        """
        return self._table(rcode.call("penalized_cv_errors", _TUNED))

    def folds(self) -> pd.DataFrame:
        """The cross-validation folds, in the form that `foldid=` takes.

        Returns:
            Each row's `fold`, on the data's index. It is missing for rows that were not used.
        """
        return self._row_table("row_table(fit, dat, fold = fit$own$foldid)")

    def glance(self, *, penalty: Penalty | None = None, repair: bool | None = None) -> pd.DataFrame:
        """A summary of the whole fit at one penalty.

        Args:
            penalty: The value of lambda, or "1se" or "min" for `lambda.1se` or `lambda.min`. By
                default, the fit's.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            One row, with `lambda`, `lambda_min`, `lambda_1se`, `n_selected`, and as `r_squared` the
            proportion of deviance explained, which glmnet calls `dev.ratio`.
        """
        return self._table(rcode.call("model$glance", FIT, DAT, self._penalty(penalty)))

    def augment(self, *, penalty: Penalty | None = None) -> pd.DataFrame:
        """The observed and fitted values of each row.

        Args:
            penalty: The value of lambda, or "1se" or "min" for `lambda.1se` or `lambda.min`. By
                default, the fit's.

        Returns:
            A table on the data's index, with missing values for rows that were not used. A
            multinomial fit has the most probable class, and the probability of the observed one.
        """
        return self._row_table(rcode.call("model$augment", FIT, DAT, self._penalty(penalty)))

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        penalty: Penalty | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Predictions at one penalty, as in R's `predict(type = "response")`.

        Args:
            newdata: The rows to predict. By default, those that the model was fitted to.
            scale: "response" for the mean, such as a probability or a count, or "link" for the
                linear predictor, which is R's default.
            penalty: The value of lambda, or "1se" or "min" for `lambda.1se` or `lambda.min`. By
                default, the fit's.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata`, on its index, with the `estimate`. A multinomial fit
            repeats the index for each class, which `response` names.
        """
        method = None if self.family == "gaussian" else f"{scale} scale"
        return self._predictions(
            newdata, method=method, penalty=self._penalty(penalty), scale=scale
        )


NO_OFFSET = "Make it an `unpenalized` term instead."


def penalized_design(kind: type[Fit], recipe: Recipe, formula: str, data: Frame) -> Design:
    """The design, with the outcome that the family needs and any column of folds."""
    family, event, foldid = map(recipe.arguments.get, ("family", "event", "foldid"))
    roles = {} if foldid is None else {"foldid": ByRole("strata", foldid)}
    design = kind._prepare(recipe, formula, data, roles=roles, set_aside=foldid)
    if event is not None and family != "binomial":
        raise InputError(f'`event` applies to family="binomial", not to {family!r}.')
    if family == "multinomial":
        design.refuse_offset("A multinomial fit", NO_OFFSET)
        outcome_column(design)
        return design
    outcomes = {"binomial": with_binary_outcome, "gaussian": with_gaussian_outcome}
    return outcomes.get(str(family), with_numeric_outcome)(design, event)


class Setup(NamedTuple):
    """The lines that bind `design` with its checks, and those that bind it and `foldid` without."""

    lines: list[str]
    plain: list[str]
    draws: str
    seed: int | None


def design_and_folds(design: Design, given: Mapping[str, Any], length: Mapping[str, Any]) -> Setup:
    """`given` are the model's arguments, and `length` those of its package for the path."""
    family, terms, nfolds = given["family"], given["unpenalized"], given["nfolds"]
    names = as_list(terms) or None
    frame = design.model_frame(**{"drop.unused.levels": True})
    contrasts, stratify = design.arguments.get("contrasts"), given.get("stratify", False)
    in_formula = rcode.call("terms", design.arguments["formula"], data=design.arguments["data"])
    free = (names and list(design.evaluate(rcode.call("labels_named", names, in_formula)))) or None
    made = rcode.call("penalized_design", frame, family, contrasts=contrasts, unpenalized=free)
    sound = rcode.call("checked_design", DESIGN, names, lenient=design.source.is_refit or None)
    first = rcode.assign(DESIGN, made)
    settings = {name: given.get(name) for name in ("alpha", "standardize", "penalty")}
    settings |= {"measure": given["type_measure"], "path_length": length}

    def lines(**folds: object) -> list[str]:
        return [first, rcode.assign(DESIGN, rcode.call("like", sound, **settings, **folds))]

    if column := design.bound.get("foldid"):
        if nfolds is not None or stratify:
            raise InputError("`foldid` sets the folds; leave out `nfolds` and `stratify`.")
        plain = f"foldid <- as.integer(factor({column}[used_rows(design)]))"
        return Setup(lines(fold_column=column), [first, plain], "", None)
    if stratify and family not in ("binomial", "multinomial"):
        raise InputError(f"`stratify` needs an outcome with classes, not family={family!r}.")
    dealt = rcode.call("dealt_folds", Code("design$y"), nfolds or 10, stratify)
    return Setup(
        lines(nfolds=nfolds or 10, stratify=stratify, labels=design.outcome_levels or None),
        [first, rcode.call("set.seed", given["seed"]), rcode.assign(FOLDID, dealt)],
        "new_table(row = used_rows(fit), fold = fit$own$foldid)",
        given["seed"],
    )


def check_measure(measure: str, family: str, offered: Sequence[str]) -> None:
    if measure not in offered:
        raise InputError(
            f"`type_measure` is {measure!r}, but the {family} family offers {', '.join(offered)}."
        )
