"""Any R function that fits a model to a formula and a table."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, Self

import pandas as pd

from rparity.base.checks import Proportion, Seed, check_call, checked, runs_code
from rparity.base.glossary import Column
from rparity.data import Frame, Source
from rparity.errors import FormulaError, InputError, Note
from rparity.fitting import DAT, FIT, Fit, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import NEWDATA, Design
from rparity.fitting.rows import on_index
from rparity.fitting.stored import Contents
from rparity.fitting.wording import OF_REML, Fact, Wording
from rparity.formula import Formula
from rparity.formula.grammar import PLAIN
from rparity.formula.syntax import Node
from rparity.formula.tree import Side, Tree, Variable
from rparity.models.r_call import Call, as_code, read_call
from rparity.results import description_of, table
from rparity.results.provenance import FrozenDict, Provenance
from rparity.runtime import added
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import package_versions, run
from rparity.runtime.locate import locate
from rparity.script import Script, rcode

_UNCHECKED = "rparity has not checked this model. Its numbers are those of {}, with no repair."
_COLUMNS: dict[str, str | Column] = {
    "within_r_squared": Column("R-squared within the fixed effects", "Within R²", at_foot=23),
    "pseudo_r_squared": Column("The pseudo-R-squared that broom gives", "Pseudo-R²", at_foot=24),
    "estimate_*": "One of the several estimates of a test, such as the mean of a group",
    "null_value": "The value of the estimate under the null hypothesis",
}


class OwnCall(Design):
    """Only the package reads its formula. `arguments` has the line that attaches that package."""

    other_causes = ("a reason of the package's own",)

    def setup(self) -> list[str]:
        return [str(self.arguments["attaching"])]

    def diagnosing(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()

    def provenance(self, dropped: Any, **facts: Any) -> Provenance:
        listed, versions = added.listed(locate()), package_versions()
        if asked := [each.name for each in listed if each.name in each.needed_by]:
            found = run(Script(*self.setup()), rcode.call("package_versions", asked)).value
            versions = versions | single_values(found)
        facts["added_packages"] = tuple(each.line() for each in listed)
        return super().provenance(dropped, packages=FrozenDict(versions), **facts)


class OwnQuery(Script):
    is_users_code = True


class RModelFit(Fit):
    """A model that `r_model` fitted, whose tables are those of its package's own methods."""

    _columns = _COLUMNS
    _plain_table = ""
    declaration = can.Declaration(
        "r_function_model",
        PLAIN,
        (
            can.TermTests(("F", "LR", "Wald")),
            can.Parameters(),
            can.Means("the outcome, on marginaleffects' default scale"),
            can.Grid(can.on_either_scale),
        ),
        by_optimizer=True,
    )

    def coefficients(self, *, level: Proportion = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The coefficient table of R's `summary()`, with the intervals of `confint()`.

        Where the summary has no such table, it is that of `broom::tidy` or `lmtest::coeftest`.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits.
                `std_error` and `statistic` stay as they are.

        Returns:
            A DataFrame with `term`, `estimate`, `std_error`, `statistic`, `p_value`, `conf_low` and
            `conf_high`, and `df` if the tests are t tests. What the package does not give is NaN.
        """
        return self._table(
            rcode.call("model$coefficients", FIT, level=level),
            level=level,
            exponentiate=exponentiate,
            is_coefficients=True,
            estimate="exponentiated " * exponentiate + "coefficient",
            interval="R's confint",
            statistic=self._wording({}).statistic,
        )

    def predict(self, newdata: Frame | None = None, **arguments: Any) -> pd.DataFrame:
        """Predictions by the package's own `predict()`, on its own default scale.

        They are refused if that method does not give the fitted values for the fit's own rows.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's data.
            **arguments: Those of the package's method, such as `type="response"`.

        Returns:
            A DataFrame on the index of those rows, with the prediction in `estimate`. Where a row
            has several values, each has a line, and is named in `response`.
        """
        design = self._design
        rows, predictors = design.source, design.formula.predictor_columns()
        own_rows = rcode.call("complete_rows", DAT, predictors)
        script = self._script.then(rcode.call("require_own_predictions", FIT, DAT, own_rows))
        if newdata is not None:
            rows = Source.of(newdata, "newdata")
            names = [name for name in design.formula.columns if name in rows or name in predictors]
            script = script.then(inputs={"newdata": design.conform(rows, names)})
        texts: list[str] = []
        as_code(arguments, texts)
        given = rcode.call("list", **as_code(arguments, [], [f"({text}\n)" for text in texts]))
        new = DAT if newdata is None else NEWDATA
        query = rcode.call("model$predict", FIT, DAT, new, predictors, rcode.call("quote", given))
        scale = "" if "type" in arguments else ", on the package's default scale"
        method = f"R's predict{given.removeprefix('list')}{scale}"
        return on_index(table(script, query, since=self._script, method=method), rows)

    def evaluate_r(self, code: str) -> pd.DataFrame:
        """Run your own R code on the package's object, for what no other method gives.

        Args:
            code: R code in which `fit` is that object, such as "fitstat(fit, 'ivf1')". Its value
                must be a data frame, a matrix, a vector or a list, of which the numbers are kept.

        Returns:
            A DataFrame with R's own columns. Row names, or a vector's names, become `term`.
        """
        parsed = rcode.call("str2lang", f"{{{code}\n}}")
        line = rcode.assign("own", rcode.call("r_model_evaluate", FIT, parsed))
        return table(OwnQuery(line, parent=self._script), "own", since=self._script)

    def _main_table(self) -> pd.DataFrame:
        return self.coefficients()

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        said = single_values(run(self._script, "r_model_words(fit)").value)
        return Wording(
            f"Model by {self._recipe.arguments['name']}",
            *(said["statistic"], "", ""),
            reading=f"{said['formula']} {said['choices']}".strip(),
            facts=(Fact("", said["choices"]),) * bool(said["choices"]),
            measures=OF_REML if said["is_reml"] else {},
            errors=description_of(self).errors,
        )

    def _diagnostics(self) -> Sequence[str]:
        return ()

    def _under(self, repair: bool) -> Self:
        if repair:
            raise InputError("A fit of r_model has no repairs. Leave `repair` out.")
        return self

    def _stored(self) -> Contents:
        raise InputError(
            "A fit of r_model runs R code, and a saved fit holds none. Keep its script, from "
            "r_code() or export(), which gives the same numbers in R."
        )


def _described(read: Call, set_aside: Sequence[str] = ()) -> Formula:
    """For write-ups: each side is one variable, known only by its text and its columns.

    Those that are `set_aside` are predictors, but in no term.
    """

    def whole(text: str, names: list[str]) -> Variable:
        symbols = tuple(Node("symbol", name) for name in names)
        is_a_column = len(names) == 1 and text.strip("`") == names[0]
        return Variable(
            symbols if is_a_column else (Node("constant", text, "", len(names)), *symbols)
        )

    outcome, every = map(whole, read.sides, read.symbols)
    rest = whole(read.sides[1], [name for name in every.symbols if name not in set_aside])
    side = Side((Node("symbol", rest.text),), {rest.text: rest, "": every})
    has_dot = "." in read.sides[1].split()
    dot = tuple(name for name in read.columns if has_dot and name not in outcome.symbols)
    return Formula(Tree(read.formula, outcome, (side,), PLAIN), outcome, read.columns, dot)


def call_r(
    formula: str, data: Frame, *, name: str, arguments: Mapping[str, Any], repair: bool = True
) -> RModelFit:
    """`r_model` as a function of a formula and a table, which is what a `Model` holds.

    `repair` is that of `pool`, for Rubin's rules. The fit itself has none.
    """
    check_call(r_model, name, formula, data, **arguments)
    source, given = Source.of(data), dict(arguments)
    seed = given.pop("seed", 42)
    read = read_call(name, formula, source, given, seed)
    if len(read.sides) < 2:
        raise FormulaError(f"{formula!r} has no outcome to the left of `~`.")
    notes = (*read.warnings, Note.of(_UNCHECKED.format(name)))
    setup: dict[str, object] = {"attaching": read.attaching}
    design = OwnCall(source, _described(read), read.frame, None, setup, {}, {}, notes, repair=False)
    call = read.of(name)
    native = rcode.assign("fit", rcode.call("on_plain_text", rcode.call("quote", call)))
    recipe = Recipe(call_r, {"name": name, "seed": seed})
    fit = RModelFit._estimate(recipe, design, call, plain=[rcode.call("set.seed", seed), native])
    set_aside = list(run(fit._script, "as.character(fit$own$set_aside)").value)
    return replace(fit, _design=replace(design, formula=_described(read, set_aside)))


@runs_code
@checked
def r_model(
    function: str, formula: str, data: Frame, *, seed: Seed = 42, **arguments: Any
) -> RModelFit:
    """Fit a model by any R function that takes a formula and a table.

    Every number is what the package's own methods give, and rparity neither checks nor repairs it.
    The formula and any `r()` text are R code, which runs with your own rights on this machine:
    never pass code that you do not trust. Text in the data never runs.

    Args:
        function: The R function with its package, such as "nlme::lme". `install` adds packages.
        formula: The formula as that function takes it.
        data: A pandas, polars or Arrow table. R is given all its columns, and so is the script.
        seed: The seed of R's random number generator, which is set before the fit.
        **arguments: The function's other arguments, under R's names, with `_` for `.`. A list
            becomes a vector, a dict a named list and None `NULL`. `r("~ 1 | g")` marks R code.

    Returns:
        An `RModelFit`. A table for which the package has no method is refused, by that method's
        name.

    In R:
        `library(package)`, and then `function(formula, data = data, ...)`

    Examples:
        >>> import rparity as rp
        >>> teeth = rp.datasets.load("nlme::Orthodont")
        >>> fit = rp.r_model("nlme::lme", "distance ~ age", teeth, random=rp.r("~ 1 | Subject"))
        >>> fit.coefficients()[["term", "estimate", "std_error", "df"]].round(3)
                  term  estimate  std_error    df
        0  (Intercept)    16.761      0.802  80.0
        1          age     0.660      0.062  80.0
    """
    return call_r(formula, data, name=function, arguments={"seed": seed, **arguments})
