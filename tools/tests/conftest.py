import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

ROOT = Path.cwd()
COMMAND = str(ROOT / os.environ["NETPARITY_COMMAND"])


class Shell:
    """Runs the command in a scratch folder, whose `tmp` is the system's folder for it."""

    command = COMMAND
    root = ROOT

    def run(self, line, **options):
        options = {"capture_output": "stdout" not in options, "text": True} | options
        return subprocess.run([COMMAND, *shlex.split(line)], check=False, **options)

    def expect(self, status, line, *texts, **options):
        done = self.run(line, **options)
        printed = (done.stdout or "") + (done.stderr or "")
        assert done.returncode == status, printed
        for text in texts:
            assert text in printed
        return printed

    def report(self, status, line):
        self.expect(status, f"{line} --json report.json")
        return json.loads(Path("report.json").read_text())

    def save(self, name, signature, body, opset=21, functions="", **weights):
        domains = "".join(f', "{d}": 1' for d in ["com.microsoft", "local"] if f"{d}." in body)
        header = f'<ir_version: 10, opset_import: ["": {opset}{domains}]>'
        model = onnx.parser.parse_model(f"{header} net {signature} {{ {body} }} {functions}")
        for key, value in weights.items():
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), key))
        onnx.save(model, name)
        return model

    def chain(self, name, *operators, shape="40,30"):
        values = ["x", *(f"t{i}" for i in range(1, len(operators))), "y"]
        nodes = (
            f"[{op.lower()}] {values[i + 1]} = {op}({values[i]})" for i, op in enumerate(operators)
        )
        return self.save(name, f"(float[{shape}] x) => (float[{shape}] y)", " ".join(nodes))

    def runner(self, runtime="onnxruntime", model="{model}"):
        script = ROOT / f"tools/runners/run_{runtime}.py"
        line = f"{sys.executable} {script} {model} {{inputs}} {{outputs}}"
        return f"--candidate-cmd {shlex.quote(line)}"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("NETPARITY_COMMAND", COMMAND)
    for name in ["TEST_TMPDIR", "XML_OUTPUT_FILE"]:
        monkeypatch.delenv(name, raising=False)
    return Shell()
