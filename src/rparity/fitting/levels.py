"""A user's value among the levels that R named."""

from collections.abc import Collection
from contextlib import suppress
from numbers import Real

from rparity.data.snapshot import label


def level_name(value: object, levels: Collection[str]) -> str:
    """The level that stands for `value`, or the value's own label if there is none.

    R names a number in 15 digits and in its shortest form, so that 100000 becomes "1e+05".
    """
    name = label(value)
    if name in levels or not isinstance(value, Real) or isinstance(value, bool):
        return name
    for level in levels:
        with suppress(ValueError):
            if float(level) in (float(value), float(f"{float(value):.15g}")):
                return level
    return name
