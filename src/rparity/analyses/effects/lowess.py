"""The LOWESS smoother."""

from collections.abc import Sequence
from typing import Annotated

import pandas as pd

from rparity.base.checks import Positive, Range, checked
from rparity.data import Frame
from rparity.errors import InputError
from rparity.fitting.design import Design, prepare
from rparity.fitting.outcome import with_numeric_outcome
from rparity.results import Headed
from rparity.runtime.jobs import run_aloud
from rparity.script import Code, rcode

_POINTS = Code("points")


class Lowess(Headed):
    """A smooth curve through a scatter plot. It has no standard errors or tests."""

    _main_query = rcode.call("smoothed_curve", _POINTS)
    _design: Design

    def curve(self, *, at: Sequence[float] | None = None) -> pd.DataFrame:
        """Give the height of the curve, interpolating linearly between its points.

        Args:
            at: Values of the predictor. By default, each observed value in order.

        Returns:
            A table of `predictor` and `estimate`, which is missing outside the observed range.
        """
        if at is not None and not len(at):
            raise InputError("`at` is empty. Give values of the predictor, or leave it out.")
        return self._table(rcode.call("smoothed_curve", _POINTS, at=at))

    def augment(self) -> pd.DataFrame:
        """Give the points of the scatter plot, and the curve at each.

        Returns:
            A table on the data's index, with `predictor`, `observed` and `fitted`. Rows that were
            dropped have missing values.
        """
        query = "with_gaps(points[-1], points$row, nrow(dat))"
        return self._table(query, self._design.source.index)

    @property
    def formula(self) -> str:
        """The formula, as it was checked."""
        return str(self._design.formula.text)


@checked
def lowess(
    formula: str,
    data: Frame,
    *,
    f: Positive = 2 / 3,
    iter: Annotated[int, Range(0, 1000, closed=True)] | None = None,
    repair: bool = True,
) -> Lowess:
    """Smooth an outcome along one numeric predictor, by locally weighted regression (LOWESS).

    Args:
        formula: A formula "y ~ x". The predictor needs at least five different values.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        f: The span: the proportion of the rows that each local regression uses, at most 1.
        iter: The number of robustness iterations, which downweight outliers. By default it is 3, as
            in R, but 0 for a two-valued outcome, whose rarer value they would discard. The printed
            result gives the number.
        repair: False always gives R's own numbers, so that `iter` is 3 by default for any outcome.

    Returns:
        A `Lowess`. Its `curve()` and `augment()` give tables.

    In R:
        `lowess(x, y, f, iter)`

    Examples:
        >>> import rparity as rp
        >>> stops = rp.datasets.load("datasets::cars")
        >>> rp.lowess("dist ~ speed", stops).curve(at=[10, 15, 20]).round(1)
           predictor  estimate
        0       10.0      21.3
        1       15.0      36.8
        2       20.0      56.5
    """
    if f > 1:
        raise InputError(f"`f` is a proportion of the rows, so at most 1, but is {f}.")
    design = with_numeric_outcome(prepare(formula, data, repair=repair))
    call = rcode.call("smoothed_points", design.model_frame(), f=f, iter=iter)
    plain = rcode.call("lowess", rcode.Code("x, y"), f=f, iter=iter)
    script = design.script(rcode.assign("points", call), call=plain)
    with design.diagnosing():
        query = "list(seq_len(nrow(dat))[-points$row], robustness_passes(points$observed))"
        (dropped, usual), warnings = run_aloud(script, query, None, *design.notes)
    provenance = design.provenance(dropped)
    lines = [f"LOWESS: {design.formula.text}", f"{provenance.rows_used:,} rows"]
    lines += [f"Robustness iterations: {int(usual[0]) if iter is None else iter}"]
    lines += [f"Event: {provenance.event}"] if provenance.event else []
    return Lowess(script, warnings, provenance, tuple(lines), design)
