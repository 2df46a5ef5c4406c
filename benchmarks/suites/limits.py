"""How long each limit takes to refuse, R's start included, in a process capped at 2 GB."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Figure

SECONDS_ALLOWED = 2
PROGRAM = """
import resource, time
resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30, 2 * 2**30))
import numpy as np, pandas as pd, rparity as rp
from rparity.requests import run_request
rows = np.arange(200_000)
long = pd.DataFrame({{"y": rows % 7, "g": (rows % 999).astype(str), "id": rows.astype(str)}})
wide = pd.DataFrame(np.random.default_rng(1).normal(size=(99, 22))).add_prefix("x")
started = time.perf_counter()
try:
    {call}
except rp.InputError:
    print(time.perf_counter() - started)
"""
CALLS = {
    "a text predictor of 200,000 levels": 'rp.lm("y ~ id", long)',
    "a model matrix of 3 GB": 'rp.lm("y ~ g", long)',
    "21 terms in `all_subsets`": 'rp.all_subsets(rp.lm("x0 ~ .", wide))',
    "a formula of 4,000,000 characters": 'rp.lm("y ~ " + "g + " * 10**6 + "g", long)',
    "a formula 10,000 brackets deep": 'rp.lm("y ~ " + "(" * 10**4 + "g" + ")" * 10**4, long)',
    "a request of 2 MB": 'run_request("large.yaml")',
    "a request that expands through aliases": 'run_request("aliases.yaml")',
}


def figures():
    # Threads of BLAS and Arrow reserve address space that they never use.
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "large.yaml").write_text("#" * 2**21)
        levels = (f"a{at + 1}: &a{at + 1} [{f'*a{at}, ' * 9}]\n" for at in range(30))
        Path(folder, "aliases.yaml").write_text("a0: &a0 x\n" + "".join(levels))
        for name, call in CALLS.items():
            command = [sys.executable, "-c", PROGRAM.format(call=call)]
            seconds = float(subprocess.check_output(command, cwd=folder, env=variables))
            yield Figure(f"refusing {name}", "the time allowed", seconds, SECONDS_ALLOWED, 1)
