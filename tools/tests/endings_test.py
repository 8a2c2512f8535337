import contextlib
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

import netparity

# Says that it has started, and which process must not outlive the check.
SLEEPER = "sleep 300 & echo $! >pid.new; mv pid.new pid; wait; : {outputs}"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    return False


def expect_nothing_left():
    pid = int(Path("pid").read_text())
    try:
        assert list(Path("tmp").iterdir()) == []
        wait_until(lambda: not is_running(pid))
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def start(shell, **options):
    shell.expect(0, "check simple_fc --junit r.xml")
    line = [shell.command, "check", "simple_fc", "--junit", "r.xml", "--candidate-cmd", SLEEPER]
    process = subprocess.Popen(line, **options)
    wait_until(Path("pid").exists)
    return process


@pytest.mark.parametrize("stop", ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGABRT"])
def test_a_stop_leaves_nothing_behind(shell, stop):
    number = getattr(signal, stop)

    def prepare():
        signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    process = start(shell, preexec_fn=prepare)
    process.send_signal(number)
    assert process.wait() == -number
    expect_nothing_left()
    assert 'errors="1"' in Path("r.xml").read_text()


def test_a_signal_that_was_ignored_stays_so(shell):
    process = start(shell, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process.send_signal(signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.5)
    process.terminate()
    assert process.wait() == -signal.SIGTERM


def test_the_python_packages_timeout_leaves_nothing_behind(shell):
    with pytest.raises(netparity.NetparityError, match="longer than"):
        netparity.check("simple_fc", args=["--candidate-cmd", SLEEPER], timeout=8)
    expect_nothing_left()


def test_running_out_of_memory_has_one_ending(shell):
    statuses = set()
    for megabytes in range(450, 1100, 30):
        limit = (megabytes << 20,) * 2
        done = shell.run(
            "check resnet18",
            preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_AS, limit),
        )
        # Below some size the system cannot even load the program.
        if done.returncode not in (0, 127):
            assert (done.returncode, "out of memory" in done.stderr) == (3, True), done.stderr
        statuses.add(done.returncode)
    assert 3 in statuses
