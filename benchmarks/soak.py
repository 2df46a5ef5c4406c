"""Mixed fits from 8 threads while workers are killed at random; exits with 1 on any fault."""

import argparse
import gc
import os
import random
import signal
import sys
import tempfile
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import rparity as rp
from rparity.runtime.pool import POOL

THREADS, DISTINCT = 8, 1000
MOST_GROWTH = 1.1
KINDS = [
    lambda d: rp.lm("y ~ x * g", d).coefficients(),
    lambda d: rp.lm("y ~ x + z", d).coefficients(vcov="HC3"),
    lambda d: rp.glm("event ~ x + g", d, family="binomial").predict(d),
    lambda d: rp.drop1(rp.glm("count ~ x + z", d, family="poisson")),
    lambda d: rp.rlm("y ~ x + z", d).coefficients(),
    lambda d: rp.lmrob("y ~ x", d).coefficients(),
    lambda d: rp.polr("grade ~ x", d).coefficients(),
]


def fit(number):
    draw = np.random.default_rng(number % DISTINCT)
    x, z, noise = draw.normal(size=(3, 200))
    frame = pd.DataFrame({"x": x, "z": z, "y": x + noise, "g": draw.choice(list("abc"), 200)})
    frame["event"] = frame["y"] > 0
    frame["count"] = draw.poisson(np.exp(x / 2))
    frame["grade"] = pd.qcut(frame["y"], 3, labels=["low", "middle", "high"])
    return KINDS[number % DISTINCT % len(KINDS)](frame)


def megabytes(process):
    with suppress(psutil.Error):
        return process.memory_info().rss / 2**20
    return 0


def run(fits, expected, mean_seconds_between_kills):
    """Returns faults, kills, and samples of the memory of the caller and the largest worker."""
    finished, samples, kills = threading.Event(), [], []
    chance = random.Random(1)

    def disturb():
        while not finished.wait(0.1):
            workers = psutil.Process().children()
            samples.append((megabytes(psutil.Process()), max(map(megabytes, workers), default=0)))
            if workers and chance.random() < 0.1 / mean_seconds_between_kills:
                with suppress(psutil.Error):
                    chance.choice(workers).send_signal(signal.SIGKILL)
                    kills.append(time.monotonic())

    def check(number):
        try:
            return None if fit(number).equals(expected[number % DISTINCT]) else "another result"
        except rp.RparityError as error:
            return repr(error)

    disturber = threading.Thread(target=disturb)
    disturber.start()
    with ThreadPoolExecutor(THREADS) as threads:
        faults = [fault for fault in threads.map(check, range(fits)) if fault]
    finished.set()
    disturber.join()
    return faults, len(kills), np.array(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=10_000)
    fits = parser.parse_args().fits
    warnings.simplefilter("ignore", rp.RWarning)
    os.environ.setdefault("RPARITY_CACHE_MB", "64")
    problems = []
    with tempfile.TemporaryDirectory() as folder:
        tempfile.tempdir = folder
        descriptors = psutil.Process().num_fds()
        expected = [fit(number) for number in range(min(fits, DISTINCT))]
        # A worker that is killed often cannot show a leak, so one pass kills none.
        for title, interval in (("killed", 2), ("undisturbed", np.inf)):
            started = time.monotonic()
            faults, kills, samples = run(fits, expected, interval)
            # R enlarges its heap once, after some 2,000 fits, so the first half is a warm-up.
            _, _, third, last = (part.max(axis=0) for part in np.array_split(samples, 4))
            print(
                f"{title}: {fits:,} fits in {time.monotonic() - started:.0f} s, {kills} kills, "
                f"{len(faults)} faults; peak MB in the third and last quarters: caller "
                f"{third[0]:.0f} and {last[0]:.0f}, worker {third[1]:.0f} and {last[1]:.0f}"
            )
            problems += faults[:5] + ["memory grew"] * bool((last > third * MOST_GROWTH).any())
        POOL.close()
        gc.collect()
        left = {
            "processes": len(psutil.Process().children(recursive=True)),
            "descriptors": psutil.Process().num_fds() - descriptors,
            "temporary folders": len(list(Path(folder).iterdir())),
        }
    print("left:", ", ".join(f"{count} {name}" for name, count in left.items()))
    sys.exit("; ".join(problems + [name for name, count in left.items() if count]) or 0)


if __name__ == "__main__":
    main()
