"""Models in which the data decides a branch, a count of trips, a shape or a ranking."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest

PAIR = "check model.onnx candidate.onnx"
ROW = "(float[6] x) => (float[6] y)"
WEIGHTS = {
    "zero": np.float32(0),
    "two": np.float32(2),
    "far": np.float32(50),
    "one": np.int64(1),
    "three": np.int64(3),
    "k": np.int64([3]),
    "go": np.bool_(True),
}


def save_pair(shell, signature, model, candidate):
    shell.save("model.onnx", signature, model, **WEIGHTS)
    shell.save("candidate.onnx", signature, candidate, **WEIGHTS)


def run_in_onnxruntime(model, folder):
    inputs = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
    return onnxruntime.InferenceSession(model).run(None, inputs)[0]


def expect_fault(shell, node):
    """The blame has that node, and ONNX Runtime sees the fault on the witness too."""
    blame = shell.report(1, f"{PAIR} --witness found")["blame"]
    assert node in blame["nodes"]
    expected, got = (run_in_onnxruntime(f, "found/1") for f in ["model.onnx", "candidate.onnx"])
    assert got.shape != expected.shape or not np.allclose(got, expected, atol=1e-6)


def branches(condition="c", then="Tanh(x)", otherwise="Sigmoid(x)"):
    return f"""[if] y = If({condition}) <
        then_branch = a () => (float[6] t) {{ [act] t = {then} }},
        else_branch = b () => (float[6] e) {{ [act] e = {otherwise} }}>"""


@pytest.mark.parametrize(
    ("change", "node"),
    [({"then": "Erf(x)"}, "if/then/act"), ({"otherwise": "Erf(x)"}, "if/else/act")],
)
@pytest.mark.parametrize(
    ("signature", "condition"),
    [
        ("(float[6] x, bool c) => (float[6] y)", ""),
        (ROW, "m = ReduceMax<keepdims=0>(x) c = Greater(m, far) "),
    ],
    ids=["switch", "rare"],
)
def test_both_branches_are_checked(shell, signature, condition, change, node):
    save_pair(shell, signature, condition + branches(), condition + branches(**change))
    taken = shell.report(0, "check model.onnx")["search"]["branches"]
    assert taken == ["the else branch of if", "the then branch of if"]
    shell.expect(0, "check model.onnx model.onnx")
    expect_fault(shell, node)


def test_a_fault_in_a_branch_that_no_input_takes_is_no_pass(shell):
    never = "e = Sub(x, x) m = ReduceSum<keepdims=0>(e) c = Greater(m, far) "
    save_pair(shell, ROW, never + branches(), never + branches(then="Erf(x)"))
    shell.expect(3, PAIR, "the then branch of if", "if/then/act")
    shell.expect(0, f"{PAIR} --accept if")
    shell.expect(0, "check model.onnx", "so it was forced")


def test_branches_may_become_a_choice_of_values(shell):
    condition = "m = ReduceMean<keepdims=0>(x) c = Greater(m, zero) "
    choice = "t = Tanh(x) e = Sigmoid(x) y = Where(c, t, e)"
    save_pair(shell, ROW, condition + branches(), condition + choice)
    shell.expect(0, PAIR)


def loop(step, count="three", test="more = Identity(on)"):
    return f"""[loop] y = Loop({count}, go, x) <body = b (int64 i, bool on, float[6] s) =>
        (bool more, float[6] next) {{ {step} {test} }}>"""


def test_blame_names_the_trip(shell):
    step = "late = Greater(i, one) d = Where(late, {}, two) [add] next = Add(s, d)"
    save_pair(shell, ROW, loop(step.format("two")), loop(step.format("zero")))
    expect_fault(shell, "loop[2]/body/add")


def test_the_data_may_end_a_loop(shell):
    test = "m = ReduceL1<keepdims=0>({}) more = Less(m, far)"
    step = "a = Abs(s) next = Add(a, two)"
    save_pair(shell, ROW, loop(step, '""', test.format("next")), loop(step, '""', test.format("s")))
    shell.expect(0, "check model.onnx")
    expect_fault(shell, "loop")


def test_a_loop_that_never_ends_is_refused(shell):
    shell.save("model.onnx", ROW, loop("next = Neg(s)", '""'), **WEIGHTS)
    shell.expect(3, "run model.onnx --outputs out", "node loop (Loop)", "limit")


PICKED = "(float[40] x) => (float[n] y)"
PICK = (
    "[test] c = {}(x, zero) [where] i = NonZero(c) j = Squeeze(i, first) p = Gather(x, j) "
    "y = Exp(p)"
)


def test_a_count_that_differs_only_at_a_tie_is_found(shell):
    for name, test in [("model.onnx", "Greater"), ("candidate.onnx", "GreaterOrEqual")]:
        shell.save(name, PICKED, PICK.format(test), first=np.int64([0]), **WEIGHTS)
    shell.expect(0, "check model.onnx")
    expect_fault(shell, "test")


def test_an_empty_selection_proves_nothing(shell):
    shell.save("model.onnx", PICKED, PICK.format("Greater"), first=np.int64([0]), **WEIGHTS)
    shell.expect(3, "check model.onnx --val-range x:[-2,-1]", "nothing was selected")


def test_a_flipped_near_tie_is_no_alarm(shell):
    # Both are x / 7 but for rounding, and the scores differ by less than that.
    signature = "(float[400] x) => (float[3] y)"
    rest = "s = Add(q, far) v, i = TopK(s, k) y = Gather(x, i)"
    for name, scale in [("model.onnx", "q = Div(x, big)"), ("candidate.onnx", "q = Mul(x, small)")]:
        weights = {"big": np.float32(7e3), "small": np.float32(1 / 7e3)}
        shell.save(name, signature, f"{scale} {rest}", **weights, **WEIGHTS)
    shell.expect(0, PAIR)
    shell.expect(0, "check model.onnx")


def test_a_wrong_ranking_is_blamed(shell):
    top = "[top] v, i = TopK<largest={}>(x, k) y = Gather(x, i)"
    save_pair(shell, "(float[9] x) => (float[3] y)", top.format(1), top.format(0))
    expect_fault(shell, "top")


def test_a_predicted_length_is_followed(shell):
    body = """g = Sigmoid(x) s = ReduceSum<keepdims=0>(g) [whole] n = {}(s)
        r = Range(zero, n, half) y = Mul(r, s)"""
    for name, rounding in [("model.onnx", "Ceil"), ("candidate.onnx", "Round")]:
        signature = "(float[9] x) => (float[n] y)"
        shell.save(name, signature, body.format(rounding), half=np.float32(0.5), **WEIGHTS)
    shell.expect(0, "check model.onnx")
    shell.expect(0, f"check model.onnx {shell.runner()}")
    expect_fault(shell, "whole")


def test_blame_reaches_into_a_function(shell):
    function = """<domain: "local", opset_import: ["": 21]>
        Leak <slope> (a) => (b) {{ [act] r = {}<alpha: float = @slope>(a) b = Neg(r) }}"""
    for name, operator in [("model.onnx", "LeakyRelu"), ("candidate.onnx", "Elu")]:
        body = "[call] y = local.Leak<slope=0.3>(x)"
        shell.save(name, ROW, body, functions=function.format(operator))
    expect_fault(shell, "call/act")


def test_a_function_may_not_call_itself(shell):
    function = (
        '<domain: "local", opset_import: ["": 21, "local": 1]> F (a) => (b) { b = local.F(a) }'
    )
    shell.save("model.onnx", ROW, "y = local.F(x)", functions=function)
    shell.expect(3, "check model.onnx", "may not call itself")


def test_each_tensor_of_a_sequence_is_a_file(shell):
    body = "a = SequenceAt(s, one) b = Neg(a) y = SequenceInsert(s, b)"
    shell.save("model.onnx", "(seq(float[n]) s) => (seq(float[n]) y)", body, **WEIGHTS)
    np.savez("inputs.npz", **{"s[0]": np.float32([1]), "s[1]": np.float32([2, 3])})
    shell.expect(0, "run model.onnx --inputs inputs.npz --outputs out")
    assert [np.load(path).tolist() for path in sorted(Path("out").iterdir())] == [
        [1],
        [2, 3],
        [-2, -3],
    ]
    shell.expect(0, "check model.onnx")
    shell.expect(0, f"check model.onnx {shell.runner()}")


def test_a_mask_does_not_make_all_scores_look_tied(shell):
    body = "t = Tanh(x) [sign] s = {}(t) m = Where(keep, s, low) v, i = TopK(m, k) y = Gather(x, i)"
    weights = {"keep": np.arange(9) < 7, "low": np.float32(-1e9)}
    for name, sign in [("model.onnx", "Identity"), ("candidate.onnx", "Neg")]:
        shell.save(name, "(float[9] x) => (float[3] y)", body.format(sign), **weights, **WEIGHTS)
    expect_fault(shell, "sign")


NEVER = "e = Sub(x, x) m = ReduceSum<keepdims=0>(e) c = Greater(m, far) "


def test_a_forced_branch_is_searched(shell):
    save_pair(
        shell, ROW, NEVER + branches(then="Min(x, far)"), NEVER + branches(then="Identity(x)")
    )
    shell.expect(3, PAIR, "the then branch of if", "differ")


def test_a_branch_within_a_forced_one_is_forced_too(shell):
    inner = """If(d) <then_branch = p () => (float[6] u) {{ u = {}(x) }},
        else_branch = q () => (float[6] w) {{ w = Neg(x) }}>"""
    start = NEVER + "d = Less(m, zero) "
    save_pair(shell, ROW, *(start + branches(then=inner.format(op)) for op in ["Tanh", "Erf"]))
    shell.expect(3, PAIR, "the then branch of if/then/act")


def test_the_body_of_a_loop_that_is_never_entered_is_checked(shell):
    save_pair(
        shell, ROW, *(NEVER + loop(f"next = {op}(s)").replace("go,", "c,") for op in ["Abs", "Neg"])
    )
    shell.expect(3, PAIR, "loop", "differ")


def test_an_optional_input_is_tried_as_absent(shell):
    signature = "(float[6] x, optional(float[6]) o) => (float[6] y)"
    start = "c = OptionalHasElement(o) "
    save_pair(shell, signature, start + branches(), start + branches(otherwise="Erf(x)"))
    shell.expect(0, "check model.onnx")
    shell.expect(0, "check model.onnx model.onnx")
    assert "if/else/act" in shell.report(1, f"{PAIR} --witness found")["blame"]["nodes"]
    shell.expect(1, f"{PAIR} --inputs found/1")


def test_a_sequence_is_tried_at_another_length(shell):
    for name, place in [("model.onnx", -1), ("candidate.onnx", 1)]:
        body = "a = SequenceAt(s, place) [act] y = Tanh(a)"
        shell.save(name, "(seq(float[4]) s) => (float[4] y)", body, place=np.int64(place))
    shell.expect(0, "check model.onnx model.onnx")
    shell.expect(1, PAIR)


def test_thresholds_that_no_input_tells_apart_are_no_pass(shell):
    signature = "(float[1,4,4] b, float[1,1,4] s) => (int64[n,3] y)"
    for name, overlap in [("model.onnx", 0.98), ("candidate.onnx", 0.99)]:
        body = "[nms] y = NonMaxSuppression(b, s, k, overlap)"
        shell.save(name, signature, body, overlap=np.float32([overlap]), **WEIGHTS)
    assert shell.run(PAIR).returncode in (1, 3)
