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
    """The fields of its `case.json`, which docs/suite.md describes."""

    name: str
    family: str
    probes: str
    model: str
    formula: str
    options: dict[str, Any]
    table: dict[str, Any]
    levels: dict[str, list[str]]
    r_call: str
    r_default_is_wrong: str | None
    answer: dict[str, Any]
    files: dict[str, str]
    _stored: dict[str, str] = field(compare=False)

    def read(self, file: str = "data") -> pd.DataFrame:
        """One of its `files`.

        Args:
            file: "data", "matrix", "zero_matrix" or "outcome".
        """
        if file not in self._stored:
            raise InputError(f"{self.name} has no {file!r}, but {listing(self._stored)}.")
        return pd.read_csv(FOLDER / "tables" / self._stored[file], float_precision="round_trip")

    def __repr__(self) -> str:
        return f"Case {self.name}: {self.r_call}"


def reference_of(case: Case) -> Path:
    return FOLDER / "references" / f"{case.name}.json"


def cases() -> list[Case]:
    """Every case of the suite."""
    found = []
    for fields in json.loads((FOLDER / "cases.json").read_bytes()):
        stored = fields.pop("files")
        files = {name: f"{name}.csv" for name in stored} | {"reference": "reference.json"}
        found.append(Case(**fields, files=files, _stored=stored))
    return found


@checked
def export(folder: str | Path, *, force: bool = False) -> list[Case]:
    """Write each case as `<case>/case.json` beside its data and R's answer. Returns the cases.

    Args:
        folder: Where to write; it is made if need be.
        force: Replace files of those names even if no export wrote them.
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
