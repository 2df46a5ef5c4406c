"""The long run: `python -m differential [models a family] [first seed] [family ...]`."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from differential.families import FAMILIES
from differential.generator import draw
from differential.judge import LISTED, findings

BATCH = 20


def main(count="80", first="1000", *names):
    seeds = range(int(first), int(first) + int(count))
    families = [family for family in FAMILIES if family.name in names or not names]
    cases = [draw(family, seed) for family in families for seed in seeds]
    batches = [cases[at : at + BATCH] for at in range(0, len(cases), BATCH)]
    with ProcessPoolExecutor(2) as pool:
        found = [finding for batch in pool.map(findings, batches) for finding in batch]
    by_name = {case.name: case for case in cases}
    for finding in (finding for finding in found if finding.verdict in LISTED):
        case = by_name[finding.case]
        print(finding.verdict, case.name, finding.question, f"repair={finding.repair}", end=": ")
        print(finding.detail.splitlines()[0], *finding.repairs, "|", case.r_call())
    fitted = {finding.case for finding in found if finding.numbers}
    print(f"{len(fitted)} of {len(cases)} models were fitted by R.")
    for repair in (True, False):
        own = [finding for finding in found if finding.repair == repair]
        tables = dict(Counter(finding.verdict for finding in own))
        print(
            f"repair={repair}: {sum(finding.numbers for finding in own)} numbers; tables {tables}"
        )
    repaired = [finding for finding in found if finding.verdict == "repaired"]
    print(f"{len({finding.case for finding in repaired})} models differ from R by a repair:")
    models = Counter(
        name for name, _ in {(r, each.case) for each in repaired for r in each.repairs}
    )
    print(", ".join(f"{name} {count}" for name, count in models.most_common()))
    return any(finding.verdict == "silent" for finding in found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
