"""The cases that ship with rparity, and the files that a maintainer gets of them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from rparity.base.checks import checked
from rparity.base.output import Folder
from rparity.base.resources import REFERENCE_OUTPUTS
from rparity.errors import InputError, listing

FOLDER = REFERENCE_OUTPUTS / "suite"
FORMAT = {"format": "rparity-case", "version": 1}


@dataclass(frozen=True, repr=False)
class Case:
    """One case of the conformance suite: a model, its data and the layout of R's answer.

    Its fields are those of its `case.json`, which docs/suite.md describes.
    """

    name: str
    family: str
    probes: str
    features: list[str]
    model: str
    formula: str
    options: dict[str, Any]
    table: dict[str, Any]
    levels: dict[str, list[str]]
    r_call: str
    r_table: str
    r_default_is_wrong: str | None
    answer: dict[str, Any]
    files: dict[str, str]
    _stored: dict[str, str] = field(compare=False)

    def read(self, file: str = "data") -> pd.DataFrame:
        """Read one of the case's tables.

        Args:
            file: "data" for every row of the data, "matrix" for the model matrix, "zero_matrix" for
                that of a model's zero part, or "outcome" for the outcome, weights and offset.

        Returns:
            The table, as a DataFrame.
        """
        if file not in self._stored:
            raise InputError(f"{self.name} has no {file!r}, but {listing(self._stored)}.")
        return pd.read_csv(FOLDER / "tables" / self._stored[file], float_precision="round_trip")

    def __repr__(self) -> str:
        return f"Case {self.name}: {self.r_call}"


def reference_of(case: Case) -> Path:
    return FOLDER / "references" / f"{case.name}.json"


def cases() -> list[Case]:
    """List the cases of the conformance suite. It needs no R.

    Returns:
        A `Case` for each, with its `name`, `model`, `formula` and `r_call`. Its `read()` gives the
        data.

    Examples:
        >>> from rparity import suite
        >>> case = suite.cases()[0]
        >>> case.name, case.model, case.formula
        ('lm-plain', 'lm', 'y ~ x + z + g')
    """
    found = []
    for fields in json.loads((FOLDER / "cases.json").read_bytes()):
        stored = fields.pop("files")
        files = {name: f"{name}.csv" for name in stored} | {"reference": "reference.json"}
        found.append(Case(**fields, files=files, _stored=stored))
    return found


@checked
def export(folder: str | Path, *, force: bool = False) -> list[Case]:
    """Write the cases of the conformance suite as files, for a program in any language.

    Each case gets a folder, with `case.json` beside its data and R's answer. It needs no R.

    Args:
        folder: The folder to write into. It is created if it does not exist.
        force: Whether to replace files of the same names that no export wrote.

    Returns:
        The cases that were written, each as a `Case`.

    Examples:
        >>> from rparity import suite
        >>> list(suite.export("cases")[0].files.values())
        ['data.csv', 'matrix.csv', 'outcome.csv', 'reference.json']
    """
    files: dict[str, str | bytes] = {}
    for case in (every := cases()):
        fields: dict[str, Any] = FORMAT | asdict(case)
        sources = {name: FOLDER / "tables" / own for name, own in fields.pop("_stored").items()}
        for name, source in (sources | {"reference": reference_of(case)}).items():
            files[f"{case.name}/{case.files[name]}"] = source.read_bytes()
        files[f"{case.name}/case.json"] = json.dumps(fields, indent=1, ensure_ascii=False) + "\n"
    Folder(folder, "suite export", force=force).write(files)
    return every
