#!/usr/bin/env python3
"""Runs a Python script for netparity, and imports what it needs only the first time.

Usage: warm.py SCRIPT [ARGUMENT...]

The script must do its work under `if __name__ == "__main__"`. The first call leaves a server
behind, which forks for each call, so that no call sees what another has done. The server ends
with netparity.
"""

import marshal
import os
import runpy
import socket
import sys
import zlib

IDLE_SECONDS = 600


def run_call(connection: socket.socket) -> int:
    """Runs the script in a child, which ends if the caller does. Gives its status."""
    import select

    message, streams, _, _ = socket.recv_fds(connection, 1 << 20, 3)
    arguments, folder, environment = marshal.loads(message)
    alive, held = os.pipe()
    if (child := os.fork()) == 0:
        os.setsid()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        sys.argv = arguments
        os._exit(run_script())
    os.close(held)
    if connection.fileno() in select.select([connection.fileno(), alive], [], [])[0]:
        os.killpg(child, 9)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def run_script() -> int:
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return 1
    except Exception:
        sys.excepthook(*sys.exc_info())
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def serve(listener: socket.socket, scratch: str) -> None:
    import signal

    os.setsid()
    for number in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener.settimeout(1)
    idle = 0
    while idle < IDLE_SECONDS and os.path.isdir(scratch):
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            idle += 1
            continue
        idle = 0
        if os.fork() == 0:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            try:
                connection.send(marshal.dumps(run_call(connection)))
            finally:
                os._exit(0)
        connection.close()


def connect(scratch: str) -> socket.socket:
    # The path of a socket may have only 107 bytes.
    address = (
        f"/proc/self/fd/{os.open(scratch, os.O_RDONLY)}/{zlib.crc32(os.fsencode(sys.argv[0]))}"
    )
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    if connection.connect_ex(address) == 0:
        return connection
    runpy.run_path(sys.argv[0])
    sys.stdout.flush()
    if os.path.exists(address):
        os.unlink(address)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()
        if os.fork() == 0:
            connection.close()
            serve(listener, scratch)
            os._exit(0)
    connection.connect(address)
    return connection


def main() -> int:
    del sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    if not (scratch := os.environ.get("NETPARITY_SCRATCH")):
        return run_script()
    connection = connect(scratch)
    socket.send_fds(
        connection, [marshal.dumps((sys.argv, os.getcwd(), dict(os.environ)))], [0, 1, 2]
    )
    status = int(marshal.loads(connection.recv(64)))
    if status < 0:
        os.kill(os.getpid(), -status)
    return status


if __name__ == "__main__":
    sys.exit(main() if len(sys.argv) > 1 else __doc__)
