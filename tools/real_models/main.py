"""Checks real models with netparity, and compares its outputs with ONNX Runtime's."""

import argparse
import os
import sys
from pathlib import Path

from tools.real_models import exports
from tools.real_models.trials import Trials


def main() -> int:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("netparity", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", help="only the models whose names hold one of these")
    parser.add_argument("--cache", type=Path, default=cache / "netparity" / "real_models")
    parser.add_argument("--seeds", type=int, default=1, help="check with this many seeds")
    parser.add_argument("--isa", help="cap the instruction set")
    parser.add_argument(
        "--optimizers",
        action="store_true",
        help="also check each model against what onnxsim and ONNX Runtime make of it",
    )
    args = parser.parse_args()
    sources = [s for s in exports.SOURCES if any(n in s.name for n in args.names or [""])]
    if not sources:
        parser.error(f"no such model; there are {', '.join(s.name for s in exports.SOURCES)}")

    passed = failed = 0
    for source in sources:
        for subject in exports.subjects(source, args.cache):
            trials = Trials(args.netparity.resolve(), subject, args.isa)
            findings = [
                *trials.check(args.seeds),
                trials.against_onnxruntime(),
                trials.loading_memory(),
                *(trials.against_optimizers() if args.optimizers else []),
            ]
            texts = [("" if f.holds else "FAILED: ") + f.text for f in findings]
            print(f"{subject.name}: {'; '.join(texts)}", flush=True)
            if all(finding.holds for finding in findings):
                passed += 1
            else:
                failed += 1
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
