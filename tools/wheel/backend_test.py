import os
import shutil
import subprocess
import sys


def test_a_machine_that_cannot_build_is_told_so_before_anything_is_built(tmp_path):
    for tool in ["bash", "readlink", "grep", "cut", "sha256sum"]:
        (tmp_path / tool).symlink_to(shutil.which(tool))
    code = "from tools.wheel import backend; backend.get_requires_for_build_wheel()"
    environment = os.environ | {"PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 1
    assert b"install micromamba" in done.stderr
    assert b"#subdirectory=python" in done.stderr
