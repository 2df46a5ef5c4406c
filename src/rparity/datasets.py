"""Named data sets: those of the two texts that rparity is checked against, and R packages' own."""

import hashlib
import io
from typing import NamedTuple

import pandas as pd

from rparity.base import settings
from rparity.base.checks import checked
from rparity.base.paths import sha256_of
from rparity.errors import InputError, SetupError, suggestion
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import remedy_for, run
from rparity.runtime.sessions import attaching
from rparity.script import Script, rcode

__all__ = ["load"]


class _Published(NamedTuple):
    file: str
    url: str
    sha256: str


# Neither file carries a licence, so each is fetched from its source and never redistributed.
_CAFE = _Published(
    "cafe.csv",
    "https://raw.githubusercontent.com/Forevener/DataSuite2-Docs/"
    "e7f331164be1b934ac87ea76313831bf211d26ae/examples/cafe.csv",
    "066bb56125c5adcc0ac35abe55bfba68a22eba32d2794930b7b86bbc9118e8f2",
)
_MANAGERS = _Published(
    "managers.csv",
    "https://raw.githubusercontent.com/angelgardt/hseuxlab-wlm2021/"
    "cd33a36415acd3861d1ae7561c3f068cc5955c4a/book/wlm2021-book/data/managers.csv",
    "951f96d3bcdc814208b74e5b0f6c8508457ffa80eb3f8f88fa121ef866e36fc5",
)
_FILES = {"cafe": _CAFE, "cafe_with_outlier": _CAFE, "managers": _MANAGERS}
_CAFE_OUTLIER_ROW = 135


@checked
def load(name: str, *, raw: bool = False) -> pd.DataFrame:
    """Load an example data set: one from an R package, or one that the tutorials use.

    The tutorials' data sets come from two published texts, and are downloaded at first use.

    Args:
        name: "package::name" for a data set of a pinned or added R package, such as
            "MASS::birthwt"; or "cafe", "cafe_with_outlier" or "managers".
        raw: Whether to give a text's file as it was published, without the corrections that the
            text makes. It does not apply to R's data sets.

    Returns:
        A pandas DataFrame. R's factors become Categoricals with their levels in the same order,
        and its row names become the index.

    In R:
        `data(name, package = "package")`

    Examples:
        >>> import rparity as rp
        >>> rp.datasets.load("datasets::ToothGrowth").head(3)
            len supp  dose
        0   4.2   VC   0.5
        1  11.5   VC   0.5
        2   7.3   VC   0.5
    """
    if "::" in name:
        if raw:
            raise InputError(f"`raw` applies to the texts' data sets, not to {name!r}.")
        return _from_r(*name.split("::", 1))
    if name not in _FILES:
        raise InputError(
            f"There is no data set {name!r}. {suggestion(name, _FILES)} "
            "R's own are named with their package, as 'datasets::mtcars'."
        )
    frame = pd.read_csv(io.BytesIO(_fetch(_FILES[name])), float_precision="round_trip")
    if raw:
        return frame
    if name == "managers":
        return frame.iloc[:, 2:].assign(lvl=frame["lvl"].map({"Сотрудник": 0, "Менеджер": 1}))
    frame["branch"] = frame["branch"].map({1: "Riverside", 2: "Station"})
    frame["age"] = frame["age"].where(frame["age"] != 999)
    if name == "cafe":
        frame["spend_after"] = frame["spend_after"].where(frame.index != _CAFE_OUTLIER_ROW)
    return frame


def _from_r(package: str, name: str) -> pd.DataFrame:
    query = rcode.call("package_data", package, name)
    if (found := run(None, query).value) is None:
        found = run(Script(attaching()), query).value
    if found is None:
        raise InputError(f"The runtime has no R package {package!r}. {remedy_for(package)}")
    if "known" in found:
        advice = suggestion(name, found["known"])
        raise InputError(f"The R package {package} has no data set {name!r}. {advice}")
    frame: pd.DataFrame = found["table"]
    if found["row_names"] is not None:
        frame.index = pd.Index(found["row_names"].tolist())
    if contrasts := single_values(found["contrasts"]):
        frame.attrs["contrasts"] = contrasts
    return frame


def _fetch(published: _Published) -> bytes:
    folder = settings.data_folder()
    if folder is None:
        return _download(published)
    path = folder / published.file
    try:
        content = path.read_bytes()
    except OSError as error:
        raise SetupError(
            f"RPARITY_DATA names {folder}, but {published.file} cannot be read there "
            f"({error.strerror}). Unset it to download the file."
        ) from None
    if hashlib.sha256(content).hexdigest() != published.sha256:
        raise SetupError(f"{path} is not the published file: its SHA-256 differs.")
    return content


def _download(published: _Published) -> bytes:
    from rparity.base.downloads import download

    path = settings.home() / "data" / published.file
    try:
        if sha256_of(path) != published.sha256:
            path.parent.mkdir(parents=True, exist_ok=True)
            download(published.url, path, published.sha256)
    except (OSError, SetupError) as error:
        raise SetupError(
            f"{published.file} could not be downloaded: {error}. Save it in a folder, and name "
            "that in RPARITY_DATA."
        ) from None
    return path.read_bytes()
