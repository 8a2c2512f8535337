"""Puts binaries into a folder, with the libraries that they load and the licences of those.

The extensions share a process with other packages, which may load other releases of the same
libraries and make their symbols global. So each library of theirs gets a name of its own, and so
does each symbol that it defines. The program has its process to itself.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.wheel import elf

_PATCHELF = Path(sys.executable).with_name("patchelf")
# A process must have only one unwinder, and every system has this one.
_SYSTEMS = {"libgcc_s.so.1"}
# These leave their code in a binary, and no library beside it.
_COMPILED_IN = {
    "extensions": ["libhwy", "nanobind", "nlohmann_json", "onnx"],
    "program": ["cli11", "indicators", "libhwy", "nlohmann_json", "onnx"],
}
# oneDNN and LibTorch ask for GNU's OpenMP, and get this in its place. A wheel holds no links.
_OPENMP = {"extensions": "libteams.so", "program": "libomp.so"}


def _stripped(source: Path, target: Path, strip: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([strip, "--strip-unneeded", "-o", target, source], check=True)
    target.chmod(0o755)
    elf.privatize_cxx_versions(target)
    return target


def _patch(path: Path, *arguments: object) -> None:
    subprocess.run([_PATCHELF, *map(str, arguments), path], check=True)


def _closure(binaries: list[Path], libraries: dict[str, Path], openmp: str) -> list[str]:
    found: set[str] = set()
    pending = list(binaries)
    while pending:
        names = {openmp if name == "libgomp.so.1" else name for name in elf.needed(pending.pop())}
        for name in (names & libraries.keys()) - found - _SYSTEMS:
            found.add(name)
            pending.append(libraries[name])
    return sorted(found)


def _bundle_extensions(
    binaries: list[Path], libraries: dict[str, Path], folder: Path, strip: Path
) -> list[str]:
    names = _closure(binaries, libraries, _OPENMP["extensions"])
    if "libomp.so" in names:
        sys.exit("an extension calls a function of OpenMP that //runtime/openmp lacks")
    private = {name: "libnetparity_" + name.removeprefix("lib") for name in names}
    symbols = sorted(set().union(*(elf.defined_symbols(libraries[name]) for name in names)))
    objects = {binary.name: binary for binary in binaries}
    objects |= {private[name]: libraries[name] for name in names}
    private["libgomp.so.1"] = private[_OPENMP["extensions"]]
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{symbol} netparity_{symbol}\n" for symbol in symbols)
        renames.flush()
        for name, source in objects.items():
            path = _stripped(source, folder / name, strip)
            _patch(path, "--rename-dynamic-symbols", renames.name)
            _patch(path, "--set-soname", name)
            _patch(path, "--force-rpath", "--set-rpath", "$ORIGIN")
            if replaced := [other for other in elf.needed(path) if other in private]:
                _patch(path, *(w for x in replaced for w in ("--replace-needed", x, private[x])))
    return names


def _bundle_program(
    binary: Path, libraries: dict[str, Path], folder: Path, strip: Path
) -> list[str]:
    names = _closure([binary], libraries, _OPENMP["program"])
    # MKL opens the part that suits the processor, and its licence allows no change to it.
    mkl = [name for name in libraries if name.startswith("libmkl_")]
    for name in sorted(set(names) - set(mkl)):
        path = _stripped(libraries[name], folder / "lib" / name, strip)
        if "libgomp.so.1" in elf.needed(path):
            _patch(path, "--replace-needed", "libgomp.so.1", _OPENMP["program"])
    for name in mkl:
        shutil.copyfile(libraries[name], folder / "lib" / name)
    program = _stripped(binary, folder / "bin" / "netparity", strip)
    _patch(program, "--force-rpath", "--set-rpath", "$ORIGIN/../lib")
    return names


def _copy_licences(kind: str, names: list[str], files: list[Path], folder: Path) -> None:
    by_name = {file.name: file for file in files}
    owners = dict(line.split() for line in by_name["libraries.txt"].read_text().splitlines())
    (folder / "licences").mkdir()
    theirs = {owners[name] for name in names if name != _OPENMP["extensions"]}
    for package in sorted(theirs.union(_COMPILED_IN[kind])):
        shutil.copyfile(by_name[f"{package}.txt"], folder / "licences" / f"{package}.txt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=_OPENMP)
    parser.add_argument("folder", type=Path)
    parser.add_argument("strip", type=Path)
    for flag in ("--binaries", "--libraries", "--licences"):
        parser.add_argument(flag, type=Path, nargs="+", required=True)
    args = parser.parse_args()
    libraries = {path.name: path for path in args.libraries}
    if args.kind == "program":
        names = _bundle_program(args.binaries[0], libraries, args.folder, args.strip)
    else:
        names = _bundle_extensions(args.binaries, libraries, args.folder, args.strip)
    _copy_licences(args.kind, names, args.licences, args.folder)


if __name__ == "__main__":
    main()
