"""Random operators: both sides of a check draw the same, and a draw that is lost is a fault."""

import numpy as np
import pytest

PAIR = "check model.onnx candidate.onnx"
ROWS = "(float[50,40] x) => (float[50,40] y)"
FIRST = "[first] a = RandomNormalLike(x)"
SECOND = "[second] b = RandomNormalLike<scale=0.5>(x)"
MIX = "[mix] m = Mul(x, a) y = Add(m, b)"
MODEL = f"{FIRST} {SECOND} {MIX}"


@pytest.mark.parametrize(
    "candidate",
    [
        f"{SECOND} {FIRST} {MIX}",
        "p = RandomNormal<shape=[50,40]>() q = RandomNormalLike(x) r = Mul(q, half) "
        "m = Mul(p, x) y = Add(r, m)",
        "q = RandomNormalLike<scale=0.5>(x) p = RandomNormalLike(x) [mix] m = Mul(x, "
        "p) y = Add(m, q)",
    ],
    ids=["reordered", "respelled", "reordered and renamed"],
)
def test_the_same_draws_are_no_alarm(shell, candidate):
    shell.save("model.onnx", ROWS, MODEL)
    shell.save("candidate.onnx", ROWS, candidate, half=np.float32(0.5))
    shell.expect(0, PAIR)


@pytest.mark.parametrize(
    "second",
    [
        "b = Mul(a, half)",
        "b = Identity(folded)",
        "[second] b = RandomUniformLike(x)",
        "[second] b = RandomNormalLike(x)",
    ],
    ids=["merged", "folded", "uniform", "wider"],
)
def test_another_draw_is_a_mismatch(shell, second):
    folded = np.random.default_rng(0).normal(0, 0.5, (50, 40)).astype(np.float32)
    shell.save("model.onnx", ROWS, MODEL)
    shell.save(
        "candidate.onnx", ROWS, f"{FIRST} {second} {MIX}", half=np.float32(0.5), folded=folded
    )
    assert "second" in shell.report(1, PAIR)["blame"]["nodes"]


def test_our_kernels_and_another_runtime_get_the_same_draws(shell):
    shell.save("model.onnx", ROWS, MODEL)
    shell.expect(0, "check model.onnx")
    shell.expect(0, f"check model.onnx {shell.runner()}")


def test_a_draw_can_be_given(shell):
    shell.save("model.onnx", ROWS, MODEL)
    x, a, b = np.random.default_rng(0).normal(size=(3, 50, 40)).astype(np.float32)
    np.savez("inputs.npz", x=x, a=a, b=b)
    shell.expect(0, "run model.onnx --inputs inputs.npz --outputs out")
    np.testing.assert_allclose(np.load("out/y.npy"), x * a + b, atol=1e-6)


@pytest.mark.parametrize(
    ("body", "mean", "deviation"),
    [
        ("y = RandomNormalLike<mean=3.0, scale=2.0>(x)", 3, 2),
        ("y = RandomUniformLike<low=-1.0, high=5.0>(x)", 2, 3**0.5),
        ("y = Bernoulli(x)", 0.2, 0.4),
    ],
)
def test_draws_have_their_distribution_and_follow_the_seed(shell, body, mean, deviation):
    shell.save("model.onnx", ROWS, body)
    draws = []
    for seed in [1, 2, 1]:
        np.savez("inputs.npz", x=np.full((50, 40), 0.2, np.float32), random_seed=np.int64(seed))
        shell.expect(0, "run model.onnx --inputs inputs.npz --outputs out")
        draws.append(np.load("out/y.npy"))
    assert np.array_equal(draws[0], draws[2])
    assert abs(np.corrcoef(draws[0].ravel(), draws[1].ravel())[0, 1]) < 0.1
    assert draws[0].mean() == pytest.approx(mean, abs=0.1 * deviation)
    assert draws[0].std() == pytest.approx(deviation, rel=0.1)


def test_two_nodes_that_now_share_a_seed_are_a_mismatch(shell):
    body = "[first] a = RandomNormalLike<seed=1.0>(x) [second] b = RandomNormalLike<seed={}.0>(x) "
    shell.save("model.onnx", ROWS, body.format(2) + MIX)
    shell.save("candidate.onnx", ROWS, body.format(1) + MIX)
    assert "second" in shell.report(1, PAIR)["blame"]["nodes"]
