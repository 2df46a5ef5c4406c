"""The texts' analyses, as worked examples of the public interface.

A module bears the name of a section of `reference_outputs/documented/` or `published/`. Each of its
public generator functions is a case, and yields (id without the section, value). A Series stands
for its cells, as `<id>.<label>`, and a frame for its rows; the cells that no text prints are passed
over. A value that the text prints as a percentage is yielded as a proportion.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

Numbers = Iterator[tuple[str, Any]]

# The texts' other words for rparity's labels. An estimate mostly has the id of its row.
_WORDS: dict[Any, tuple[str, ...]] = {
    "estimate": ("",),
    "std_error": ("se",),
    "statistic": ("t", "t_value", "z", "z_value", "f", "f_statistic", "chisq", "lr_chisq", "lrt"),
    "p_value": ("p", "f_p_value"),
    "conf_low": ("ci_low",),
    "conf_high": ("ci_high",),
    "df": ("df1", "f_df1", "model_df", "n_slopes"),
    "df_residual": ("df2", "f_df2", "residual_df"),
    "df_null": ("null_df",),
    "n_obs": ("n",),
    "r_squared": ("r2",),
    "adj_r_squared": ("adj_r2",),
    "log_lik": ("loglik",),
    "branchStation": ("station",),
}


def cells(name: str, value: Any) -> Numbers:
    """Each cell of what a case yields, under every id that a text may give it."""
    if not isinstance(value, pd.Series | pd.DataFrame):
        yield name, value
        return
    for label, part in value.iterrows() if isinstance(value, pd.DataFrame) else value.items():
        for word in (label, *_WORDS.get(label, ())):
            yield from cells(f"{name}.{word}", part)
