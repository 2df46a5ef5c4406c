"""A script: data and steps of R text. It is all that a result needs to be computed again."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from rparity.data import Snapshot
from rparity.script.rcode import seed_in


class Fitting(NamedTuple):
    """Of a step that binds `fit`. Any `plain` lines do so by the package's call alone."""

    plain: tuple[str, ...]
    by_optimizer: bool


class Script:
    """One step, and through `parent` all the steps before it. Its code and data never change.

    The step binds `inputs` and `borrowed` (a name here -> another script and a name there) in R's
    global environment, then runs its lines there. A step that only binds what several workers
    computed `stands_for` the step that computes it on one, which is the one exported.

    The rest are facts about it: the plain R `call` whose numbers it gives, the query that lists its
    random `draws`, its `seed`, and, once it has run, the `repairs` that it made.
    """

    is_users_code = False
    """Then it may read any label, and do to its session what cannot be undone."""
    facts: Mapping[str, Any] = {}
    """What this step adds to the description of its results; see `results.description`."""

    def __init__(
        self,
        *lines: str,
        inputs: Mapping[str, Snapshot] | None = None,
        borrowed: Mapping[str, tuple["Script", str]] | None = None,
        parent: "Script | None" = None,
        stands_for: "Script | None" = None,
        call: str = "",
        fitting: Fitting | None = None,
        draws: str = "",
    ) -> None:
        self.code = "\n".join(lines)
        self.inputs = dict(inputs or {})
        self.borrowed = dict(borrowed or {})
        self.parent = parent
        self.stands_for = stands_for
        self.call, self.fitting, self.draws, self.seed = call, fitting, draws, seed_in(lines)
        self.repairs: tuple[str, ...] = ()
        self._set_key()

    def _set_key(self) -> None:
        parent = self.parent
        content = (
            parent and parent.key,
            self.code,
            [(name, given.digest) for name, given in self.inputs.items()],
            [(name, other.key, source) for name, (other, source) in self.borrowed.items()],
        )
        self.key: str = hashlib.sha256(repr(content).encode()).hexdigest()[:32]
        self.root: str = parent.root if parent else self.key

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle may have changed the inputs' unused labels, so the key is made anew."""
        vars(self).update(state)
        self._set_key()

    def then(self, *lines: str, **parts: Any) -> "Script":
        return Script(*lines, parent=self, **parts)

    def lineage(self) -> dict[str, "Script"]:
        """Every step that this one rests on, by key, in an order in which they can run."""
        steps: dict[str, Script] = {}
        for other, _ in self.borrowed.values():
            steps |= other.lineage()
        if self.parent:
            steps |= self.parent.lineage()
        return steps | {self.key: self}

    def steps_after(self, earlier: "Script | None") -> list["Script"]:
        if earlier is not None and self.key == earlier.key:
            return []
        return [*(self.parent.steps_after(earlier) if self.parent else ()), self]

    def description(self) -> dict[str, Any]:
        """The step as a worker reads it."""
        return {
            "key": self.key,
            "parent": self.parent and self.parent.key,
            "code": self.code,
            "has_inputs": bool(self.inputs),
            "borrowed": {name: (other.key, at) for name, (other, at) in self.borrowed.items()},
        }
