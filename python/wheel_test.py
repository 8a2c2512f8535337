"""The wheels, installed into environments of their own."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
import venv
from pathlib import Path

import numpy as np
import pytest

[FULL] = Path("python/wheel").absolute().glob("*.whl")
[RUNTIME] = Path("python/runtime_wheel").absolute().glob("*.whl")


def installed(wheel, folder):
    """Gives the environment's bin folder. It borrows NumPy from ours, and fetches nothing."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install"]
    subprocess.run([*pip, "--no-deps", "--no-index", wheel], check=True, env={"HOME": folder})
    [site] = folder.glob("lib/*/site-packages")
    (site / "numpy").symlink_to(Path(np.__file__).parent)
    return folder / "bin"


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full") / "an environment"
    yield installed(FULL, folder)
    shutil.rmtree(folder)


def alone(programs, **more):
    return {"env": {"PATH": str(programs), "OMP_NUM_THREADS": "2", **more}, "cwd": programs.parent}


def test_the_command_is_on_the_path_and_needs_nothing_else(full):
    done = subprocess.run(["netparity", "check", "resnet18"], capture_output=True, **alone(full))
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"verdict    equivalent" in done.stdout
    assert subprocess.run(["netparity", "check", "missing.onnx"], **alone(full)).returncode == 2


def test_the_readmes_example_runs(full, script):
    text = Path("README.md").read_text()
    [example] = [part.partition("```")[0] for part in text.split("```python") if "Session(" in part]
    assert "equivalent" in script(example, python=full / "python", **alone(full))


def test_the_named_command_wins_over_the_packages_own(full, script):
    code = "import netparity; print(netparity.find_command())"
    assert script(code, python=full / "python", **alone(full)).endswith("_program/bin/netparity")
    assert (
        script(code, python=full / "python", **alone(full, NETPARITY_COMMAND="/bin/sh"))
        == "/bin/sh"
    )


def test_the_runtimes_wheel_is_small_and_runs_but_cannot_check(tmp_path, script):
    assert RUNTIME.stat().st_size < 40e6
    programs = installed(RUNTIME, tmp_path / "serving")
    assert not (programs / "netparity").exists()
    code = """
        import netparity, numpy as np
        session = netparity.Session("simple_mlp")
        [data] = session.get_inputs()
        assert np.isfinite(session.run(None, {data.name: np.ones(data.shape, np.float32)})[0]).all()
        try:
            session.check()
        except netparity.CommandNotFoundError as error:
            print(error)
        """
    assert "Install the full wheel" in script(code, python=programs / "python", **alone(programs))


def test_the_runtime_shares_no_library_but_the_systems():
    """Another package's copy of a library may be global, and the first would serve both."""
    code = """
        import ctypes, sys
        for name in ["libgomp.so.1", "libstdc++.so.6", "libz.so.1"]:
            ctypes.CDLL(f"{sys.prefix}/lib/{name}", ctypes.RTLD_GLOBAL)
        import onnxruntime, netparity._native
        """
    environment = os.environ | {"LD_DEBUG": "bindings", "LD_BIND_NOW": "1"}
    log = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=environment,
        capture_output=True,
        check=True,
    ).stderr.decode()
    pairs = set(re.findall(r"binding file (\S+) \[0\] to (\S+) ", log))
    crossing = {Path(to).name for of, to in pairs if ("/_runtime/" in of) != ("/_runtime/" in to)}
    assert "libc.so.6" in crossing
    assert {
        x for x in crossing if not re.match(r"lib(c|m|dl|rt|pthread|gcc_s)\.|ld-|python", x)
    } == set()


@pytest.mark.parametrize("wheel", [FULL, RUNTIME], ids=["full", "runtime"])
def test_auditwheel_confirms_the_tag(wheel):
    python = Path(os.environ["WHEEL_PYTHON"]).resolve()
    shown = subprocess.run(
        [python, "-m", "auditwheel", "show", wheel], capture_output=True, text=True, check=True
    )
    tag = wheel.stem.rpartition("-")[2]
    assert f'consistent with the following platform tag: "{tag}"' in " ".join(shown.stdout.split())
