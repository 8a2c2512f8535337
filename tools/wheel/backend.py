"""The build backend through which pip has Bazel build the wheel (PEP 517)."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

_THIN = (
    "The wrapper alone, for a command that is built elsewhere, needs nothing: install the folder "
    "python/, as in `pip install 'git+URL#subdirectory=python'`."
)


def _refuse(cause: str) -> NoReturn:
    sys.exit(f"netparity cannot be built: {cause}\n{_THIN}")


def _bazel(*arguments: str) -> int:
    # pip sets these for this process, and they would reach every Python that the build starts.
    dropped = {"PYTHONPATH", "PYTHONNOUSERSITE"}
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    return subprocess.run([Path("tools/bazel").absolute(), *arguments], env=environment).returncode


def get_requires_for_build_wheel(config_settings: Mapping[str, Any] | None = None) -> list[str]:
    """pip asks this first, so it is where a machine that cannot build is told so."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        _refuse(
            f"it needs Linux on x86-64, and this is {platform.system()} on {platform.machine()}."
        )
    if not shutil.which("bash"):
        _refuse("it needs bash and the system's usual tools on the PATH.")
    if _bazel("--version") != 0:
        _refuse("tools/bazel does not start, for the reason above.")
    return []


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    get_requires_for_build_wheel()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "netparity"
    # pip's own clone lasts for one build, so Bazel must leave no server and no gigabytes behind for
    # it. What is worth keeping goes into a cache that all such builds share.
    is_fresh = not Path("bazel-out").exists()
    with tempfile.TemporaryDirectory(dir=cache, prefix="pip-") as scratch:
        start = ["--batch", f"--output_base={scratch}/output"] if is_fresh else []
        links = f"{scratch}/" if is_fresh else "bazel-"
        flags = [f"--disk_cache={cache}/pip", f"--symlink_prefix={links}"] if is_fresh else []
        if _bazel(*start, "build", *flags, "//python:wheel") != 0:
            _refuse("Bazel failed, for the reason above.")
        [wheel] = Path(f"{links}bin/python/wheel").glob("*.whl")
        shutil.copyfile(wheel, Path(wheel_directory) / wheel.name)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: Mapping[str, Any] | None = None) -> str:
    raise UnsupportedOperation("the source is the git repository; build a wheel from that")


class UnsupportedOperation(Exception):
    """By this name, a frontend knows to build the wheel directly."""
