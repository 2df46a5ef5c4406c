"""The long run: `python -m invariance [designs a model] [first seed] [model ...]`."""

import sys
from concurrent.futures import ProcessPoolExecutor

from differential.families import FAMILIES

from invariance.judge import findings


def _findings(name, seed):
    return findings(next(family for family in FAMILIES if family.name == name), seed)


def main(count="8", first="0", *names):
    seeds = range(int(first), int(first) + int(count))
    names = names or [family.name for family in FAMILIES]
    pairs = [(name, seed) for seed in seeds for name in names]
    faults = tables = 0
    with ProcessPoolExecutor(2) as pool:
        for found, n_tables in pool.map(_findings, *zip(*pairs, strict=True)):
            for finding in found:
                print(finding, flush=True)
            faults, tables = faults + len(found), tables + n_tables
    print(f"{len(pairs)} designs with {tables} tables: {faults} disagreements.")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
