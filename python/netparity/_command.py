"""Finds and runs the command."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

_HOW_TO_GET_IT = (
    "In a checkout of netparity, `tools/bazel build //tools:package` makes "
    "bazel-bin/tools/netparity-linux-x86_64.tar.gz. Unpack that anywhere, and put its bin folder "
    "on PATH, or set NETPARITY_COMMAND to its bin/netparity."
)


class NetparityError(Exception):
    """No verdict was reached. `status` is the command's exit status, if it ran."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class CommandNotFoundError(NetparityError):
    pass


def find_command() -> Path:
    """The program that NETPARITY_COMMAND names, or else `netparity` on PATH."""
    named = os.environ.get("NETPARITY_COMMAND")
    found = shutil.which(named or "netparity")
    if found is None:
        problem = (
            f"NETPARITY_COMMAND is {named!r}, which is no program."
            if named
            else "The netparity command is not on PATH."
        )
        raise CommandNotFoundError(f"{problem} {_HOW_TO_GET_IT}")
    return Path(found).absolute()


def run(
    command: Path, arguments: Sequence[str], timeout: float | None
) -> subprocess.CompletedProcess[str]:
    # Under Bazel these would move the command to another folder, and have it overwrite the
    # caller's own test results.
    dropped = {"BUILD_WORKING_DIRECTORY", "XML_OUTPUT_FILE"}
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    words = [str(command), *arguments]
    try:
        process = subprocess.Popen(
            words,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env=environment,
        )
    except OSError as error:
        raise NetparityError(f"cannot run {command}: {error.strerror}") from error
    with process:
        try:
            out, err = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise NetparityError(f"netparity took longer than {timeout} s") from None
        finally:
            _stop(process)
    return subprocess.CompletedProcess(words, process.returncode, out, err)


def _stop(process: "subprocess.Popen[str]") -> None:
    """Gives it time to end its candidate command and remove its files, which a kill would not."""
    process.terminate()
    try:
        process.wait(timeout=10)
    except subprocess.TimeoutExpired:
        process.kill()
