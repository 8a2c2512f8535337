import subprocess
import sys
import textwrap

import onnx
import pytest


@pytest.fixture
def model():
    """Parses ONNX's text form."""

    def parse(signature, body, opset=21):
        return onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["": {opset}]> net {signature} {{ {body} }}'
        )

    return parse


@pytest.fixture
def script():
    """Runs Python code in a process of its own, and gives what it prints. A hang fails."""

    def run(*parts, python=sys.executable, **options):
        code = "\n".join(map(textwrap.dedent, parts))
        done = subprocess.run(
            [python, "-c", code], capture_output=True, text=True, timeout=300, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
