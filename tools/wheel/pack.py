"""pack.py FOLDER DISTRIBUTION PYPROJECT PATH...: makes a wheel of paths that lie under python/."""

import os
import sys
from email.message import Message
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipInfo

import tomllib
from wheel.wheelfile import WheelFile

# //python:wheel_test holds this to what auditwheel says.
_TAG = "cp310-abi3-manylinux_2_27_x86_64"


def _metadata(name: str, project: dict[str, Any], root: Path) -> bytes:
    message = Message()
    message["Metadata-Version"] = "2.1"
    message["Name"] = name
    message["Version"] = project["version"]
    message["Summary"] = project["description"]
    message["Requires-Python"] = project["requires-python"]
    for requirement in project["dependencies"]:
        message["Requires-Dist"] = requirement
    for extra, requirements in project["optional-dependencies"].items():
        message["Provides-Extra"] = extra
        for requirement in requirements:
            message["Requires-Dist"] = f'{requirement}; extra == "{extra}"'
    message["Description-Content-Type"] = "text/markdown"
    readme: Path = root / project["readme"]
    return message.as_bytes() + readme.read_bytes()


def main(folder: str, name: str, pyproject: str, *paths: str) -> None:
    project = tomllib.loads(Path(pyproject).read_text(encoding="utf-8"))["project"]
    files = {}
    for path in map(Path, paths):
        for file in filter(Path.is_file, [path, *path.rglob("*")]):
            files[file.as_posix().partition("python/")[2]] = file
    stem = f"{name.replace('-', '_')}-{project['version']}"
    # The same sources then give the same bytes.
    os.environ["SOURCE_DATE_EPOCH"] = "946684800"
    with WheelFile(Path(folder) / f"{stem}-{_TAG}.whl", "w") as wheel:
        for place, file in sorted(files.items()):
            info = ZipInfo(place, (2000, 1, 1, 0, 0, 0))
            # Bazel's own files are read-only.
            info.external_attr = (0o100755 if "/bin/" in place else 0o100644) << 16
            wheel.writestr(info, file.read_bytes(), ZIP_DEFLATED)
        about = f"{stem}.dist-info"
        wheel.writestr(f"{about}/METADATA", _metadata(name, project, Path(pyproject).parent))
        wheel.writestr(
            f"{about}/WHEEL",
            f"Wheel-Version: 1.0\nGenerator: netparity\nRoot-Is-Purelib: false\nTag: {_TAG}\n",
        )
        if name == project["name"]:
            scripts = "".join(f"{key} = {entry}\n" for key, entry in project["scripts"].items())
            wheel.writestr(f"{about}/entry_points.txt", f"[console_scripts]\n{scripts}")


if __name__ == "__main__":
    main(*sys.argv[1:])
