"""The process that embeds R. The runtime's own Python runs this file, without rparity or numpy.

A job is a list of steps, each of which extends the global environment that its parent step left,
and one expression to evaluate after the last. Those environments are cached by the step's hash.
"""

import os
import sys
import threading
from collections import OrderedDict
from io import FileIO
from types import SimpleNamespace
from typing import Any, NamedTuple

sys.path.append(os.path.dirname(__file__))  # noqa: PTH120 (pathlib would slow every start)
import wire
from system import HERE

_ENTRY_OVERHEAD = 32 * 2**10
# Thousands of small fits would slow each of R's garbage collections.
_MOST_ENTRIES = 200
_WORTH_COLLECTING = 64 * 2**20
_CODED_KINDS = ("text", "factor", "ordered")

Warnings = list[tuple[str, list[str]]]
"""Each text, and the names of the repairs that it tells of, or "(note)"."""


class Entry(NamedTuple):
    state: Any
    size: int
    warnings: Warnings
    packages: list[str]


class StepError(Exception):
    """R signalled an error; the argument is the reply that reports it."""


def start_r(private: bool) -> Any:
    if private:
        # rpy2 would launch Rscript twice, only to read variables that the caller has set.
        import rpy2.situation

        rpy2.situation.r_ld_library_path_from_subprocess = lambda _: ""
        # On Windows it would ask R's build tools where its libraries are.
        folders = list(filter(os.path.isdir, os.environ["PATH"].split(os.pathsep)))
        rpy2.situation.get_r_flags = lambda *_: [SimpleNamespace(L=folders)]
        for name in ("share", "include", "doc"):
            os.environ[f"R_{name.upper()}_DIR"] = f"{os.environ['R_HOME']}/{name}"
    from rpy2 import rinterface

    if private:
        rinterface._getrenvvars = lambda: ()
    rinterface.embedded.set_initoptions(("rparity", "--vanilla", "--no-echo"))
    rinterface.initr(interactive=False)
    return rinterface


class Worker:
    def __init__(self, requests: FileIO, replies: FileIO, r_scripts: str, private: bool) -> None:
        self.requests, self.replies = requests, replies
        self.cache: OrderedDict[str, Entry] = OrderedDict()
        self.cached_bytes = 0
        self.r = start_r(private)
        base = self.r.baseenv
        host = base["new.env"](parent=base)
        base["sys.source"](f"{r_scripts}/runtime/host.R", host)
        self.run_step, self.run_query = host["run_step"], host["run_query"]
        self.make_frame = host["make_frame"]
        self.on_progress = self.r.rternalize(lambda *fields: self.report_progress(*fields))
        about = host["start_host"](r_scripts, self.on_progress)
        wire.send(replies, dict(zip(about.names, about, strict=True)))

    def serve(self) -> None:
        while True:
            job = wire.receive(self.requests)
            try:
                self.answer(job)
            except StepError as error:
                wire.send(self.replies, error.args[0])
            if not job["cache_bytes"]:
                self.evict(0, keep=set())

    def answer(self, job: dict[str, Any]) -> None:
        steps = {step["key"]: step for step in job["steps"]}
        state, warnings, packages = self.r.NULL, {}, []
        sent = {key: self.receive_inputs(layouts) for key, layouts in job["inputs"].items()}
        if not steps.keys() <= self.cache.keys():
            self.evict(job["cache_bytes"], keep=set(steps))
        for key, step in steps.items():
            entry = self.cache.get(key) or self.compute(step, sent.pop(key, None))
            self.cache.move_to_end(key)
            state, warnings[key] = entry.state, entry.warnings
            packages += entry.packages
        outcome = self.run_query(state, job["query"])
        value, warnings["query"], used = self.checked(outcome, job["query"])
        payload = self.memory_of(value)
        reply = {"size": payload.nbytes, "warnings": warnings, "packages": packages + used}
        wire.send(self.replies, reply, payload)

    def compute(self, step: dict[str, Any], inputs: dict[str, Any] | None) -> Entry:
        if inputs is None and step["has_inputs"]:
            wire.send(self.replies, {"need": step["key"]})
            inputs = self.receive_inputs(wire.receive(self.requests))
        bound = inputs or {}
        for name, (key, source) in step["borrowed"].items():
            bound[name] = self.r.baseenv["[["](self.cache[key].state, source)
        parent = self.cache[step["parent"]].state if step["parent"] else self.r.NULL
        outcome = self.run_step(
            parent, step["code"], self.r.StrSexpVector(list(bound)), *bound.values()
        )
        state, warnings, packages = self.checked(outcome, step["code"])
        entry = Entry(state, int(outcome[5][0]) + _ENTRY_OVERHEAD, warnings, packages)
        self.cache[step["key"]] = entry
        self.cached_bytes += entry.size
        return entry

    def receive_inputs(self, layouts: dict[str, Any]) -> dict[str, Any]:
        return {name: self.receive_input(layout) for name, layout in layouts.items()}

    def receive_input(self, layout: dict[str, Any]) -> Any:
        """Read each column from the pipe straight into the R vector that will hold it."""
        vectors = []
        for kind in layout["kinds"]:
            vector = self.allocate(kind, layout["rows"])
            wire.fill(self.requests, self.memory_of(vector))
            vectors.append(vector)
        text = self.r.StrSexpVector
        return self.make_frame(
            self.r.ListSexpVector(vectors),
            text(layout["names"]),
            text(layout["kinds"]),
            layout["rows"],
            layout["is_vector"],
            *map(text, layout["labels"]),
        )

    def allocate(self, kind: str, rows: int) -> Any:
        if kind == "logical":
            vector_type = self.r.BoolSexpVector
        else:
            vector_type = self.r.IntSexpVector if kind in _CODED_KINDS else self.r.FloatSexpVector
        pointer = self.r.openrlib.rlib.Rf_allocVector(vector_type._R_TYPE, rows)
        return vector_type(self.r._rinterface.SexpCapsule(pointer))

    def memory_of(self, vector: Any) -> memoryview:
        start = vector._R_GET_PTR(vector.__sexp__._cdata)
        return memoryview(self.r.openrlib.ffi.buffer(start, len(vector) * vector._R_SIZEOF_ELT))

    def checked(self, outcome: Any, code: str) -> tuple[Any, Warnings, list[str]]:
        error = outcome[2]
        if len(error):
            raise StepError({"error": error[0], "message": error[1], "code": code})
        return (
            outcome[0],
            [(text, names.split()) for text, names in zip(outcome[1], outcome[3], strict=True)],
            list(outcome[4]),
        )

    def evict(self, limit: int, keep: set[str]) -> None:
        """Make room before new work, so that a fit above the limit lasts until the next one."""
        before = self.cached_bytes
        if before <= limit and len(self.cache) <= _MOST_ENTRIES:
            return
        for key in [key for key in self.cache if key not in keep]:
            if self.cached_bytes <= limit * 0.9 and len(self.cache) <= _MOST_ENTRIES * 0.9:
                break
            self.cached_bytes -= self.cache.pop(key).size
        if before - self.cached_bytes > _WORTH_COLLECTING:
            self.r.baseenv["gc"]()

    def report_progress(self, label: Any, done: Any, total: Any) -> Any:
        wire.send(self.replies, {"progress": label[0], "done": done[0], "total": total[0]})
        return self.r.NULL


def leave(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def watch_caller(caller: int, folder: str) -> None:
    """End this process when the caller ends, even while R is busy."""
    HERE.wait_for_end(caller)
    leave(folder)


def main(r_scripts: str, folder: str, kind: str) -> None:
    # R and C code read and print on descriptors 0 and 1, so the pipes move to private ones.
    requests, replies = FileIO(os.dup(0), "r"), FileIO(os.dup(1), "w")
    HERE.widen(requests.fileno())
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    threading.Thread(target=watch_caller, args=(os.getppid(), folder), daemon=True).start()
    try:
        Worker(requests, replies, r_scripts, private=kind == "private").serve()
    except EOFError:
        leave(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
