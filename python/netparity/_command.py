"""Finds and runs the command."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from netparity._errors import CommandNotFoundError, NetparityError

BUNDLED = Path(__file__).absolute().parent / "_program" / "bin" / "netparity"

_SCHEMA = 1
_HOW_TO_GET_IT = (
    "This package was installed without it. Install the full wheel, which `pip install .` builds "
    "in a checkout of netparity. Or unpack the archive that `tools/bazel build //tools:package` "
    "makes, and put its bin folder on PATH, or set NETPARITY_COMMAND to its bin/netparity."
)

# Answers a question of the command's. See check/exports/original.h.
Answerer = Callable[[dict[str, Any]], Any]


def find_command() -> Path:
    """The program that NETPARITY_COMMAND names, the package's own, or `netparity` on PATH."""
    named = os.environ.get("NETPARITY_COMMAND")
    if not named and BUNDLED.exists():
        return BUNDLED
    found = shutil.which(named or "netparity")
    if found is None:
        problem = (
            f"NETPARITY_COMMAND is {named!r}, which is no program."
            if named
            else f"The netparity command is not on PATH. {_HOW_TO_GET_IT}"
        )
        raise CommandNotFoundError(problem)
    return Path(found).absolute()


@dataclass(frozen=True)
class Workshop:
    """What all the runs of the command share that one call makes."""

    command: Path
    # For their files.
    folder: Path
    timeout: float | None
    start: float

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def run(
        self, arguments: Sequence[str], answer: Answerer | None = None
    ) -> subprocess.CompletedProcess[str]:
        # Under Bazel these would move the command to another folder, and have it overwrite the
        # caller's own test results.
        dropped = {"BUILD_WORKING_DIRECTORY", "XML_OUTPUT_FILE"}
        environment = {name: value for name, value in os.environ.items() if name not in dropped}
        words = [str(self.command), *arguments]
        with contextlib.ExitStack() as stack:
            ours, theirs = map(stack.enter_context, socket.socketpair())
            if answer:
                words.append(f"--original={theirs.fileno()}")
                # Its idle threads would otherwise spin on the cores that the module needs.
                environment.setdefault("KMP_BLOCKTIME", "1")
            try:
                process = subprocess.Popen(
                    words,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    encoding="utf-8",
                    errors="replace",
                    env=environment,
                    pass_fds=[theirs.fileno()] if answer else [],
                )
            except OSError as error:
                raise NetparityError(f"cannot run {self.command}: {error.strerror}") from error
            theirs.close()
            stack.enter_context(process)
            stack.callback(_stop, process)
            try:
                out, err = self._converse(process, ours, answer)
            except (subprocess.TimeoutExpired, TimeoutError):
                raise NetparityError(f"netparity took longer than {self.timeout} s") from None
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def report(
        self, arguments: Sequence[str], answer: Answerer | None = None
    ) -> tuple[dict[str, Any], str]:
        """The command's JSON report and its text. Raises NetparityError if it has no result."""
        path = self.new_folder() / "report.json"
        done = self.run([*arguments, f"--json={path}"], answer)
        found = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {"error": ""}
        if "error" in found or done.returncode not in (0, 1, 3):
            message = done.stderr.strip() or f"netparity ended with status {done.returncode}"
            raise NetparityError(message, done.returncode)
        if found["schema"] != _SCHEMA:
            raise NetparityError(f"{self.command} is newer than this package; upgrade the package")
        return found, done.stdout

    def _seconds_left(self) -> float | None:
        if self.timeout is None:
            return None
        return max(self.start + self.timeout - time.monotonic(), 1e-6)

    def _converse(
        self, process: "subprocess.Popen[str]", channel: socket.socket, answer: Answerer | None
    ) -> tuple[str, str]:
        if answer is None:
            return process.communicate(timeout=self._seconds_left())
        # It is slow to import, and a server that only runs models has no use for it.
        from concurrent.futures import ThreadPoolExecutor

        # The module runs on the caller's thread, so another one keeps the pipes from filling.
        with ThreadPoolExecutor(1) as pool, channel.makefile("rb") as questions:
            printed = pool.submit(process.communicate)
            try:
                while True:
                    channel.settimeout(self._seconds_left())
                    if not (question := questions.readline()).endswith(b"\n"):
                        return printed.result()
                    channel.sendall(json.dumps(answer(json.loads(question))).encode() + b"\n")
            except ConnectionError:
                return printed.result()
            finally:
                _stop(process)


@contextlib.contextmanager
def workshop(timeout: float | None) -> Iterator[Workshop]:
    command = find_command()
    # Bazel lets a test write only in its own folder.
    root = os.environ.get("TEST_TMPDIR") or None
    with tempfile.TemporaryDirectory(prefix="netparity-", dir=root) as folder:
        yield Workshop(command, Path(folder), timeout, time.monotonic())


def _stop(process: "subprocess.Popen[str]") -> None:
    """Gives it time to end its candidate command and remove its files, which a kill would not."""
    process.terminate()
    try:
        process.wait(timeout=10)
    except subprocess.TimeoutExpired:
        process.kill()
