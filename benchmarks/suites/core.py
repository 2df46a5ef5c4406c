"""`lm` and `glm` with their coefficient tables: small, cold and large."""

import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pandas as pd
import psutil
from contenders import PANDAS2RI, RPARITY, STATSMODELS, Contender
from harness import AS_INSTALLED, OURS, BareR, Figure, peak_memory, race

BARE, OTHERS = "bare R", {OURS: RPARITY, "statsmodels": STATSMODELS, "pandas2ri": PANDAS2RI}
IN_R = {
    "lm": "fit <- lm({}, dat); cbind(coef(summary(fit)), confint(fit))",
    "glm": "fit <- glm({}, binomial, dat); cbind(coef(summary(fit)), confint.default(fit))",
}


def columns(seed, rows, numbers, levels=0, model="lm"):
    random = np.random.default_rng(seed)
    found = {f"x{at}": random.normal(size=rows) for at in range(numbers)}
    signal = sum(found.values()) / numbers + random.logistic(size=rows)
    if levels:
        names = np.array([f"level{at}" for at in range(levels)], object)
        found["g"] = names[random.integers(levels, size=rows)]
    return found | {"y": signal if model == "lm" else (signal > 0).astype(float)}


def formula_of(found):
    return "y ~ " + " + ".join(name for name in found if name != "y")


def warm(fits=300):
    formula = formula_of(columns(0, 1, 3))
    with ExitStack() as stack:
        r = stack.enter_context(BareR())
        others = {name: stack.enter_context(Contender(code)) for name, code in OTHERS.items()}

        def prepare(number):
            frames = [columns([number, at], 200, 3) for at in range(fits)]
            for contender in others.values():
                contender.put(frames)
            r.put("all", pd.concat(map(pd.DataFrame, frames)))
            r(f"frames <- lapply(split(all, rep(1:{fits}, each = 200)), `row.names<-`, NULL)")

        line = f"for frame in frames: table('lm', {formula!r}, frame)"
        contenders = {name: lambda _, run=run: run(line) for name, run in others.items()}
        contenders[BARE] = lambda _: r(f"for (dat in frames) {{ {IN_R['lm'].format(formula)} }}")
        goals = {BARE: 2, "statsmodels": 0.5}
        return race("warm `lm`, 200 rows", contenders, goals, prepare=prepare, rounds=7, per=fits)


def cold():
    first_table = """
import numpy, pandas
frame = pandas.DataFrame(numpy.random.default_rng().normal(size=(200, 3)), columns=["y", "a", "b"])
table("lm", "y ~ a + b", frame)"""
    programs = {name: OTHERS[name] + first_table for name in (OURS, "statsmodels")}
    programs["`import pandas`"] = "import pandas"
    contenders = {
        name: lambda _, code=code: subprocess.run(
            [sys.executable, "-c", code], env=AS_INSTALLED, check=True
        )
        for name, code in programs.items()
    }
    goals = {"statsmodels": 0.75, "`import pandas`": 1.3}
    return race("a new process to its first table", contenders, goals, rounds=11)


def large(model, rows, names, rounds):
    """Times, and the peak memory of each contender's processes."""
    formula, peaks = formula_of(columns(0, 1, 20, 50)), {}
    line = f"table({model!r}, {formula!r}, frames[0])"
    with ExitStack() as stack:
        r = stack.enter_context(BareR())
        others = {name: stack.enter_context(Contender(OTHERS[name])) for name in names}
        for contender in others.values():
            contender.put([columns(0, 500, 20, 50, model)])
            contender(line)
        (worker,) = psutil.Process(others[OURS].process.pid).children()
        pids = {name: {name: other.process.pid} for name, other in (others | {BARE: r}).items()}
        pids[OURS]["worker"] = worker.pid

        def prepare(number):
            found = columns(number, rows, 20, 50, model)
            for contender in others.values():
                contender.put([found])
            r("fit <- NULL")
            r.put("dat", pd.DataFrame(found))

        def measure(name):
            with ExitStack() as watching:
                for part, pid in pids[name].items():
                    watching.enter_context(peak_memory(pid, peaks, part))
                r(IN_R[model].format(formula)) if name == BARE else others[name](line)

        contenders = {name: lambda _, name=name: measure(name) for name in pids}
        work = f"`{model}`, {rows:,} rows by 20, with a 50-level text column"
        goals = {BARE: 1.25 if model == "lm" else 1.15, "statsmodels": 0.5}
        times = race(work, contenders, goals, prepare=prepare, rounds=rounds, warm_up=False)
    return times, peaks | {"total": peaks[OURS] + peaks["worker"]}


def figures():
    yield from warm()
    yield from cold()
    for model in ("lm", "glm"):
        times, peaks = large(model, 1_000_000, list(OTHERS), rounds=3)
        yield from times
        worker, total = peaks["worker"], peaks["total"]
        yield Figure("the same: the worker's peak memory", BARE, worker, peaks[BARE], 1.1, "MB")
        theirs = peaks["statsmodels"]
        yield Figure("the same: total peak memory", "statsmodels", total, theirs, 1, "MB")
        (tenth,), tenth_peaks = large(model, 100_000, [OURS], rounds=5)
        smaller = "a tenth of the rows"
        yield Figure("the same: time", smaller, times[0].ours, tenth.ours, 12)
        yield Figure("the same: bare R's time", smaller, times[-1].theirs, tenth.theirs, None)
        yield Figure("the same: total peak memory", smaller, total, tenth_peaks["total"], 12, "MB")
