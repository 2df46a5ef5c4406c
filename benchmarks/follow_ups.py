"""Time every model with every follow-up, table, plot and report, beside bare R and statsmodels.

Each row of the CSV output is one call from Python, or one command, on fresh data.
"""

import argparse
import csv
import functools
import inspect
import io
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import pandas as pd
import yaml
from harness import AS_INSTALLED, BareR
from peers import PEER_FITS, PEER_FOLLOW_UPS, with_categories
from workloads import FOLLOW_UPS, MODELS, R_SETUP, REFITTING, FollowUp, fitted, sample

import rparity as rp
from rparity.base.checks import fits
from rparity.requests import catalog
from rparity.requests.catalog import Signature
from rparity.runtime.install import ready_runtime

SLOW = 0.7
"""Seconds for one fit, beyond which the follow-ups that refit it many times are left out."""
NOT_OF_ONE_FIT = {"check_reference", "compare", "export", "roc_test", "update", "write_workbook"}


class Timing(NamedTuple):
    task: str
    rparity: float
    bare_r: float | None
    r_was_stopped: bool = False
    statsmodels: float | None = None

    def ratio(self):
        return self.rparity / self.bare_r if self.bare_r else 0

    def is_over_goal(self):
        return self.rparity > 0.1 and self.ratio() > 1.2


def follow_ups_of(fit):
    """The public functions and methods that take this fit, by name."""
    functions = {name: getattr(rp, name) for name in rp.__all__}
    functions |= catalog.methods(type(fit), (pd.DataFrame, str))
    for name, function in functions.items():
        if inspect.isfunction(function) and name not in NOT_OF_ONE_FIT | {"coefficients"}:
            signature = Signature.of(function)
            hint = signature.hints.get(next(iter(signature.parameters)), rp.Fit)
            if fits(fit, hint) and not fits(object(), hint):
                yield name, function


def arguments_of(name, fit, frame):
    given = dict(FOLLOW_UPS.get(name, FollowUp()).arguments)
    if "hypotheses" in given or "expression" in given:
        dose = next(term for term in fit.vcov() if term.strip("`").endswith("dose"))
        return {key: f"{dose} = 0" if key == "hypotheses" else f"2 * {dose}" for key in given}
    return given | ({"newdata": frame.head(3)} if "newdata" in given else {})


def completed(result):
    """Results are lazy, and a figure is not done until it is drawn."""
    if isinstance(result, rp.Result):
        repr(result)
    elif hasattr(result, "figure"):
        result.figure.savefig(io.BytesIO(), format="png", dpi=72)
        plt.close(result.figure)


def seconds_of(work, *arguments, **named):
    started = time.perf_counter()
    work(*arguments, **named)
    return time.perf_counter() - started


def r_seconds(r, code, limit):
    """None if R's call fails on this model. One that reaches the limit is stopped there."""
    started = time.perf_counter()
    limited = f"{{ setTimeLimit(elapsed = {limit}); {code}; TRUE }}"
    quietly = f"suppressMessages(suppressWarnings({limited}))"
    lines = r(f"cat('\\n', tryCatch({quietly}, error = isTRUE, finally = setTimeLimit()))")
    seconds = time.perf_counter() - started
    return seconds if "TRUE" in lines[-1] or seconds >= limit else None


def fit_in_r(name):
    table = {"rq": "summary(fit, se = 'nid')", "pool": "summary(mice::pool(fit))"}
    return f"fit <- {MODELS[name].r_call()}; table <- {table.get(name, 'summary(fit)')}"


def code_in_r(name, task):
    follow_up = FOLLOW_UPS.get(task, FollowUp())
    return follow_up.but.get(name, follow_up.in_r)


def from_python(r, name, frame, chosen=None):
    """A `Timing` for each task. R is stopped once it has taken twice rparity's time."""
    r.put("d", frame)
    coded = with_categories(frame)
    started = time.perf_counter()
    try:
        fit = fitted(name, frame)
    except rp.InputError:  # It is past a stated limit.
        return
    fit.coefficients()
    fitting, started = time.perf_counter() - started, time.perf_counter()
    peer = PEER_FITS[name](coded) if name in PEER_FITS else None
    of_peer = peer and peer.pvalues is not None and time.perf_counter() - started
    yield Timing("fit", fitting, r_seconds(r, fit_in_r(name), 600), False, of_peer)
    for task, function in follow_ups_of(fit):
        if (chosen is not None and task not in chosen) or (fitting > SLOW and task in REFITTING):
            continue
        started = time.perf_counter()
        try:
            completed(function(fit, **arguments_of(task, fit, frame)))
        except rp.InputError:
            continue
        ours = time.perf_counter() - started
        code, patience = code_in_r(name, task), max(0.2, 2 * ours)
        theirs = r_seconds(r, code, patience) if code else None
        work = PEER_FOLLOW_UPS.get((name, task))
        yield Timing(task, ours, theirs, (theirs or 0) >= patience, work and seconds_of(work, peer))


def settled(r, name, rows, seed, chosen):
    """A time over the goal may be a garbage collection's, so it becomes the median of three."""
    found = {t.task: [t] for t in from_python(r, name, sample([seed, rows], rows), chosen)}
    over = {task for task, (first,) in found.items() if first.is_over_goal()}
    for again in (1, 2) if over else ():
        for each in from_python(r, name, sample([seed, rows, again], rows), over):
            found[each.task] += [each] * (each.task in over and each.bare_r is not None)
    return [sorted(own, key=Timing.ratio)[len(own) // 2] for own in found.values()]


def from_command_line(name, frame, tasks):
    """`rparity fit`, and `rparity run` with these follow-ups, each against one Rscript."""
    model, runtime = MODELS[name], ready_runtime()
    steps = {"fit": {"call": name, "formula": model.formula(), **model.arguments}}
    for task in tasks:
        steps[f"its {task}"] = {"call": task, "of": "fit", **FOLLOW_UPS[task].arguments}
    options = [f"--{key}={value}" for key, value in model.arguments.items()]
    commands = {
        "rparity fit": (["fit", name, model.formula(), "d.csv", *options], []),
        "rparity run": (["run", "request.yaml", "--out", "out"], tasks),
    }
    with tempfile.TemporaryDirectory() as folder:
        run = functools.partial(subprocess.run, cwd=folder, capture_output=True, check=True)
        frame.to_csv(Path(folder, "d.csv"), index=False)
        request = {"version": 1, "data": {"path": "d.csv"}, "steps": steps}
        Path(folder, "request.yaml").write_text(yaml.safe_dump(request, sort_keys=False))
        for title, (words, own) in commands.items():
            lines = [R_SETUP, "d <- transform(read.csv('d.csv'), grade = ordered(grade))"]
            lines += [fit_in_r(name), "table", *(code_in_r(name, task) for task in own)]
            Path(folder, "bare.R").write_text("\n".join(lines))
            ours = seconds_of(run, [sys.executable, "-m", "rparity", *words], env=AS_INSTALLED)
            theirs = seconds_of(run, [runtime.rscript, "bare.R"], env=runtime.environment())
            yield Timing(title, ours, theirs)


def for_a_request(timings):
    """The follow-ups that a request can call and R finished, but for the slowest."""
    return [
        each.task
        for each in timings
        if each.task in FOLLOW_UPS and each.bare_r and not each.r_was_stopped and each.rparity < 1
        if all(FOLLOW_UPS[each.task].arguments.values())
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 20_000])
    parser.add_argument("--tasks", nargs="+", help="only these follow-ups, and no commands")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    plt.switch_backend("agg")
    out = csv.writer(sys.stdout)
    out.writerow(["model", "rows", *Timing._fields])
    with BareR() as r:
        r(R_SETUP)
        for name in asked.models:
            list(from_python(r, name, sample(0, 200), asked.tasks))  # It loads the packages.
            for rows in asked.rows:
                timings = settled(r, name, rows, asked.seed, asked.tasks)
                if timings and name in catalog.models() and not asked.tasks:
                    frame = sample([asked.seed, rows], rows)
                    timings += from_command_line(name, frame, for_a_request(timings))
                out.writerows([name, rows, *each] for each in timings)
                sys.stdout.flush()


if __name__ == "__main__":
    main()
