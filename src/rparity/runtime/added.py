"""The R packages that a user adds beside the pinned runtime, and the list that names them.

Each list has a folder of its own, which never changes once it is built. The list is replaced last,
so an installation is seen whole or not at all.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rparity.base.checks import checked, runs_code
from rparity.base.output import check_file, write_file
from rparity.base.paths import user_path
from rparity.errors import InputError, SetupError
from rparity.runtime.install import ready_runtime, run_installer
from rparity.runtime.locate import Runtime, locate
from rparity.runtime.lock import Locked
from rparity.runtime.system import HERE

NAME, FROM_CRAN = r"[A-Za-z][A-Za-z0-9.]*", "CRAN"
HEADING = "# R packages added to rparity. `rparity install --file` installs exactly these.\n"
_LINE = re.compile(
    r"(\w[\w.+-]*)=(\w[\w.+!-]*)=([\w.+]+) ([\w-]+) (conda|tar\.bz2|tar\.gz) ([0-9a-f]{64}) "
    rf"for ({NAME}(?:,{NAME})*)",
    re.ASCII,
)


class Added(NamedTuple):
    """A package, and those that were asked for and need it, in lower case."""

    package: Locked
    needed_by: frozenset[str]

    @property
    def name(self) -> str:
        """In lower case, as conda-forge has it, and without its `r-`."""
        return self.package.name.lower().removeprefix("r-")

    def line(self) -> str:
        return f"{self.package.line()} for {','.join(sorted(self.needed_by))}"


def parse(text: str) -> list[Added]:
    found = []
    for line in (line.strip() for line in text.splitlines() if line.strip()[:1] not in "#"):
        if not (parts := _LINE.fullmatch(line)):
            raise InputError(f"{line[:80]!r} is not a line that `rparity install --save` writes.")
        found.append(Added(Locked(*parts.groups()[:6]), frozenset(parts[7].lower().split(","))))
    return found


def as_text(packages: Iterable[Added]) -> str:
    return HEADING + "".join(f"{each.line()}\n" for each in packages)


def _listing(runtime: Runtime) -> str:
    try:
        return runtime.added_list.read_text("utf-8") if runtime.private else ""
    except FileNotFoundError:
        return ""


def listed(runtime: Runtime) -> list[Added]:
    return parse(_listing(runtime))


def holder_of(runtime: Runtime, listing: str | None = None) -> Runtime:
    """The folder of a list, by default the one in force. It is laid out as a runtime is."""
    digest = hashlib.sha256((listing or _listing(runtime)).encode()).hexdigest()[:12]
    return Runtime(HERE.python_in(runtime.added_list.with_name(digest)), private=True)


def library() -> Path | None:
    """R's library of the added packages, if there are any."""
    listing = _listing(runtime := locate())
    return holder_of(runtime, listing).r_home / "library" if listing else None


@runs_code
@checked
def install(
    *packages: str,
    file: str | Path | None = None,
    save: str | Path | None = None,
    force: bool = False,
) -> None:
    """Add R packages, with those that they need, for `r_model`, `r_test` and `evaluate_r`.

    A package is conda-forge's build for rparity's R or, failing that, CRAN's source if it needs no
    compiler. No pinned package is changed, and rparity's own models never see an added one. A
    package that is already there is left as it is, and if one cannot be had, none is added.

    Args:
        *packages: The names of the packages, such as "fixest".
        file: A list that `save` wrote. Its packages are installed at exactly those versions.
        save: A file in which to list every added package, with its version and its hash.
        force: Whether `save` may replace a file that rparity did not write.

    In R:
        `install.packages(packages)`

    Examples:
        >>> import rparity as rp
        >>> rp.install("fixest", save="r-packages.txt")
    """
    if not packages and file is None and save is None:
        raise InputError("Name the R packages to install, or a `file` that lists them.")
    if save is not None:
        check_file(save, "list of packages", force=force)
    try:
        given = [] if file is None else parse(user_path(file).read_text("utf-8-sig", "replace"))
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    if packages or given:
        _change("add", packages, as_text(given))
    if save is not None:
        write_file(save, as_text(listed(locate())), force=force)


@runs_code
@checked
def uninstall(*packages: str) -> None:
    """Remove R packages that `install` added, with those that only they needed.

    Args:
        *packages: The names of the packages.

    In R:
        `remove.packages(packages)`

    Examples:
        >>> import rparity as rp
        >>> rp.install("fixest")
        >>> rp.uninstall("fixest")
    """
    present = listed(locate())
    asked, leaving = {n for each in present for n in each.needed_by}, {*map(str.lower, packages)}
    if not packages:
        raise InputError("Name the R packages to remove. `rparity doctor` lists them.")
    for name in sorted(leaving):
        if users := [n for p in present if p.name == name for n in sorted(p.needed_by - leaving)]:
            raise InputError(f"{name} is needed by {', '.join(users)}. Remove that too.")
        if name not in asked:
            raise InputError(f"`install` was not asked for {name}. `rparity doctor` has the list.")
    _change("remove", packages)


def _change(action: str, names: Iterable[str], given: str = "") -> None:
    from rparity.base.downloads import without_password

    for name in (name for name in names if not re.fullmatch(NAME, name)):
        raise InputError(f"{name!r} is not the name of an R package. Give the name alone.")
    if not locate().private:
        raise SetupError("RPARITY_RUNTIME names another R. Manage its packages with its own tools.")
    told = run_installer(ready_runtime(), "adder", action, *names, given=given)
    if not told["finished"]:
        cause = "\n".join(told["error"] or told["output"][-10:])
        raise SetupError(without_password(f"{cause}\nThe added packages are as they were."))
