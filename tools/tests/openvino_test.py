import subprocess
import sys
from pathlib import Path

import numpy as np

SIGNATURE = "(float[40,30] unread, float[40,30] a, float[40,30] b) => (float[40,30] y)"
BODY = "t = Dropout(a) u = Dropout(b) y = Sub(u, t)"


def test_inputs_that_openvino_renames_are_fed(shell):
    shell.save("m.onnx", SIGNATURE, BODY)
    shell.expect(0, f"check m.onnx {shell.runner('openvino')}")


def test_it_does_not_run_with_an_input_unfed(shell):
    shell.save("m.onnx", SIGNATURE, BODY)
    np.save("a.npy", np.zeros((40, 30), np.float32))
    script = shell.root / "tools/runners/run_openvino.py"
    done = subprocess.run([sys.executable, script, "m.onnx", ".", "."], capture_output=True)
    assert b"cannot feed" in done.stderr
    assert done.returncode != 0
    assert not Path("y.npy").exists()
