"""Counts the faulty rewrites that netparity and Polygraphy find with no inputs given."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.faults import grading


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("netparity", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", help="only the pairs whose names hold one of these")
    args = parser.parse_args()
    tallies: dict[str, Counter[str]] = {"netparity": Counter(), "Polygraphy": Counter()}
    for name, build in grading.PAIRS.items():
        if not any(part in name for part in args.names or [""]):
            continue
        pair = build()
        pair.confirm()
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            pair.save(folder)
            ours = grading.grade_netparity(args.netparity.resolve(), pair, folder)
            theirs = grading.grade_polygraphy(pair, folder)
        print(f"{name:56} {ours:12} {theirs}", flush=True)
        tallies["netparity"][ours] += 1
        tallies["Polygraphy"][theirs] += 1
    for checker, tally in tallies.items():
        print(f"{checker}: {', '.join(f'{n} {grade}' for grade, n in tally.most_common())}")


if __name__ == "__main__":
    main()
