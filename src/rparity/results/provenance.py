"""Where a result came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from rparity import __version__
from rparity.runtime.jobs import about_runtime, package_versions


class FrozenDict(dict[str, str]):
    """A dict that cannot change, and that pickles and serializes as any other."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("A result's provenance cannot be changed.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


def _about(name: str) -> Any:
    return field(default_factory=lambda: about_runtime()[name])


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The software versions, seed, data and coding behind a result.

    Attributes:
        data_hash: The SHA-256 hash of the columns that were used.
        rows_used: The number of rows that were used.
        rows_dropped: The positions of the other rows, counted from 0.
        seed: The seed of R's random number generator, if the result needed one.
        event: The value of the outcome or the status that was modelled as the event, if any.
        reference_levels: The reference level of each factor that has one.
        contrasts: R's name for the contrasts of each factor, or "custom".
        rparity_version: The version of rparity.
        r_version: The version of R.
        blas: The linear algebra library that R used.
        runtime: The Python that embeds R: the private one, or the one in `RPARITY_RUNTIME`.
        packages: The version of each pinned R package, and for `r_model` of each added one.
        added_packages: For `r_model`, the packages that `install` had added: each one's name,
            version and hash, as a line of the file from which `install` gives the same ones.
    """

    data_hash: str
    rows_used: int
    rows_dropped: tuple[int, ...] = field(default=(), repr=False)
    seed: int | None = None
    event: str | None = None
    reference_levels: Mapping[str, str] = field(default_factory=FrozenDict)
    contrasts: Mapping[str, str] = field(default_factory=FrozenDict)
    rparity_version: str = __version__
    r_version: str = _about("r_version")
    blas: str = _about("blas")
    runtime: str = _about("python")
    packages: Mapping[str, str] = field(default_factory=lambda: FrozenDict(package_versions()))
    added_packages: tuple[str, ...] = ()

    def facts(self) -> dict[str, Any]:
        """The facts that rparity's write-ups take from the provenance.

        Returns:
            A dict of the numbers of rows used and dropped, the reference levels and the contrasts.
        """
        return {
            "rows_used": self.rows_used,
            "rows_dropped": len(self.rows_dropped),
            "references": dict(self.reference_levels),
            "codings": dict(self.contrasts),
        }
