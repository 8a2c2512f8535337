"""Times netparity against ONNX Runtime, OpenVINO and PyTorch on the same models."""

import argparse
import json
import os
import sys
from importlib import metadata
from pathlib import Path

from benchmarks.peers import models, quantized, report, sentences
from benchmarks.peers.race import (
    ENGINES,
    HANDICAPPED,
    ONLY_FOR_CODES,
    OURS,
    Settings,
    Subject,
    run_race,
)
from benchmarks.peers.workers import WorkerError, environment, overlay_site

_NAMES = [*models.MODELS, *quantized.MODELS, sentences.NAME]


def _callers_path(text: str) -> Path:
    """`bazel run` starts us among the runfiles."""
    return Path(os.environ.get("BUILD_WORKING_DIRECTORY", ".")) / text


def _parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    parser = argparse.ArgumentParser(prog="peers", description=__doc__)
    parser.add_argument("netparity", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("own_worker", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "--models",
        nargs="+",
        help=f"{', '.join(_NAMES)}, {models.TORCHVISION}NAME, or an ONNX file with its inputs "
        "beside it, as NAME.npz or inputs.npz",
    )
    parser.add_argument("--engines", nargs="+", choices=ENGINES, help="by default all the peers")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    parser.add_argument("--isa", help="cap netparity's instruction set; the peers keep theirs")
    parser.add_argument("--tuning-file", type=_callers_path, help="tune netparity first, into this")
    parser.add_argument("--seconds", type=float, default=15, help="to time each model for")
    parser.add_argument("--json", type=_callers_path)
    parser.add_argument("--chart", type=_callers_path, help="an SVG file")
    parser.add_argument("--cache", type=_callers_path, default=cache / "netparity" / "peers")
    args = parser.parse_args()
    if args.threads < 1:
        parser.error("--threads must be at least 1")
    is_plain = args.precision == "f32" and not args.isa and not args.tuning_file
    args.models = args.models or [*models.MODELS, *([sentences.NAME] if is_plain else [])]
    able = ENGINES if args.precision == "f32" else [OURS, "openvino", *HANDICAPPED]
    if not set(args.engines or []) <= set(able):
        parser.error(f"in {args.precision} the engines are {', '.join(able)}")
    chosen = args.engines or [name for name in able if name not in HANDICAPPED + ONLY_FOR_CODES]
    args.engines = list(dict.fromkeys([OURS, *chosen]))
    return args


def _subject(name: str, cache: Path) -> Subject:
    if name in _NAMES or name.startswith(models.TORCHVISION):
        return Subject.in_folder(
            models.export(name, cache), has_module=name not in quantized.MODELS
        )
    path = _callers_path(name)
    model = path / "model.onnx" if path.is_dir() else path
    if not model.is_file():
        raise WorkerError(f"there is no file {model}, and --help lists no such model")
    places = [model.with_suffix(".npz"), model.with_name("inputs.npz")]
    for inputs in places:
        if inputs.is_file():
            return Subject(name, model, inputs)
    raise WorkerError(f"it has no inputs; save them by name with numpy.savez, as {places[0]}")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    unfinished.write_text(text)
    unfinished.replace(path)


def main() -> int:
    args = _parse_arguments()
    settings = Settings(
        netparity=args.netparity.resolve(),
        own_worker=args.own_worker.resolve(),
        engines=args.engines,
        threads=args.threads,
        precision=args.precision,
        isa=args.isa,
        tuning_file=args.tuning_file,
        seconds=args.seconds,
    )
    os.environ.update(environment("runtimes"))
    versions = {name: metadata.version(name) for name in ["onnxruntime", "openvino", "torch"]}
    for newer in metadata.distributions(path=[str(overlay_site("runtimes"))]):
        versions[newer.name] = newer.version
    print(", ".join(f"{name} {version}" for name, version in versions.items()))
    summaries = []
    for name in args.models:
        try:
            if name == sentences.NAME:
                race = sentences.run_race(settings, models.export("minilm", args.cache))
            else:
                race = run_race(settings, _subject(name, args.cache))
            summaries.append(report.summarize(race))
            print(report.table(summaries[-1]), flush=True)
        except WorkerError as error:
            print(f"{name}: not timed: {error}", flush=True)
    print(report.overall(summaries))
    if args.json:
        header = {"schema": 1, "threads": args.threads, "precision": args.precision}
        _write(args.json, json.dumps({**header, "peers": versions, "models": summaries}, indent=2))
    if args.chart and summaries:
        _write(args.chart, report.chart(summaries))
    failures = [engine["failure"] for s in summaries for engine in s["engines"].values()]
    return 1 if len(summaries) < len(args.models) or any(failures) else 0


if __name__ == "__main__":
    sys.exit(main())
