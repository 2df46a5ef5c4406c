"""The tables of estimated marginal means and trends, and of their contrasts."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion, Seed
from rparity.data import Label, label
from rparity.errors import InputError
from rparity.fitting.contrasts import ContrastMatrix
from rparity.results import Computation, Headed, description_of
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

Family = Literal[
    "pairwise", "revpairwise", "trt_vs_ctrl", "consec", "poly", "eff", "del_eff", "mean_chg",
    "helmert",
]  # fmt: skip
Adjustment = Literal[
    "none", "tukey", "dunnettx", "sidak", "scheffe", "bonferroni", "holm", "hochberg", "hommel",
    "BH", "BY", "fdr", "mvt",
]  # fmt: skip
_MEANS = Code("means")
_MOST_PAIRS = 10_000


class GridResult(Headed):
    """Estimates over a reference grid. Its script binds `means`."""

    _on_response: bool
    _specs: list[str]
    _by: list[str]
    _trend: str | None
    _plain_call: Code | None

    def _plain(self, level: float, adjust: str | None, **contrast: object) -> tuple[Code, ...]:
        """The same table by emmeans' own calls."""
        found, scale = self._plain_call, "response" if self._on_response else None
        if found is None:
            return ()
        found = rcode.call("emmeans::contrast", found, **contrast) if contrast else found
        found = rcode.call("summary", found, infer=True, level=level, adjust=adjust, type=scale)
        names = {"specs": self._specs or None, "by": self._by or None}
        return (rcode.call("marginal_rows", found, **names, contrasts=bool(contrast) or None),)

    def _estimates(
        self, level: float = 0.95, adjust: str = "none", seed: int = 42, across_groups: bool = False
    ) -> Code:
        given = {"seed": seed, "across_groups": across_groups or None}
        return rcode.call("marginal_estimates", _MEANS, level, adjust, **given)

    def contrasts(
        self,
        method: Family | ContrastMatrix = "pairwise",
        *,
        reference: Label | None = None,
        adjust: Adjustment | None = None,
        across_groups: bool = False,
        differences: bool = False,
        interaction: bool | Sequence[Family] = False,
        level: Proportion = 0.95,
        seed: Seed = 42,
    ) -> pd.DataFrame:
        """Compare the estimates within each `by` group, as `emmeans::contrast` does.

        Args:
            method: One of the contrast methods of emmeans, or your own contrasts by name, each a
                mapping from levels to weights. Levels are written as in the column `level`, and one
                that is left out has weight 0.
            reference: The level that "trt_vs_ctrl" compares the others with. By default, the first.
            adjust: The adjustment for multiple comparisons. By default it is the method's own, such
                as Tukey's for "pairwise".
            across_groups: Adjust for the tests of all the groups together, as `summary(by = NULL)`
                does in R.
            differences: With scale="response", compare by differences, as after `regrid` in R.
                Otherwise a log or logit scale that is transformed back gives ratios.
            interaction: Give interaction contrasts. True applies `method` along each factor of
                `specs` in turn, and a list names a method for each. As in R, they are not adjusted
                unless you ask.
            level: The confidence level of the intervals.
            seed: The seed of R's random number generator, for the adjustment "mvt".

        Returns:
            A table with a row for each `contrast` in each `by` group: `estimate`, `std_error`,
            `df`, `statistic`, `p_value`, `conf_low`, `conf_high`, and the `adjust` applied.

        Examples:
            >>> import rparity as rp
            >>> looms = rp.datasets.load("datasets::warpbreaks")
            >>> means = rp.emmeans(rp.lm("breaks ~ wool + tension", looms), "tension")
            >>> means.contrasts()[["contrast", "estimate", "p_value", "adjust"]].round(3)
              contrast  estimate  p_value adjust
            0    L - M    10.000    0.034  tukey
            1    L - H    14.722    0.001  tukey
            2    M - H     4.722    0.447  tukey
        """
        families = [method] * interaction if isinstance(interaction, bool) else list(interaction)
        if families and (reference is not None or not isinstance(method, str)):
            raise InputError("`interaction` takes families of contrasts, and no `reference`.")
        if not isinstance(interaction, bool) and (method != "pairwise" or not families):
            raise InputError("List a family for each factor in `interaction`, and no `method`.")
        if reference is not None and method != "trt_vs_ctrl":
            raise InputError('`reference` applies only with method="trt_vs_ctrl".')
        if differences and not self._on_response:
            raise InputError('`differences` applies only to estimates with scale="response".')
        if all(family in ("pairwise", "revpairwise") for family in families or [method]):
            self._check_pairs()
        query = rcode.call(
            "marginal_contrasts",
            _MEANS,
            _method_in_r(method),
            reference=reference,
            adjust=adjust,
            across_groups=across_groups or None,
            level=level,
            differences=differences,
            seed=seed,
            interaction=list(map(_method_in_r, families)) or None,
        )
        plain = self._plain(level, adjust, method=_method_in_r(method), ref=reference)
        # A ratio of ratios is not a hazard ratio.
        own: dict[str, Any] = {"estimate": ""} if families else {}
        if trend := self._trend:
            own["estimate"] = f"contrast of the slopes of {description_of(self).label(trend)}"
        found = self._table(query, level=level, plain=plain, **own)
        if not (differences or self._trend or found["measure"].eq("ratio").all()):
            found.attrs["description"].pop("back_transformed", None)  # These could not be.
        return found

    def joint_tests(self) -> pd.DataFrame:
        """Test each main effect and interaction of `specs` within each `by` group.

        They are the Wald tests of `emmeans::joint_tests`, which rounds the statistic to three
        decimals. With `by` they are tests of simple effects. They are not adjusted for their
        number.

        Returns:
            A table with a row for each `term` in each `by` group: `df`, `df_denominator`, the F
            `statistic` and its `p_value`. Where `df_denominator` is infinite the statistic is
            chi-squared. A term that the model makes zero has no row.

        Examples:
            >>> import rparity as rp
            >>> looms = rp.datasets.load("datasets::warpbreaks")
            >>> means = rp.emmeans(rp.lm("breaks ~ wool * tension", looms), "tension", by="wool")
            >>> means.joint_tests()[["term", "by", "df", "statistic"]]
                  term        by   df  statistic
            0  tension  wool = A  2.0     10.312
            1  tension  wool = B  2.0      2.375
        """
        scale = description_of(self).method
        if self._on_response and run(self._script, 'length(means$grid@misc[["tran"]])').value[0]:
            scale = "before the means are transformed back"
        slopes = f" of the slopes of {description_of(self).label(self._trend or '')}"
        method = ", ".join(filter(None, ["joint Wald tests" + slopes * bool(self._trend), scale]))
        own: dict[str, Any] = {} if self._trend else {"back_transformed": ""}
        return self._table("marginal_joint_tests(means)", method=method, **own)

    def _check_pairs(self) -> None:
        """The estimates are computed only if the size of the grid does not settle it."""
        if math.comb(int(run(self._script, "nrow(means$grid@grid)").value[0]), 2) <= _MOST_PAIRS:
            return
        levels = self._shown()["level"]
        if (pairs := len(levels) * (levels.nunique() - 1) // 2) > _MOST_PAIRS:
            raise InputError(
                f"There are {pairs:,} pairs of estimates to compare; the limit is {_MOST_PAIRS:,}. "
                'Keep fewer levels with `at`, or use a `method` such as "trt_vs_ctrl" or "eff".'
            )

    def _main(self) -> Computation:
        return Computation(self._script, self._estimates(), plain=self._plain(0.95, "none"))


def _method_in_r(method: str | ContrastMatrix) -> object:
    if isinstance(method, str):
        return method if method == "mean_chg" else method.replace("_", ".")
    if not method or not all(any(weights.values()) for weights in method.values()):
        raise InputError("`method` needs at least one contrast, each with a weight other than 0.")
    return {name: {label(k): v for k, v in weights.items()} for name, weights in method.items()}


class MarginalMeans(GridResult):
    """Estimated marginal means."""

    def means(
        self,
        *,
        level: Proportion = 0.95,
        adjust: Adjustment = "none",
        across_groups: bool = False,
        seed: Seed = 42,
    ) -> pd.DataFrame:
        """Give the estimated marginal means. Each is tested against zero on the link scale.

        Args:
            level: The confidence level of the intervals.
            adjust: The adjustment for multiple comparisons within each `by` group.
            across_groups: Adjust for the tests of all the groups together, as `summary(by = NULL)`
                does in R.
            seed: The seed of R's random number generator, for the adjustment "mvt".

        Returns:
            A table with a row for each `level` in each `by` group: `estimate`, `std_error`, `df`,
            `statistic`, `p_value`, `conf_low` and `conf_high`.
        """
        query = self._estimates(level, adjust, seed, across_groups)
        return self._table(query, level=level, plain=self._plain(level, adjust))


class MarginalTrends(GridResult):
    """Estimated marginal slopes."""

    def trends(
        self,
        *,
        level: Proportion = 0.95,
        adjust: Adjustment = "none",
        across_groups: bool = False,
        seed: Seed = 42,
    ) -> pd.DataFrame:
        """Give the estimated marginal slopes. Each is tested against zero.

        Args:
            level: The confidence level of the intervals.
            adjust: The adjustment for multiple comparisons within each `by` group.
            across_groups: Adjust for the tests of all the groups together, as `summary(by = NULL)`
                does in R.
            seed: The seed of R's random number generator, for the adjustment "mvt".

        Returns:
            A table with a row for each `level` in each `by` group: `estimate`, `std_error`, `df`,
            `statistic`, `p_value`, `conf_low` and `conf_high`.
        """
        query = self._estimates(level, adjust, seed, across_groups)
        return self._table(query, level=level, plain=self._plain(level, adjust))
