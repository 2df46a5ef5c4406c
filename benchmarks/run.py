"""Run the benchmark suites and print their figures as Markdown.

A suite is a module in `suites/` whose `figures()` yields `harness.Figure`s.
"""

import argparse
import importlib
import warnings
from pathlib import Path

import harness

import rparity as rp

SUITES = sorted(path.stem for path in Path(__file__).with_name("suites").glob("*.py"))


def amount(value, unit):
    if unit != "s":
        return f"{value:,.0f} {unit}"
    return f"{value * 1000:.3g} ms" if value < 1 else f"{value:.3g} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}")
    parser.add_argument("--cpu", action="store_true", help="count processor time, not elapsed")
    arguments = parser.parse_args()
    if arguments.cpu:
        harness.clock = harness.cpu_clock
    warnings.simplefilter("ignore", rp.RWarning)
    print("| work | against | rparity | the other | ratio | goal | met |")
    print("| --- | --- | ---: | ---: | ---: | ---: | --- |")
    for name in arguments.suites or SUITES:
        for work, against, ours, theirs, goal, unit in importlib.import_module(
            f"suites.{name}"
        ).figures():
            ratio = ours / theirs
            verdict = (
                ["", ""] if goal is None else [f"{goal:.3g}", "yes" if ratio <= goal else "no"]
            )
            cells = [work, against, amount(ours, unit), amount(theirs, unit), f"{ratio:.3g}"]
            print(f"| {' | '.join(cells + verdict)} |", flush=True)


if __name__ == "__main__":
    main()
