"""Any R test that gives an `htest`."""

from typing import Any

import pandas as pd

from rparity.base.checks import Seed, checked, runs_code
from rparity.data import Frame, Source
from rparity.models.r_call import read_call
from rparity.results import table
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode


@runs_code
@checked
def r_test(
    function: str, formula: str, data: Frame, *, seed: Seed = 42, **arguments: Any
) -> pd.DataFrame:
    """Run any R test that gives an `htest`, such as a t, Wilcoxon or chi-square test.

    A test that takes no formula, such as `chisq.test`, is given the formula's variables in order,
    in the complete rows. A paired test is written "Pair(a, b) ~ 1". The formula is R code, and runs
    with your own rights on this machine.

    Args:
        function: The R function with its package, such as "stats::t.test".
        formula: An R formula, such as "len ~ supp" or "~ a + b".
        data: A pandas, polars or Arrow table.
        seed: The seed of R's random number generator, for a test that simulates.
        **arguments: The function's other arguments, as in `r_model`.

    Returns:
        A table of one row with the variables in `term`, the `test`, its `p_value`, and what else it
        has of `estimate`, `null_value`, `statistic`, `df`, `conf_low` and `conf_high`. `n_dropped`
        counts the rows with a missing value. Several estimates, such as two means, are in
        `estimate_1`, `estimate_2` and so on. The text above the table says what they are.

    In R:
        `function(formula, data = data, ...)`

    Examples:
        >>> import rparity as rp
        >>> teeth = rp.datasets.load("datasets::ToothGrowth")
        >>> found = rp.r_test("stats::t.test", "len ~ supp", teeth, var_equal=True)
        >>> found[["estimate", "statistic", "df", "p_value"]].round(3)
           estimate  statistic    df  p_value
        0       3.7      1.915  58.0     0.06
    """
    read = read_call(function, formula, Source.of(data), arguments, seed)
    call = read.of(function)
    if not read.takes_formula:
        given = {"data": Code("dat"), **read.arguments}
        call = rcode.call("test_of_columns", Code(function), read.formula, **given)
    term = " by ".join(side for side in read.sides if side != "1").replace("`", "")
    row = rcode.call("r_test_row", rcode.call("quote", call), read.columns, term)
    lines = (read.attaching, rcode.call("set.seed", seed), rcode.assign("tested", row))
    script = Script(*lines, inputs={"dat": read.frame}, call=call)
    found = run(script, "tested[-1]").value
    words = single_values(found["words"])
    if words["statistic"] == "X-squared" or "chi-squared" in words["statistic"].lower():
        words["statistic"] = "χ²"
    level = None if found["level"] is None else float(found["level"][0])
    return table(script, "tested$table", since=None, notes=read.warnings, level=level, **words)
