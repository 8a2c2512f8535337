"""A process that is timed in turns, and is frozen between them so that its threads cannot spin.

A worker prints "answer NUMBER" once it is ready, and again for each line that it reads, which gives
the seconds to run for. An engine's first answer is the seconds from its file to its first result,
and the others are median milliseconds. The peak's are GFLOP/s, or GB/s.
"""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path


def overlay_site(overlay: str) -> Path:
    """The folder of packages that third_party/conda/overlay.bzl has installed under that name."""
    return Path(f"external/netparity_{overlay}/requirements.txt").resolve().with_name("site")


def environment(overlay: str) -> dict[str, str]:
    """Ours, with those packages in front."""
    return {
        **os.environ,
        "PYTHONPATH": f"{overlay_site(overlay)}:{os.environ.get('PYTHONPATH', '')}",
    }


class WorkerError(Exception):
    pass


class Worker:
    def __init__(self, command: Sequence[object], env: Mapping[str, str] | None = None) -> None:
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env=env,
        )
        try:
            self.first_answer = self._read_answer()
        except BaseException:
            self.close()
            raise

    def take_turn(self, seconds: float) -> float:
        self._process.send_signal(signal.SIGCONT)
        print(seconds, file=self._process.stdin, flush=True)
        return self._read_answer()

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._log.close()

    def _read_answer(self) -> float:
        for line in self._process.stdout or []:
            if line.startswith("answer "):
                self._process.send_signal(signal.SIGSTOP)
                return float(line.split()[1])
        status = self._process.wait()
        self._log.seek(0)
        last_line = self._log.read().strip().rpartition("\n")[2]
        raise WorkerError(f"exit status {status}: {last_line}")
