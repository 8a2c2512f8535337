"""Element types that are narrower than those that the kernels compute in."""

import numpy as np
import pytest

PAIR = "check model.onnx candidate.onnx"


@pytest.mark.parametrize(
    ("given", "narrow"),
    [("float", 10), ("float", 16), ("float", 17), ("int32", 2), ("int32", 5)],
    ids=["f16", "bf16", "f8", "u8", "i16"],
)
def test_a_dropped_pair_of_casts_is_a_mismatch(shell, given, narrow):
    signature = f"({given}[30] x) => ({given}[30] y)"
    back = 1 if given == "float" else 6
    shell.save(
        "model.onnx",
        signature,
        f"[down] n = Cast<to={narrow}>(x) w = Cast<to={back}>(n) y = Neg(w)",
    )
    shell.save("candidate.onnx", signature, "y = Neg(x)")
    shell.expect(0, "check model.onnx")
    assert "down" in shell.report(1, PAIR)["blame"]["nodes"]


def test_bytes_wrap(shell):
    signature = "(uint8[30] a, uint8[30] b) => (uint8[30] y)"
    wide = "p = Cast<to=6>(a) q = Cast<to=6>(b) s = Add(p, q) h = Div(s, two) y = Cast<to=2>(h)"
    shell.save("model.onnx", signature, wide, two=np.int32(2))
    shell.save("candidate.onnx", signature, "s = Add(a, b) y = Div(s, two)", two=np.uint8(2))
    shell.expect(1, f"{PAIR} --witness found")
    a, b = (np.load(f"found/1/{name}.npy") for name in "ab")
    assert a.dtype == np.uint8
    assert (a.astype(int) + b > 255).any()


HALVES = "(float16[8,16] x) => (float16[8,16] y)"
WEIGHTS = {
    "w": np.random.default_rng(0).normal(0, 0.3, (16, 16)).astype(np.float16),
    "big": np.float16(1024),
    "half": np.float16(0.5),
}


def test_rounding_halves_elsewhere_is_no_alarm(shell):
    shell.save("model.onnx", HALVES, "p = MatMul(x, w) s = Sigmoid(p) y = Mul(p, s)", **WEIGHTS)
    wide = (
        "a = Cast<to=1>(x) b = Cast<to=1>(w) p = MatMul(a, b) s = Sigmoid(p) r = Mul(p, s) "
        "y = Cast<to=10>(r)"
    )
    shell.save("candidate.onnx", HALVES, wide, **WEIGHTS)
    shell.expect(0, PAIR)
    shell.expect(0, "check model.onnx")
    shell.expect(0, f"check model.onnx {shell.runner()}")


def test_halves_that_overflow_only_in_the_candidate_are_a_mismatch(shell):
    shell.save("model.onnx", HALVES, "[down] s = Div(x, big) [square] y = Mul(s, x)", **WEIGHTS)
    shell.save("candidate.onnx", HALVES, "s = Mul(x, x) y = Div(s, big)", **WEIGHTS)
    assert "square" in shell.report(1, f"{PAIR} --witness found")["blame"]["nodes"]


def test_a_fault_in_halves_is_found(shell):
    shell.save("model.onnx", HALVES, "p = MatMul(x, w) [act] y = Sigmoid(p)", **WEIGHTS)
    shell.save(
        "candidate.onnx", HALVES, "p = MatMul(x, w) y = HardSigmoid<alpha=0.25>(p)", **WEIGHTS
    )
    assert shell.report(1, PAIR)["blame"]["nodes"] == ["act"]
