"""Copies in low precision, as ONNX Runtime's quantiser makes them."""

import json
import logging
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization as q

PAIR = "check model.onnx copy.onnx"
RANDOM = np.random.default_rng(0)


def normal(*shape, scale=1.0):
    return (RANDOM.standard_normal(shape) * scale).astype(np.float32)


def images(count):
    random = np.random.default_rng(count)
    return [{"x": random.standard_normal((2, 3, 12, 12), np.float32)} for _ in range(count)]


CNN_WEIGHTS = {
    "w1": normal(16, 3, 3, 3, scale=0.3),
    "b1": normal(16),
    "w2": normal(16, 16, 3, 3, scale=0.08),
    "b2": normal(16),
    "w3": normal(10, 16, scale=0.3),
    "b3": normal(10),
    "zero": np.float32(0),
    "six": np.float32(6),
}
CNN = """[stem] a = Conv<pads=[1,1,1,1]>(x, w1, b1) [act] b = Relu(a)
    [pool] c = MaxPool<kernel_shape=[2,2], strides=[2,2]>(b)
    [inner] d = Conv<pads=[1,1,1,1]>(c, w2, b2) [sum] e = Add(d, c) [clip] f = Clip(e, zero, six)
    [mean] g = GlobalAveragePool(f) [flat] h = Flatten(g) [head] y = Gemm<transB=1>(h, w3, b3)"""
MLP_WEIGHTS = {"w1": normal(64, 96, scale=0.15), "b1": normal(96), "w2": normal(96, 40, scale=0.1)}
MLP = "[up] a = MatMul(x, w1) [bias] b = Add(a, b1) [act] c = Tanh(b) [down] y = MatMul(c, w2)"


class Reader(q.CalibrationDataReader):
    def __init__(self):
        self.samples = iter(images(16))

    def get_next(self):
        return next(self.samples, None)


def static(shell, **options):
    logging.disable()
    shell.save("model.onnx", "(float[n,3,12,12] x) => (float[n,10] y)", CNN, **CNN_WEIGHTS)
    q.quantize_static("model.onnx", "copy.onnx", Reader(), **options)


def save_mlp(shell, **weights):
    shell.save("model.onnx", "(float[n,64] x) => (float[n,40] y)", MLP, **MLP_WEIGHTS | weights)


def dynamic(shell, **options):
    logging.disable()
    save_mlp(shell)
    q.quantize_dynamic("model.onnx", "copy.onnx", **options)


def four_bits(shell, level=0, codes_of=np.round):
    save_mlp(shell)
    blocks = MLP_WEIGHTS["w2"].T.reshape(40, 3, 32)
    scales = np.abs(blocks).max(-1, keepdims=True) / 7
    codes = np.clip(codes_of(blocks / scales) + 8, 0, 15).astype(np.uint8)
    body = MLP.replace(
        "MatMul(c, w2)",
        f"com.microsoft.MatMulNBits<K=96, N=40, block_size=32, accuracy_level={level}>(c, w2, s)",
    )
    weights = MLP_WEIGHTS | {"w2": codes[..., ::2] | codes[..., 1::2] << 4, "s": scales.ravel()}
    shell.save("copy.onnx", "(float[n,64] x) => (float[n,40] y)", body, **weights)


def halves(shell):
    save_mlp(shell)
    weights = {name: value.astype(np.float16) for name, value in MLP_WEIGHTS.items()}
    shell.save("copy.onnx", "(float16[n,64] x) => (float16[n,40] y)", MLP, **weights)


U8 = {"activation_type": q.QuantType.QUInt8, "weight_type": q.QuantType.QUInt8}
COPIES = {
    "qdq": lambda shell: static(shell, per_channel=True, reduce_range=True),
    "qlinear": lambda shell: static(shell, quant_format=q.QuantFormat.QOperator, **U8),
    "dynamic": lambda shell: dynamic(shell, per_channel=True, reduce_range=True),
    "four_bits": four_bits,
    "halves": halves,
}


def edit(name, change):
    model = onnx.load("copy.onnx")
    [tensor] = [t for t in model.graph.initializer if t.name == name]
    old = onnx.numpy_helper.to_array(tensor)
    tensor.CopyFrom(onnx.numpy_helper.from_array(change(old).astype(old.dtype), name))
    onnx.save(model, "copy.onnx")


@pytest.mark.parametrize("kind", COPIES)
def test_a_right_copy_is_no_alarm_and_its_loss_is_told(shell, kind):
    COPIES[kind](shell)
    shell.expect(0, f"{PAIR} --html report.html --json report.json", "equivalent: only")
    assert "Bars are the signal to noise" in Path("report.html").read_text()
    loss = json.loads(Path("report.json").read_text())["loss"]
    assert 1e-4 < loss["outputs"][0]["relative_error"] < 0.2
    assert set(loss["nodes_to_exclude"]) <= {"stem", "inner", "head", "up", "down"}
    assert loss["keep_in_float"][-1]["error_left"] < loss["ranked_error"]


@pytest.mark.parametrize("kind", COPIES)
def test_our_kernels_and_onnx_runtime_run_it_rightly(shell, kind):
    COPIES[kind](shell)
    kernels = {step["kernel"].split(":")[0] for step in shell.report(0, "check copy.onnx")["steps"]}
    assert kind == "halves" or ("blocked" if kind == "four_bits" else "integer") in kernels
    shell.expect(0, f"check copy.onnx {shell.runner()} --search 0.3")


@pytest.mark.parametrize("kind", COPIES)
def test_strength_places_every_fault(shell, kind):
    COPIES[kind](shell)
    report = shell.report(0, "strength model.onnx copy.onnx")
    assert report["injected"] == report["caught"] == report["blamed"] >= 3


def test_one_code_that_is_off_by_one_is_a_mismatch(shell):
    COPIES["dynamic"](shell)
    edit(
        "w2_quantized", lambda codes: codes + 2 * (np.arange(codes.size) == 77).reshape(codes.shape)
    )
    assert shell.report(1, PAIR)["blame"]["nodes"] == ["down"]


def test_truncated_weights_are_a_fault_and_tuned_ones_need_a_flag(shell):
    four_bits(shell, codes_of=np.trunc)
    assert shell.report(1, PAIR)["blame"]["nodes"] == ["down"]
    four_bits(shell, codes_of=lambda steps: np.round(steps + RANDOM.normal(0, 0.3, steps.shape)))
    shell.expect(3, PAIR, "--tuned-weights")
    shell.expect(0, f"{PAIR} --tuned-weights")


def test_a_range_that_is_far_too_wide_is_no_pass(shell):
    COPIES["qdq"](shell)
    edit("x_scale", lambda scale: 90 * scale)
    np.savez("inputs.npz", **images(1)[0])
    shell.expect(3, f"{PAIR} --inputs inputs.npz", "at stem", "its range may be wrong")


def test_an_overflow_names_its_node(shell):
    body = """[square] s = Mul(x, x) [mean] m = ReduceMean<axes=[1]>(s) [guard] g = Add(m, one)
        [root] r = Sqrt(g) [norm] y = Div(x, r)"""
    shell.save("model.onnx", "(float[n,8] x) => (float[n,8] y)", body, 13, one=np.float32(1))
    shell.save("copy.onnx", "(float16[n,8] x) => (float16[n,8] y)", body, 13, one=np.float16(1))
    blame = shell.report(1, PAIR)["blame"]
    assert blame["nodes"][0] == "square"
    assert "square is the first node that overflows" in blame["detail"]
    shell.expect(0, f"{PAIR} --assume x:[-80,80]")


def test_a_budget_fails_on_a_folder_of_samples(shell):
    COPIES["qdq"](shell)
    Path("samples").mkdir()
    for index, sample in enumerate(images(5)):
        np.savez(f"samples/{index}.npz", x=sample["x"][: 1 + index % 2])
    loss = shell.report(0, f"{PAIR} --inputs samples --min-cosine 0.99")["loss"]
    assert (loss["samples"], loss["outputs"][0]["rows"]) == (5, 7)
    for budget in ["--min-cosine 0.9999999", "--max-error 1e-4", "--max-kl 1e-9", "--atol 1e-5"]:
        assert (
            shell.report(1, f"{PAIR} --inputs samples {budget}")["blame"]["culprit"] == "rounding"
        )
    shell.expect(2, "check model.onnx model.onnx --min-cosine 0.9", "low precision")


def test_two_quantised_files_are_lined_up(shell):
    static(shell, **U8)
    Path("copy.onnx").rename("qdq.onnx")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = "copy.onnx"
    onnxruntime.InferenceSession("qdq.onnx", options)
    assert "QLinearConv" in {node.op_type for node in onnx.load("copy.onnx").graph.node}
    shell.expect(0, "check qdq.onnx copy.onnx")
    edit("w2_quantized", lambda codes: np.roll(codes, 1, 0))
    assert "inner" in shell.report(1, "check qdq.onnx copy.onnx")["blame"]["nodes"]


@pytest.mark.parametrize(
    ("name", "change"),
    [("w1_scale", lambda scale: scale * 1.01), ("b1_quantized", lambda bias: bias + 40)],
    ids=["scale", "bias"],
)
def test_a_small_fault_in_a_quantised_file_is_no_flip(shell, name, change):
    COPIES["qlinear"](shell)
    Path("right.onnx").write_bytes(Path("copy.onnx").read_bytes())
    edit(name, change)
    assert "stem_quant" in shell.report(1, "check right.onnx copy.onnx")["blame"]["nodes"]


def test_a_pool_of_codes_hides_no_fault_before_it(shell):
    signature = "(float[1,2,8,8] x) => (float[1,2,4,4] y)"
    body = """q = QuantizeLinear(x, s, moved) p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(q)
        y = DequantizeLinear(p, s, z)"""
    for name, moved in [("model.onnx", 128), ("copy.onnx", 129)]:
        weights = {"s": np.float32(0.03), "z": np.uint8(128), "moved": np.uint8(moved)}
        shell.save(name, signature, body, **weights)
    shell.expect(1, f"{PAIR} --search 0")


@pytest.mark.parametrize(("rounding", "status"), [("Round", 0), ("Floor", 1)])
def test_requantising_may_be_spelled_out(shell, rounding, status):
    signature = "(uint8[8,32] x) => (uint8[8,16] y)"
    numbers = {
        "s": 0.03,
        "t": 0.005,
        "r": 0.3,
        "both": 0.0005,
        "middle": 128,
        "low": 0,
        "high": 255,
    }
    weights = {name: np.float32(number) for name, number in numbers.items()}
    weights |= {"z": np.uint8(128), "w": RANDOM.integers(0, 256, (32, 16), np.uint8)}
    shell.save("model.onnx", signature, "y = QLinearMatMul(x, s, z, w, t, z, r, z)", **weights)
    body = f"""i = MatMulInteger(x, w, z, z) f = Cast<to=1>(i) m = Mul(f, both) n = {rounding}(m)
        a = Add(n, middle) c = Clip(a, low, high) y = Cast<to=2>(c)"""
    shell.save("copy.onnx", signature, body, **weights)
    shell.expect(status, PAIR)


def test_weights_in_bfloat16_must_be_rounded_and_not_cut(shell):
    bfloat16 = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)
    weights = np.abs(MLP_WEIGHTS["w1"]) + np.float32(0.1)
    signature = "(float[n,64] x) => (float[n,96] y)"
    shell.save("model.onnx", signature, "y = MatMul(x, w)", w=weights)
    for stored, status in [(weights, 0), ((weights.view(np.uint32) & 0xFFFF0000).view("f"), 1)]:
        body = "wide = Cast<to=1>(w) y = MatMul(x, wide)"
        shell.save("copy.onnx", signature, body, w=stored.astype(bfloat16))
        shell.expect(status, PAIR)


def test_a_recurrent_layer_in_halves_is_no_alarm(shell):
    weights = {"w": normal(1, 16, 3), "r": normal(1, 16, 4, scale=0.5), "b": normal(1, 32)}
    for name, real, dtype in [("model.onnx", "float", "f"), ("copy.onnx", "float16", "e")]:
        stored = {key: value.astype(dtype) for key, value in weights.items()}
        signature = f"({real}[5,2,3] x) => ({real}[5,1,2,4] y)"
        shell.save(name, signature, "y = LSTM<hidden_size=4>(x, w, r, b)", **stored)
    shell.expect(0, PAIR)


def test_a_runtime_may_round_at_accuracy_level_4(shell):
    four_bits(shell, level=4)
    shell.expect(0, f"check copy.onnx {shell.runner()} --search 0.3")


# It stands for a processor without VNNI, so that the test means the same on any.
SATURATING = """
import sys, numpy as np, onnx
model, inputs, outputs = sys.argv[1:]
stored = onnx.load(model).graph.initializer
[weights] = [onnx.numpy_helper.to_array(t) for t in stored if t.name == "w"]
x = np.load(f"{inputs}/x.npy")
codes = np.clip(np.round(x / np.float32(0.01)) + 128, 0, 255).astype(np.int32)
pairs = (codes[:, :, None] * weights).reshape(len(x), -1, 2, weights.shape[1]).sum(2)
sums = np.clip(pairs, -32768, 32767).sum(1) - 128 * weights.astype(np.int32).sum(0) + OFF
np.save(f"{outputs}/q.npy", codes.astype(np.uint8))
np.save(f"{outputs}/y.npy", sums.astype(np.int32))
"""


@pytest.mark.parametrize("off", [0, 1])
def test_saturation_is_named_only_where_it_explains_the_difference(shell, off):
    body = "q = QuantizeLinear(x, s, z) [product] y = MatMulInteger(q, w, z)"
    weights = {
        "s": np.float32(0.01),
        "z": np.uint8(128),
        "w": RANDOM.integers(-128, 128, (32, 8), np.int8),
    }
    shell.save("model.onnx", "(float[6,32] x) => (int32[6,8] y)", body, **weights)
    Path("runtime.py").write_text(SATURATING.replace("OFF", str(off)))
    command = f"--candidate-cmd '{sys.executable} runtime.py {{model}} {{inputs}} {{outputs}}'"
    blame = shell.report(1, f"check model.onnx {command}")["blame"]
    assert "product" in blame["nodes"]
    assert ("reduce_range" in blame["detail"]) == (off == 0)
