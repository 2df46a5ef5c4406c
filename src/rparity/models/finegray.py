"""Fine and Gray's regression, for an event with competing risks."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.data import Frame, Label
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.times import with_times
from rparity.fitting.wording import Fact, Ratio, Wording
from rparity.formula.grammar import Grammar
from rparity.models.coxph import RELATIVE, HazardsFit
from rparity.models.time_to_event import TIME_TO_EVENT, Times
from rparity.script import Code, rcode


class FinegrayFit(HazardsFit):
    """A Fine-Gray model. It has subdistribution hazard ratios and robust standard errors."""

    declaration = can.Declaration(
        "finegray_model",
        Grammar(("survival::Surv",), ("survival::strata",)),
        (*TIME_TO_EVENT, RELATIVE, can.TermTests(("Wald",)), can.Hazards()),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        censored = self._recipe.arguments["censored"]
        censored = 0 if censored is None else censored
        rivals = f"Any status other than the event and {censored} is a competing event."
        return Wording(
            "Fine-Gray model",
            *self._overall(),
            ratios={"": Ratio("Subdistribution hazard ratio", "SHR")},
            reading=rivals,
            quantity="subdistribution hazard relative to a row in which every term is 0",
            facts=(*self._facts(), Fact("", rivals)),
            is_named_after=True,
        )

    def incidence(
        self,
        newdata: Frame,
        times: Times | None = None,
        *,
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's predicted cumulative incidence: 1 minus R's `survfit(fit, newdata)`.

        Args:
            newdata: The rows to predict.
            times: The times at which to predict. By default, those of the events.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata` and each `time`, with the `estimate`, its `std_error`,
            `conf_low` and `conf_high`, and the `cumulative_hazard`.
        """
        return self._curves(newdata, times, "cumulative incidence of", level=level)


@checked
def finegray(
    formula: str,
    data: Frame,
    *,
    event: Label,
    censored: Label | None = None,
    cluster: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> FinegrayFit:
    """Fit a Fine-Gray model for competing risks, for subdistribution hazard ratios.

    The standard errors are robust, with each row of the data as a cluster. A row with a competing
    event is split at each later event, and there may be at most 5 million rows after that.

    Args:
        formula: An R formula, `Surv(time, status) ~ ...`. With `strata()`, each stratum has its own
            baseline hazard and its own censoring distribution.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        event: The value of the status that is modelled. Any other value that is not `censored` is a
            competing event.
        censored: The value of the status for a row with no event. The default is 0.
        cluster: The name of a column of larger clusters, such as hospitals, for cluster-robust
            standard errors.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `FinegrayFit`. Its `coefficients(exponentiate=True)` gives the subdistribution hazard
        ratios, and `incidence()` predicts the cumulative incidence.

    In R:
        `survival::finegray` on the complete rows, and then `survival::coxph` with `weights = fgwt`
        and the original row as the `cluster`.

    Examples:
        >>> import rparity as rp
        >>> melanoma = rp.datasets.load("MASS::Melanoma")
        >>> fit = rp.finegray("Surv(time, status) ~ ulcer", melanoma, event=1, censored=2)
        >>> ratios = fit.coefficients(exponentiate=True)
        >>> ratios[["term", "estimate", "conf_low", "conf_high"]].round(2)
            term  estimate  conf_low  conf_high
        0  ulcer      4.11      2.34       7.23
    """
    recipe = Recipe.of(finegray, locals())
    outcome = partial(with_times, kinds=("right",), event=event, censored=censored, competing=True)
    design = FinegrayFit._prepare(recipe, formula, data, outcome=outcome)
    call = design.call("survival::finegray", cluster=design.bound.get("cluster"))
    stratified = [v.text for v in design.formula.tree.predictors if v.function == "strata"]
    formula = design.formula.text_with_response("Surv(fgstart, fgstop, fgstatus)")
    by = Code(" + ".join([f"{design.response} ~ .", *stratified]))
    plain = [
        "dat$fgrow <- seq_len(nrow(dat))",
        rcode.assign("dat", rcode.call("survival::finegray", by, Code("na.omit(dat)"))),
        *design.with_coded_factors(
            "survival::coxph", formula=formula, weights=Code("fgwt"), cluster=Code("fgrow")
        ),
    ]
    return FinegrayFit._estimate(recipe, design, call, plain=plain)
