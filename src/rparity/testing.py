"""Checks against R for other projects' test suites."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rparity.base.checks import check_call
from rparity.base.paths import user_path
from rparity.errors import InputError
from rparity.parity.compare.comparison import Names, References, compared
from rparity.parity.compare.judging import PRINTED, Tolerance
from rparity.parity.compare.verdict import Comparison
from rparity.parity.record.fingerprints import request_beside
from rparity.parity.record.recording import Results, record
from rparity.parity.reference.storage import read_reference
from rparity.pytest_plugin import NOTES, OPTION, RUNS

__all__ = ["assert_matches_r"]


def assert_matches_r(
    candidate: Any,
    reference: References,
    *,
    source: str | Path | Callable[[], Results] | None = None,
    table: str | None = None,
    tolerance: Tolerance | None = None,
    terms: Mapping[str, str] | Sequence[str] | None = None,
    columns: Mapping[str, str | None] | None = None,
    require: Names = (),
    allow: Names = (),
    shared_draws: bool | None = None,
) -> Comparison:
    """Assert, in a test, that your program's numbers agree with R's.

    If `compare` does not pass them, it raises `AssertionError` with the cells that differ and the
    cause. A recorded file also fails if its request has been edited since it was recorded. pytest's
    summary lists what each passing comparison allowed or did not compare.

    Args:
        candidate: Your program's numbers, in any form that `compare` takes, such as a table, a dict
            of estimates, or a statsmodels or scikit-learn fit.
        reference: R's numbers: the path of a recorded file, which needs no R; or a result or table.
        source: What `pytest --rparity-record` records the file from: a request, or a function that
            returns results. By default, the YAML file of the same name beside it.
        table: The name of the reference's table, such as "model.glance". By default, the one with
            the candidate's columns and terms.
        tolerance: A relative tolerance for all columns, or one for each by name. It applies where
            it is wider than the recorded tolerance.
        terms: R's name for each term that the candidate names differently; or for a scikit-learn
            model, the names of its features in order.
        columns: The reference's name for each column that the candidate names differently, or None
            to leave a column out.
        require: The names of the reference's columns that the candidate must have.
        allow: The names of causes of differences to accept, such as "z for t".
        shared_draws: Whether the candidate used R's random folds or resamples, so that it must
            match R exactly and not only within Monte Carlo error. By default, True if they were
            recorded.

    Returns:
        The `Comparison`, which has passed. Its `table` has a row for each cell that was compared.

    Examples:
        >>> import rparity as rp
        >>> from rparity.testing import assert_matches_r
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> reference = rp.record(rp.lm("mpg ~ wt", cars), "fuel.json")
        >>> assert_matches_r({"Intercept": "37.285", "wt": "-5.344"}, "fuel.json").passed
        True
    """
    options = dict(locals())
    __tracebackhide__ = True
    # Not by @checked, whose frame pytest would print in place of the caller's.
    check_call(assert_matches_r, **options)
    del options["source"]
    if isinstance(reference, str | Path):
        path = user_path(reference).absolute()
        if RUNS and (recorded := RUNS[-1]) is not None and not recorded.get(path):
            recorded[path] = _record_afresh(path, source)
        if not path.exists():
            raise InputError(
                f"{path} does not exist. Put its request beside it as {path.stem}.yaml, or pass "
                f"`source`, and run pytest {OPTION}."
            )
    elif source is not None:
        raise InputError("`source` applies only when the reference is the path of a file.")
    request = user_path(source) if isinstance(source, str | Path) else None
    verdict = compared(**options, request=request)
    if not verdict.passed:
        raise AssertionError(repr(verdict))
    if RUNS:
        NOTES.extend(note for note in verdict.notes if note != PRINTED)
    return verdict


def _record_afresh(path: Path, source: str | Path | Callable[[], Results] | None) -> bool:
    source = source or (path if path.is_dir() else request_beside(path))
    if source is None:
        return False
    options: Mapping[str, Any] = {}
    with suppress(InputError):  # A file that is absent or damaged is recorded afresh.
        options = read_reference(path).options
    record(source() if callable(source) else source, path, **options)
    return True
