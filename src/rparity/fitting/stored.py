"""The file of a saved fit. docs/saving.md has its format."""

import json
import math
import numbers
import pickle
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rparity.base.output import write_file
from rparity.data import Source, label
from rparity.data.as_json import table_as_json
from rparity.errors import InputError, muted

if TYPE_CHECKING:
    from rparity.fitting.fit import Fit

FORMAT, VERSION = "rparity fit", 2
COMPARED = ("estimate", "std_error")


class Contents(NamedTuple):
    """`around` has the arguments of `svydesign`, `mice` or `pool`, by those names."""

    model: str
    arguments: Mapping[str, Any]
    source: Source
    around: Mapping[str, Any] = {}


def _plain(value: Any) -> Any:
    """Keys are levels, which are known by their labels. Workers belong to one process."""
    if isinstance(value, Mapping):
        return {label(key): _plain(each) for key, each in value.items()}
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, numbers.Real):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    return [_plain(each) for each in value] if is_list else value


def write(fit: "Fit", path: str | Path, *, force: bool) -> Path:
    with muted():
        table = fit.coefficients()
    # A pickle holds only the columns used, and hides the names of clusters and unused levels.
    model, arguments, source, around = pickle.loads(pickle.dumps(fit))._stored()
    provenance = fit.provenance
    contents = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": {"rparity": provenance.rparity_version, "r": provenance.r_version},
        "model": model,
        "formula": fit.formula,
        "arguments": _plain({name: value for name, value in arguments.items() if name != "jobs"}),
        **_plain(around),
        "coefficients": _plain({n: table[n] for n in ("term", *COMPARED) if n in table}),
        "data": table_as_json(source),
    }
    lines = (f'"{key}": {json.dumps(value, allow_nan=False)}' for key, value in contents.items())
    return write_file(path, "{" + ",\n".join(lines) + "}\n", force=force)


def read(path: Path) -> dict[str, Any]:
    try:
        contents = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError):
        contents = None
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved fit, or is cut short. `fit.save` writes one.")
    if contents.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path} is a saved fit of version {contents.get('version')!r}, and this rparity reads "
            f"up to version {VERSION}. Upgrade it."
        )
    return contents
