"""The other ways to get a regression from Python, each in a process of its own."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from rparity.runtime.locate import Runtime

STATSMODELS = """
import statsmodels.api as sm
import statsmodels.formula.api as smf

def table(model, formula, frame):
    if model == "lm":
        fit = smf.ols(formula, frame).fit()
    else:
        fit = smf.glm(formula, frame, family=sm.families.Binomial()).fit()
    return fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()
"""
PANDAS2RI = """
from rpy2 import robjects
from rpy2.robjects import pandas2ri

in_r = robjects.r('''function(model, formula, dat) {
  formula <- as.formula(formula)
  fit <- if (model == "lm") lm(formula, dat) else glm(formula, binomial, dat)
  limits <- if (model == "lm") confint(fit) else confint.default(fit)
  data.frame(coef(summary(fit)), limits)
}''')

def table(model, formula, frame):
    with (robjects.default_converter + pandas2ri.converter).context():
        return in_r(model, formula, frame)
"""
RPARITY = """
import warnings
import rparity as rp

warnings.simplefilter("ignore", rp.RWarning)

def table(model, formula, frame):
    if model == "lm":
        return rp.lm(formula, frame).coefficients()
    return rp.glm(formula, frame, family="binomial").coefficients()
"""
_SERVE = """
import sys
for line in sys.stdin:
    exec(line)
    print("@done", flush=True)
"""


def benchmark_runtime():
    """The environment of `make benchmark`, with what only benchmarks need: pandas2ri and MuMIn."""
    prefix = os.environ.get("RPARITY_BENCHMARK_R") or Path(__file__).parents[1] / ".bench"
    return Runtime(Path(prefix, "bin", "python"), private=True)


class Contender:
    """A Python that has defined `table(model, formula, frame)` and runs lines as they come."""

    def __init__(self, code):
        python, variables = sys.executable, os.environ
        if code is PANDAS2RI:
            python, variables = benchmark_runtime().python, benchmark_runtime().environment()
        self.process = subprocess.Popen(
            [python, "-c", code + _SERVE],
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def __call__(self, line):
        print(line, file=self.process.stdin, flush=True)
        while (answer := self.process.stdout.readline()) != "@done\n":
            if not answer:
                raise RuntimeError(f"The contender stopped on: {line}")

    def put(self, frames):
        """Bind `frames`, each of which comes as a dict of arrays to suit any version of pandas."""
        with tempfile.NamedTemporaryFile() as file:
            pickle.dump(frames, file)
            file.flush()
            self(
                f"import gc, pandas, pickle; frames = pickle.load(open({file.name!r}, 'rb')); "
                "frames = list(map(pandas.DataFrame, frames)); gc.collect()"
            )
