from pathlib import Path

import numpy as np
import pytest

RANDOM = np.random.default_rng(1701)


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


ENDINGS = {
    "float[40,30]": "y = Identity(logits)",
    "int64[40,1]": "y = ArgMax<axis=1>(logits)",
    "bool[40,30]": "y = Less(logits, half)",
}


def save_net(shell, name, result, first_bias):
    shell.save(
        name,
        f"(float[40,8] x) => ({result} y)",
        f"a = Gemm(x, w, b) r = Relu(a) logits = Gemm(r, v, c) {ENDINGS[result]}",
        w=floats(8, 16),
        b=np.full(16, first_bias, np.float32),
        v=floats(16, 30),
        c=np.linspace(-1, 1, 30, dtype=np.float32),
        half=np.float32(0.5),
    )


@pytest.mark.parametrize("result", ENDINGS)
@pytest.mark.parametrize("flags", ["--val-range x:[-2,2]", "--inputs x.npy"])
def test_an_output_that_never_varies_is_no_evidence(shell, result, flags):
    np.save("x.npy", floats(40, 8))
    for name, bias in [("a.onnx", -100), ("b.onnx", -100), ("live.onnx", 0)]:
        save_net(shell, name, result, bias)
    for subject in ["a.onnx b.onnx", "a.onnx", f"a.onnx {shell.runner()}"]:
        shell.expect(3, f"check {subject} {flags}", "y does not vary with the inputs")
    shell.expect(0, f"check live.onnx live.onnx {flags}")


@pytest.mark.parametrize("result", ENDINGS)
def test_a_net_that_is_dead_on_ordinary_inputs_is_judged_on_others(shell, result):
    for name in ["a.onnx", "b.onnx"]:
        save_net(shell, name, result, -100)
    shell.expect(1, "check a.onnx b.onnx", "ordinary inputs agree")
    shell.expect(0, "check a.onnx", "ordinary inputs proved too little")


def test_given_inputs_on_which_the_net_is_dead_are_no_evidence(shell):
    shell.chain("a.onnx", "Relu", "Exp")
    shell.chain("b.onnx", "Relu", "Sqrt", "Exp")
    np.save("x.npy", -np.abs(floats(40, 30)))
    shell.expect(3, "check a.onnx b.onnx --inputs x.npy", "does not vary")


def test_a_single_given_index_is_evidence(shell):
    shell.save("m.onnx", "(int64[1] i) => (float[1,2000] y)", "y = Gather(w, i)", w=floats(9, 2000))
    np.save("i.npy", np.array([3]))
    shell.expect(0, "check m.onnx m.onnx --inputs i.npy")


def test_a_given_index_whose_row_is_dead_is_no_evidence(shell):
    table = floats(9, 2000)
    table[3] = -1
    body = "row = Gather(w, i) r = Relu(row) y = Exp(r)"
    shell.save("m.onnx", "(int64[1] i) => (float[1,2000] y)", body, w=table)
    np.save("i.npy", np.array([3]))
    shell.expect(3, "check m.onnx m.onnx --inputs i.npy", "does not vary")


@pytest.mark.parametrize("result", ENDINGS)
@pytest.mark.parametrize("value", [0, 1])
def test_a_live_net_on_a_blank_example_is_evidence(shell, result, value):
    save_net(shell, "m.onnx", result, 0.5)
    np.save("x.npy", np.full((40, 8), value, np.float32))
    shell.expect(0, "check m.onnx --inputs x.npy")


def test_a_spare_output_does_not_stand_in_for_a_wrong_one(shell):
    shell.chain("a.onnx", "Tanh")
    signature = "(float[40,30] x) => (float[40,30] out, float[40,30] debug)"
    shell.save("b.onnx", signature, "debug = Tanh(x) out = Neg(debug)")
    shell.expect(1, "check a.onnx b.onnx")


def test_the_advice_can_be_followed(shell):
    save_net(shell, "a.onnx", "float[40,30]", -100)
    dead = "--val-range x:[-2,2]"
    assert "--weights live" not in shell.expect(3, f"check a.onnx a.onnx {dead}", "--output")
    shell.expect(0, f"check a.onnx a.onnx {dead} --output a")
    shell.expect(3, f"check a.onnx {dead}", "try --weights live")
    shell.expect(0, f"check a.onnx {dead} --weights live")


def test_a_command_that_is_tied_to_one_file_cannot_narrow_a_fault(shell):
    shell.chain("m.onnx", "Tanh", "Neg", "Exp")
    shell.chain("wrong.onnx", "Tanh", "Abs", "Exp")
    runner = shell.runner(model="wrong.onnx")
    blame = shell.report(1, f"check m.onnx {runner}")["blame"]
    assert "tanh" not in blame["nodes"]
    assert "without {model}" in blame["detail"]
    shell.expect(2, f"reduce m.onnx {runner} -o case", "where {model} goes")
    shell.expect(2, f"fuzz {runner}", "where {model} goes")


@pytest.mark.parametrize("declared", ["40,31", "1200"])
def test_a_wrongly_declared_output_gets_a_note(shell, declared):
    shell.chain("right.onnx", "Tanh")
    shell.save("wrong.onnx", f"(float[40,30] x) => (float[{declared}] y)", "y = Tanh(x)")
    note = f"the output y is declared [{declared}], but is [40,30]"
    assert shell.report(0, "check wrong.onnx")["notes"] == [note]
    assert shell.report(1, "check right.onnx wrong.onnx")["notes"] == [f"wrong.onnx: {note}"]
    assert shell.report(0, "check right.onnx")["notes"] == []


@pytest.mark.parametrize("order", ["hidden, pooled", "pooled, hidden"])
def test_the_output_that_is_missing_is_the_one_named(shell, order):
    outputs = ", ".join(f"float[40,30] {name}" for name in order.split(", "))
    shell.save("a.onnx", f"(float[40,30] x) => ({outputs})", "hidden = Tanh(x) pooled = Exp(x)")
    shell.chain("b.onnx", "Tanh")
    shell.expect(1, "check a.onnx b.onnx", "the output pooled is missing")


def test_reports_spell_operators_as_the_files_do(shell):
    signature = "(float[40,30] x) => (float[40,30] y)"
    shell.save("a.onnx", signature, "[p] t = Pow(x, two) y = Exp(t)", two=np.float32(2))
    shell.save("b.onnx", signature, "[s] t = Softplus(x) y = Exp(t)")
    shell.chain("c.onnx", "Exp")
    blame = shell.report(1, "check a.onnx b.onnx --html r.html")["blame"]
    assert (blame["operators"], blame["candidate_nodes"]) == (["Pow"], ["s"])
    page = Path("r.html").read_text()
    assert "the model has Pow; in that place the candidate has Softplus (s)" in page
    shell.expect(1, "check a.onnx c.onnx", "the candidate has nothing")
    steps = shell.expect(0, "inspect a.onnx --dot g.dot", "Pow")
    assert "Binary" not in page + steps + Path("g.dot").read_text()


def test_sizes_do_not_share_the_memory_limit(shell):
    signature = "(float[n,1000] x) => (float[n,1000] y)"
    shell.save("m.onnx", signature, "y = MatMul(x, w)", w=floats(1000, 1000))
    line = "check m.onnx --max-memory 30MB --dim n=1,2,3,4,5,6,7,8 --html r.html"
    assert len(shell.report(0, line)["sizes"]) == 8


def save_recurrence(shell, name, rows, steps, fault=None):
    body = "r0 = Identity(x)"
    for i in range(steps):
        body += f""" p{i} = MatMul(r{i}, w) s{i} = Add(p{i}, x)
            [f{i}] t{i} = {"Sigmoid" if i == fault else "Tanh"}(s{i})
            k{i} = Sub(one, mask) r{i + 1} = Mul(t{i}, k{i})"""
    shape = f"float[{rows},16]"
    weights = np.random.default_rng(0).normal(size=(16, 16)).astype(np.float32) / 20
    signature = f"({shape} x, {shape} mask) => ({shape} r{steps})"
    shell.save(name, signature, body, w=weights, one=np.float32(1))


def test_two_files_are_compared_without_holding_every_value(shell):
    # The values come to 256 MB.
    save_recurrence(shell, "m.onnx", 20000, 40)
    shell.expect(0, "check m.onnx m.onnx --max-memory 120MB")


def test_a_fault_is_placed_among_values_that_repeat(shell):
    save_recurrence(shell, "a.onnx", 64, 400)
    save_recurrence(shell, "b.onnx", 64, 400, fault=399)
    assert shell.report(1, "check a.onnx b.onnx")["blame"]["nodes"] == ["f399"]


def test_nodes_in_a_far_order_are_lined_up(shell):
    branches = [
        [f"{b}{i + 1} = {op}({b}{i})" for i, op in enumerate(["Tanh", "Softplus", "Neg"] * 8)]
        for b in "ab"
    ]
    signature = "(float[600000] a0, float[600000] b0) => (float[600000] y)"
    shell.save("a.onnx", signature, " ".join([*branches[0], *branches[1], "y = Add(a24, b24)"]))
    shell.save("b.onnx", signature, " ".join([*branches[1], *branches[0], "y = Sub(a24, b24)"]))
    assert shell.report(1, "check a.onnx b.onnx")["blame"]["nodes"] == ["y"]


def test_a_case_repeats_the_flags_that_bear_on_it(shell):
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the bf16 kernels need AVX2")
    signature = "(float[64,128] x) => (float[64,128] y)"
    shell.save("m.onnx", signature, "t = Tanh(x) y = MatMul(t, w)", w=floats(128, 128))
    flags = "--precision bf16 --atol 1e-5 --no-fallback --passes FoldTranspose,FuseSum --tune"
    shell.expect(0, f"reduce m.onnx {flags} --tuning-file t.json -o case")
    repeat = Path("case/README.txt").read_text().split()
    repeat = " ".join(repeat[repeat.index("check") :])
    assert "--no-fallback" in repeat
    assert "--tuning-file t.json" in repeat
    shell.expect(1, repeat)
    shell.expect(0, "reduce m.onnx --atol 0 --rtol 0 --tune --tuning-file t.json -o case")
    assert "direct" in Path("t.json").read_text()


def test_fuzz_counts_repeats_as_one_failure(shell):
    # A runtime that is right, but refuses one operator.
    Path("run.sh").write_text(f"""grep -qa Sigmoid "$1" && exit 1
        exec {shell.command} run "$1" --inputs "$2" --outputs "$3" --backend libtorch""")
    command = "--candidate-cmd 'sh run.sh {model} {inputs} {outputs}'"
    failures = shell.report(4, f"fuzz --graphs own --count 40 {command}")["failures"]
    sigmoids = [found for found in failures if "Sigmoid" in found["operators"]]
    assert len(sigmoids) == 1
    assert sigmoids[0]["repeats"] > 0


@pytest.mark.parametrize("counts_padding", [0, 1])
@pytest.mark.parametrize(("pads", "stride", "starts"), [(2, 2, [0, 2, 4, 6]), (3, 4, [0, 4])])
def test_ceil_mode_drops_windows_in_the_right_padding(shell, counts_padding, pads, stride, starts):
    attributes = f"kernel_shape=[2], strides=[{stride}], pads=[0,{pads}], ceil_mode=1"
    body = f"""y = AveragePool<{attributes}, count_include_pad={counts_padding}>(x)
               z = MaxPool<{attributes}>(x)"""
    shell.save("m.onnx", "(float[1,1,8] x) => (float[1,1,n] y, float[1,1,n] z)", body, 22)
    np.save("x.npy", np.arange(8, dtype=np.float32).reshape(1, 1, 8))
    shell.expect(0, "run m.onnx --inputs x.npy --outputs .")
    assert np.load("y.npy").ravel().tolist() == [start + 0.5 for start in starts]
    assert np.load("z.npy").ravel().tolist() == [start + 1 for start in starts]


@pytest.mark.parametrize(
    ("pads", "expected"),
    [([-5, 3], [9, 9]), ([2, -5], [9]), ([-4, 1], [9]), ([-3, 1], [3, 9]), ([-5, 1], [])],
)
def test_a_crop_may_eat_into_the_other_sides_padding(shell, pads, expected):
    signature = "(float[4] x) => (float[n] y)"
    shell.save("m.onnx", signature, "y = Pad(x, pads, nine)", pads=pads, nine=np.float32(9))
    np.save("x.npy", np.arange(4, dtype=np.float32))
    shell.expect(0, "run m.onnx --inputs x.npy --outputs . --no-fallback")
    assert np.load("y.npy").tolist() == expected


def test_a_runtime_that_sums_a_long_softmax_in_float32_is_no_mismatch(shell):
    shell.chain("m.onnx", "Relu", "Softmax", shape="4,50257")
    shell.expect(0, f"check m.onnx {shell.runner()}")
