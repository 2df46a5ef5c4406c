"""A fitted meta-analysis, and its tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rparity.base.checks import Proportion, as_list
from rparity.data import Frame, Snapshot
from rparity.data.snapshot import to_column
from rparity.errors import InputError
from rparity.fitting import DAT, FIT
from rparity.fitting import capabilities as can
from rparity.fitting.rows import FitWithRows, on_index
from rparity.fitting.usual_tables import WaldTable
from rparity.fitting.wording import Diagnostic, Wording
from rparity.formula.grammar import Grammar
from rparity.models import rma_write_up as words
from rparity.models.rma_sentences import SYMBOLS, on_a_table
from rparity.models.rma_write_up import Synthesis, study_names, synthesis_of
from rparity.results import description_of, table
from rparity.results.description import with_labels
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode


class Needs(NamedTuple):
    """In the annotation of a method that only some meta-analyses have."""

    is_met: Callable[[Synthesis], bool]
    reason: str

    def holds(self, fit: Any) -> bool:
        return isinstance(fit, type) or self.is_met(synthesis_of(fit))

    def refusal(self, fit: Any, usual: str) -> str:
        return usual if self.holds(fit) else self.reason


_MEANS = Needs(
    lambda model: model.shape != "regression",
    "With moderators there is no one pooled effect. Use predict() at the values of interest.",
)
_ONE_MEAN = Needs(lambda model: model.shape == "pooled", 'It needs a fit of the form "yi ~ 1".')
_INDEPENDENT = Needs(
    lambda model: not model.groups,
    "It assumes independent effect sizes. With random terms, use leave_one_out(), or add the "
    "subgroup or the standard error as a moderator.",
)
_BY_VARIANCES = Needs(
    lambda model: model.method != "MH", 'It needs inverse-variance weights, as of method="EE".'
)


def _as_analysed(scale: str | None, mode: str | None) -> can.Quantity:
    if scale == "response":
        raise InputError(
            "These means are on the scale of the analysis. Leave `scale` out or, for ratios, "
            "proportions or correlations, use the fit's predict(back_transform=True)."
        )
    return False, {}


class RmaFit(WaldTable, FitWithRows):
    """A meta-analysis or meta-regression.

    Estimates are on the scale of the analysis, such as that of log risk ratios, unless a method is
    asked to `back_transform` them. `glance` has τ², I² in percent, Cochran's Q, and the Wald test
    of the moderators. `anova` and `drop1` give the Wald tests of `anova(fit, btt = )`. `augment`
    has each study's own standard error and its weight in percent.
    """

    _columns = words.COLUMNS
    _on_a_table = staticmethod(on_a_table)
    _plain_table = "meta_table"
    declaration = can.Declaration(
        "rma_model",
        Grammar(bars=True),
        (
            can.TermTests(("Wald",)),
            can.Parameters(),
            can.Likelihood(),
            can.Grid(_as_analysed),
        ),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        return words.wording(self)

    def _write_up(self) -> words.Heterogeneity:
        return words.Heterogeneity(self)

    def _diagnostics(self) -> Sequence[Diagnostic]:
        return words.checks(self)

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        reason = 'This estimator maximizes no likelihood. Fit the model with method="ML".'
        has_one = self._recipe.arguments["method"] in ("ML", "REML", "EE", "FE")
        return {} if has_one else {can.Likelihood: reason}

    def _effects(
        self,
        query: Code,
        level: float,
        back_transform: bool,
        script: Script | None = None,
        method: str = "",
    ) -> pd.DataFrame:
        """A table whose estimates are effect sizes or, in a meta-regression, coefficients."""
        inverse, name = synthesis_of(self).scale(back_transform)
        query = rcode.call("back_transformed", query, inverse) if inverse else query
        said = [method, f"back-transformed to the {name}" * bool(inverse)]
        facts: dict[str, Any] = {"level": level, "method": ", ".join(filter(None, said)) or None}
        facts["estimate"] = name if _MEANS.holds(self) else "coefficient"
        return table(script or self._script, query, since=self._script, **facts)

    def _with_names(self, study: str | Sequence[str] | None, data: Frame | None) -> Script:
        """The script that binds `labels`: the name of each row that was used, or of its group."""
        fit, outermost = self.handle.with_columns(data), synthesis_of(self).outermost
        source, columns, start = fit._design.source, as_list(study), ""
        if outermost and not columns:
            columns = [outermost] if outermost in source else outermost.split(":")
            start = f"{description_of(self).label(outermost)} "
        names = np.full(len(source), None)
        names[self.handle.used_rows()] = [
            start * name.isdigit() + name for name in study_names(fit, columns)
        ]
        column = to_column("labels", pd.Series(names))
        return self._script.then(inputs={"labels": Snapshot.vector(column)})

    def _is_riley(self, prediction: str) -> bool | None:
        model = synthesis_of(self)
        if prediction == "riley" and (model.is_common or model.groups):
            raise InputError("Riley's interval is for random effects without random terms.")
        return prediction == "riley" or None

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        level: Proportion = 0.95,
        back_transform: bool = False,
        prediction: Literal["default", "riley"] = "default",
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The mean effect at given values of the moderators, as R's `predict(fit, newmods = )`.

        Args:
            newdata: A table of moderators, which are matched by name. By default, the fit's rows.
            level: The level of the confidence and prediction intervals.
            back_transform: Whether to give ratios, proportions, rates or correlations in place of
                their transforms. The table then has no standard errors.
            prediction: By default the prediction interval has the distribution of the fit's `test`.
                "riley" takes t with one degree of freedom fewer: k - 2 without moderators.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A DataFrame on the index of those rows, with `estimate`, `std_error`, `conf_low`,
            `conf_high` and `extrapolated`. Under random effects, `pred_low` and `pred_high` are the
            prediction interval of the true effect in a new study.
        """
        inverse, name = synthesis_of(self).scale(back_transform)
        method = f"back-transformed to the {name}" if inverse else None
        given: dict[str, Any] = {"riley": self._is_riley(prediction), "transform": inverse}
        return self._predictions(newdata, method=method, level=level, **given)

    def pooled(
        self: Annotated["RmaFit", _MEANS],
        *,
        level: Proportion = 0.95,
        back_transform: bool = False,
        prediction: Literal["default", "riley"] = "default",
    ) -> pd.DataFrame:
        """The pooled effect, with its confidence and prediction intervals, as R's `predict(fit)`.

        Args:
            level: The level of the intervals.
            back_transform: As in `predict`.
            prediction: As in `predict`.

        Returns:
            One row or, for a fit such as "yi ~ 0 + outcome", one for each `term`. It has `n_obs`,
            and the estimate and intervals of `predict`.
        """
        query = rcode.call("meta_pooled", FIT, DAT, level, riley=self._is_riley(prediction))
        return self._effects(query, level, back_transform)

    def heterogeneity(self, *, level: Proportion | None = 0.95) -> pd.DataFrame:
        """How much the true effects vary, with the confidence intervals of R's `confint(fit)`.

        The intervals are by the Q-profile method or, with random terms, the profile likelihood. A
        common-effect model has only I² and H², from Q, and no intervals.

        Args:
            level: The confidence level. None omits the intervals, which take many refits.

        Returns:
            A row for each `measure`: `tau_squared`, `tau`, `i_squared` in percent, and `h_squared`.
            With random terms, the `tau_squared` or `correlation` of each `group` and `term`.
        """
        interval = "profile likelihood" if synthesis_of(self).groups else "Q-profile"
        query = rcode.call("meta_heterogeneity", FIT, level=level)
        return self._table(query, level=level, interval=interval, measures=SYMBOLS)

    def subgroups(
        self: Annotated["RmaFit", _ONE_MEAN, _INDEPENDENT],
        by: str,
        *,
        level: Proportion = 0.95,
        back_transform: bool = False,
        data: Frame | None = None,
    ) -> pd.DataFrame:
        """Pool each subgroup of the studies by itself, and test whether the subgroups differ.

        Each has its own τ². For one common τ², make the column a moderator.

        Args:
            by: The name of the column whose values are the subgroups.
            level: The confidence level of the intervals.
            back_transform: As in `predict`.
            data: The original table, needed only if the fit was pickled without that column.

        Returns:
            A row for each `level`, with its pooled effect and heterogeneity. `between_q`,
            `between_df` and `between_p_value` are Cochran's test of the subgroups' estimates.
        """
        source = self.handle.with_columns(data)._design.source
        script = self._script.then(inputs={"groups": Snapshot.vector(source.column(by))})
        with_labels(script, source.labels, [by])
        query = rcode.call("meta_subgroups", FIT, Code("groups"), by, level)
        return self._effects(query, level, back_transform, script)

    def leave_one_out(
        self,
        *,
        study: str | Sequence[str] | None = None,
        level: Proportion = 0.95,
        back_transform: bool = False,
        data: Frame | None = None,
    ) -> pd.DataFrame:
        """Fit the model again without each study in turn, as R's `leave1out` does.

        With random terms, each group of the outermost level is left out in turn.

        Args:
            study: The column that names the studies, or several. By default, the table's index or,
                with random terms, the column of the groups.
            level: The confidence level of the intervals.
            back_transform: As in `predict`. It is not for the slopes of moderators.
            data: The original table, needed only if the fit was pickled without such a column.

        Returns:
            The name of what was `left_out`, and the coefficients and the heterogeneity of that fit,
            with any moderators in a row for each `term`. The index is that of the row left out, or
            of its group's first row.
        """
        if back_transform and not _MEANS.holds(self):
            raise InputError("A moderator's slope is no effect size to back-transform.")
        each, script = Code("unique(meta_units(fit))"), self._with_names(study, data)
        query = rcode.call("meta_leave_one_out", FIT, level)
        query = rcode.call("naming_left_out", query, Code("labels"), each)
        method = f"each fit is without one {'study' if _INDEPENDENT.holds(self) else 'group'}"
        found = self._effects(query, level, back_transform, script, method)
        units = run(self._script, each).value - 1
        found.index = self._design.source.index[units].repeat(len(found) // len(units))
        return found

    def influence(
        self: Annotated["RmaFit", _INDEPENDENT, _BY_VARIANCES],
        *,
        study: str | Sequence[str] | None = None,
        data: Frame | None = None,
    ) -> pd.DataFrame:
        """Each study's influence on the fit, as R's `influence(fit)` gives it.

        Args:
            study: The column that names the studies, or several. By default, the table's index.
            data: The original table, needed only if the fit was pickled without such a column.

        Returns:
            A table on the data's index, with the study's name in `left_out`, `student_residual`,
            `dffits`, `cooks_distance`, `covariance_ratio`, `leverage`, `percent_weight`, and
            metafor's flag `influential`.
        """
        query = rcode.call(
            "naming_left_out", rcode.call("meta_influence", FIT, DAT), Code("labels")
        )
        found = table(self._with_names(study, data), query, since=self._script)
        return on_index(found, self._design.source)

    def egger_test(
        self: Annotated["RmaFit", _INDEPENDENT], *, model: Literal["lm", "rma"] = "lm"
    ) -> pd.DataFrame:
        """Test whether smaller studies have other effects, which makes the funnel plot asymmetric.

        Args:
            model: "lm" is Egger's test, a weighted regression: `regtest(fit, model = "lm")`. "rma",
                which is R's default, adds the standard error to the fit's own model.

        Returns:
            One row, with the slope on the standard error as `estimate`, and its test.
        """
        if model == "rma" and not _BY_VARIANCES.holds(self):
            raise InputError(f'model="rma" does not apply. {_BY_VARIANCES.reason}')
        method = "Egger's regression test" if model == "lm" else "meta-regression test"
        query = rcode.call("meta_egger", FIT, model)
        return self._table(query, method=f"{method} of funnel plot asymmetry", estimate="slope")

    def trim_and_fill(
        self: Annotated["RmaFit", _ONE_MEAN, _INDEPENDENT, _BY_VARIANCES],
        *,
        side: Literal["left", "right"] | None = None,
        estimator: Literal["L0", "R0", "Q0"] = "L0",
        level: Proportion = 0.95,
        back_transform: bool = False,
    ) -> pd.DataFrame:
        """Pool the studies with those that would make the funnel symmetric, as R's `trimfill`.

        It shows how sensitive the result is, and is no corrected estimate. As in R, a fit with
        filled studies has a z test.

        Args:
            side: The side of the funnel on which studies are missing. By default R chooses it.
            estimator: Duval and Tweedie's estimator of their number.
            level: The confidence level of the interval.
            back_transform: As in `predict`.

        Returns:
            One row, with the `side`, the number `n_filled`, and the pooled effect with its test.
        """
        query = rcode.call("meta_trim_and_fill", FIT, side, estimator, level)
        method = f"trim-and-fill sensitivity analysis (estimator {estimator})"
        return self._effects(query, level, back_transform, method=method)
