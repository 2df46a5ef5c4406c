"""Workers for users' own calls, which alone see the added packages.

A package may replace another's methods as it loads. So a script that attaches one runs on workers
that are kept for that package, and never on those of rparity's own models.
"""

import atexit
import os
import re
import threading

from rparity.runtime import added
from rparity.runtime.install import ready_runtime
from rparity.runtime.pool import POOL, Pool
from rparity.script import Script, rcode

# In the text, since a pooled fit quotes the steps of its model, and a rerun rewrites them.
_ATTACHING = re.compile(r'^ *use_package\("([\w.]+)"\)$', re.MULTILINE)
_MOST_POOLS = 4
_pools: dict[object, Pool] = {}
_choosing = threading.Lock()


def attaching(package: str = "stats") -> str:
    """The line of a script that attaches a package."""
    return rcode.call("use_package", package)


def attached_by(script: Script | None) -> frozenset[str]:
    texts = [step.code for step in script.lineage().values()] if script else []
    return frozenset(n for text in texts if "use_package" in text for n in _ATTACHING.findall(text))


def pool_for(script: Script | None) -> Pool:
    """Once packages have been added or removed, by any process, new workers take over."""
    if not (packages := attached_by(script)):
        return POOL
    library = added.library()
    with _choosing:
        pool = _pools.pop((packages, library), None) or Pool(
            lambda: ready_runtime().seeing(library)
        )
        _pools[packages, library] = pool
        for oldest in list(_pools)[:-_MOST_POOLS]:
            _pools.pop(oldest).close()
    return pool


@atexit.register
def _close_all() -> None:
    for pool in _pools.values():
        pool.close()


def _leave_to_parent() -> None:
    global _choosing
    _choosing = threading.Lock()
    for pool in _pools.values():
        pool.start_empty()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
