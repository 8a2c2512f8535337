"""What `rewrite` saves, as ONNX's checker and ONNX Runtime read it.

SEED and COUNT in the environment choose the generated graphs.
"""

import os
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import onnx
import onnxruntime
import pytest

LEVELS = onnxruntime.GraphOptimizationLevel
GOLDEN = sorted(Path("equivalence_tests/testdata").absolute().glob("*/*/"))
WRITER = Path("tools/tests/write_generated_graphs").absolute()
SEED = os.environ.get("SEED", "1701")
COUNT = int(os.environ.get("COUNT", "120"))


def arrays(folder):
    return {unquote(path.stem): np.load(path) for path in Path(folder).glob("*.npy")}


# Its optimiser has faults of its own, which is what netparity is for.
def run(path, inputs, level=LEVELS.ORT_DISABLE_ALL):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options)
    feeds = {entry.name: inputs[entry.name] for entry in session.get_inputs()}
    names = [entry.name for entry in session.get_outputs()]
    return dict(zip(names, session.run(names, feeds), strict=True))


def saved(shell, model, inputs):
    done = shell.run(f"rewrite {model} --inputs {inputs} -o saved.onnx")
    if refusal := re.search(
        r"ONNX (has no \w+Gradient|cannot say .* a dropout drops)", done.stderr
    ):
        pytest.skip(refusal[0])
    assert done.returncode == 0, done.stdout + done.stderr
    onnx.checker.check_model("saved.onnx", full_check=True)
    for node in onnx.load("saved.onnx").graph.node:
        if node.op_type == "LRN" and onnx.helper.get_node_attr_value(node, "size") % 2 == 0:
            pytest.skip("ONNX Runtime has no LRN of an even size")
    return "saved.onnx"


def expect_case_survives(shell, case):
    inputs = case / "inputs"
    if not inputs.exists():
        inputs = Path("tmp")
    got = run(saved(shell, case, inputs), arrays(inputs))
    expected = arrays(case / "expected")
    assert expected
    for name, value in expected.items():
        scale = np.abs(value[np.abs(value) < 1e30]).max(initial=1)
        if not np.allclose(got[name], value, rtol=1e-4, atol=1e-4 * scale, equal_nan=True):
            # ONNX Runtime may be off by itself, but then saving must have changed nothing.
            assert (case / "model.onnx").exists(), f"{name}: {got[name]}, expected {value}"
            np.testing.assert_array_equal(got[name], run(case / "model.onnx", arrays(inputs))[name])


@pytest.mark.parametrize("case", GOLDEN, ids=lambda case: case.name)
def test_golden_case(shell, case):
    expect_case_survives(shell, case)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    subprocess.run([WRITER, folder, SEED, str(COUNT)], check=True)
    return folder


@pytest.mark.parametrize("index", range(COUNT))
def test_generated_graph(shell, generated, index):
    print(f"replay with --test_env=SEED={SEED} --test_arg=-k=test_generated_graph[{index}]")
    expect_case_survives(shell, generated / str(index))


RANDOM = np.random.default_rng(1701)
IMAGE = RANDOM.normal(size=(2, 4, 9, 7))
POOL = "kernel_shape=[2,2], dilations=[3,2], strides=[3,3], ceil_mode=1"
NODES = {
    "instance_norm_at_100": ("InstanceNormalization(x, s, b)", (IMAGE + 100).astype("f")),
    "instance_norm_at_1000": ("InstanceNormalization(x, s, b)", (IMAGE / 10 + 1000).astype("f")),
    "group_norm": ("GroupNormalization<num_groups=2, stash_type=11>(x, s, b)", IMAGE + 1e4),
    "group_norm_of_each": ("GroupNormalization<num_groups=4, stash_type=11>(x, s, b)", IMAGE + 1e4),
    "layer_norm": ("LayerNormalization<stash_type=11>(x, s, b)", IMAGE.reshape(-1, 4) + 1e4),
    "spelled_layer_norm": (
        """Add(scaled, b) mean = ReduceMean(x, last) centred = Sub(x, mean)
        square = Mul(centred, centred) variance = ReduceMean(square, last)
        padded = Add(variance, epsilon) deviation = Sqrt(padded)
        normal = Div(centred, deviation) scaled = Mul(normal, s)""",
        (IMAGE.reshape(-1, 4) + 100).astype("f"),
    ),
    "dilated_max": (f"MaxPool<{POOL}>(x)", IMAGE.astype("f") - 9),
    "dilated_average": (f"AveragePool<{POOL}>(x)", IMAGE.astype("f")),
    "padded_average": (
        f"AveragePool<{POOL}, pads=[1,0,0,1], count_include_pad=1>(x)",
        IMAGE.astype("f"),
    ),
    "boolean_triangle": ("Trilu(x)", IMAGE > 0),
}


@pytest.mark.parametrize("level", [LEVELS.ORT_DISABLE_ALL, LEVELS.ORT_ENABLE_ALL])
@pytest.mark.parametrize("name", NODES)
def test_a_node_runs_as_accurately_as_before(shell, name, level):
    node, x = NODES[name]
    dtype = {"f": "float", "d": "double", "?": "bool"}[x.dtype.char]
    shape = ",".join(map(str, x.shape))
    weights = {key: np.linspace(1, 2, 4).astype(x.dtype) for key in "sb"}
    weights |= {"last": [-1], "epsilon": np.float32(1e-5)}
    signature = f"({dtype}[{shape}] x) => ({dtype}[{','.join('?' * x.ndim)}] y)"
    shell.save("m.onnx", signature, f"y = {node}", **weights)
    np.save("x.npy", x)
    shell.expect(0, "run m.onnx --inputs x.npy --outputs .")

    def error(path):
        return np.abs(run(path, {"x": x}, level)["y"] - np.load("y.npy").astype(float)).max()

    assert error(saved(shell, "m.onnx", "x.npy")) <= 2 * error("m.onnx") + 1e-6


@pytest.mark.parametrize("op", ["LeakyRelu", "Elu", "HardSigmoid", "HardSwish", "Softplus"])
def test_float64_activations_still_run(shell, op):
    shell.save("m.onnx", "(double[99] x) => (double[99] y)", f"y = {op}(x)", opset=18)
    x = np.linspace(-5, 5, 99)
    np.save("x.npy", x)
    after = run(saved(shell, "m.onnx", "x.npy"), {"x": x})["y"]
    np.testing.assert_allclose(after, run("m.onnx", {"x": x})["y"], atol=1e-6)
