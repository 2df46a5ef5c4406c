"""A run's sections, begun after each step, so that their pictures are rendered while R works on."""

import contextvars
import importlib
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rparity.parallel.executors import DEFAULT_JOBS
from rparity.reporting.blocks import Picture
from rparity.reporting.page import Written, section_of
from rparity.reporting.section import EASEL


class Drafts:
    def __init__(self, easel: ThreadPoolExecutor) -> None:
        self._easel, self._begun = easel, dict[str, Written]()
        easel.submit(importlib.import_module, "rparity.reporting.plots.picture")

    def begin(self, name: str, subject: Any, call: str) -> None:
        context = contextvars.copy_context()
        context.run(EASEL.set, self._easel)
        context.run(DEFAULT_JOBS.set, None)
        self._begun[name] = context.run(section_of, name, subject, {}, call)

    def finished(self) -> dict[str, Written]:
        """One whose picture failed is left out, to be made again with the cause in its place."""
        return {name: written for name, written in self._begun.items() if _rendered(written)}


def _rendered(written: Written) -> bool:
    for block in written.section.blocks:
        if isinstance(block, Picture) and isinstance(block.uri, Future):  # A step's own is done.
            if block.uri.exception():
                return False
            block.uri = block.uri.result()
    return True
