"""The search for inputs, as the command's users meet it."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

WEIGHTS = np.random.default_rng(0).standard_normal((8, 8)).astype(np.float32) / 4
PAIR = "check model.onnx candidate.onnx"
ROWS = "(float[batch,8] x) => (float[batch,8] y)"
CLIP = "[act] h = Clip(x, zero, six) [head] y = MatMul(h, w)"
RELU = "[act] h = Relu(x) [head] y = MatMul(h, w)"


def save_pair(shell, signature, model, candidate, other_signature=None, **weights):
    weights = {"w": WEIGHTS, "zero": np.float32(0), "six": np.float32(6)} | weights
    shell.save("model.onnx", signature, model, **weights)
    shell.save("candidate.onnx", other_signature or signature, candidate, **weights)


def run_in_onnxruntime(model, folder):
    inputs = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
    return onnxruntime.InferenceSession(model).run(None, inputs)[0]


def write_assumptions(path, **fields):
    Path(path).write_text(json.dumps({"format": "netparity assumptions", "version": 1} | fields))


def test_a_witness_replays_and_another_runtime_confirms_it(shell):
    save_pair(shell, ROWS, CLIP, RELU)
    blame = shell.report(1, f"{PAIR} --witness found")["blame"]
    assert blame["nodes"] == ["act"]
    assert blame["condition"] == "x holds values outside [-2, 2]"
    assert blame["ordinary_inputs_agree"]
    assert blame["witness"] == "found/1"
    assert "--inputs found/1" in blame["repeat"]
    again = shell.report(1, blame["repeat"].removeprefix("netparity "))["blame"]
    assert again["nodes"] == ["act"]
    expected, got = (run_in_onnxruntime(f, "found/1") for f in ["model.onnx", "candidate.onnx"])
    assert not np.allclose(got, expected, atol=1e-3)


def test_the_same_command_gives_the_same_findings(shell):
    save_pair(shell, ROWS, CLIP, RELU)
    first, second = (shell.report(1, PAIR) for _ in range(2))
    assert (first["findings"], first["search"]) == (second["findings"], second["search"])


def test_what_the_user_gives_is_binding(shell):
    save_pair(shell, ROWS, CLIP, RELU)
    np.save("x.npy", np.linspace(-5, 5, 24, dtype=np.float32).reshape(3, 8))
    assert shell.report(0, f"{PAIR} --inputs x.npy")["search"]["dims"] == [{}]
    shell.expect(0, f"{PAIR} --val-range x:[-6,6]")
    shell.expect(1, f"{PAIR} --val-range x:[-6,6.5]")
    assert shell.report(1, f"{PAIR} --dim batch=3")["inputs"][0]["shape"] == [3, 8]


def test_without_the_search_sizes_are_1_and_values_ordinary(shell):
    save_pair(shell, ROWS, CLIP, RELU)
    report = shell.report(0, f"{PAIR} --search 0")
    assert (report["inputs"][0]["shape"], report["search"]["trials"]) == ([1, 8], 0)
    assert shell.report(0, "bench model.onnx --seconds 0.01")["inputs"][0]["shape"] == [1, 8]


def test_more_effort_makes_more_trials(shell):
    shell.save("model.onnx", ROWS, RELU, w=WEIGHTS)
    plain, more = (shell.report(0, f"check model.onnx {f}") for f in ["", "--search 4"])
    assert more["search"]["trials"] > plain["search"]["trials"]


TOKENS = "(int64[batch,length] attention_mask, float[batch,length] x) => (float[batch,length] y)"
MASKED = "[keep] m = Cast<to=1>(attention_mask) [hide] y = Mul(x, m)"
BY_COUNT = (
    "n = ReduceSum(attention_mask, one) a = Shape<start=1>(x) b = Squeeze(a) p = Range(z, b, o)"
    " k = Less(p, n) m = Cast<to=1>(k) y = Mul(x, m)"
)
INTEGERS = {"one": np.array([1]), "z": np.int64(0), "o": np.int64(1)}
CONDITIONS = {
    "range": (ROWS, CLIP, RELU, "x holds values outside"),
    "ties": (
        "(float[4,8] x) => (int64[4,1] y)",
        "y = ArgMax<axis=1>(x)",
        "y = ArgMax<axis=1, select_last_index=1>(x)",
        "values of x are equal",
    ),
    "nan": (ROWS, "n = IsNaN(x) y = Where(n, six, x)", "y = Identity(x)", "x holds NaN"),
    "sign": (
        "(int64[9] n) => (int64[9] y)",
        "c = Constant<value_int=7>() y = Mod(n, c)",
        "c = Constant<value_int=7>() y = Mod<fmod=1>(n, c)",
        "n holds negative values",
    ),
    "padding": (TOKENS, MASKED, BY_COUNT, "a row of attention_mask is padded on the left"),
    "size": (
        "(float[length,8] x) => (float[?,8] y)",
        "e = Constant<value_ints=[90]>() s = Constant<value_ints=[0]>() y = Slice(x, s, e)",
        "e = Constant<value_ints=[70]>() s = Constant<value_ints=[0]>() y = Slice(x, s, e)",
        "length is above 70",
    ),
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_the_flag_that_a_finding_gives_rules_it_out(shell, name):
    signature, model, candidate, condition = CONDITIONS[name]
    save_pair(shell, signature, model, candidate, **INTEGERS)
    blame = shell.report(1, PAIR)["blame"]
    assert condition in blame["condition"]
    assert blame["rule_out"][0] == "--assume"
    shell.expect(0, f"{PAIR} {shlex.join(blame['rule_out'])}")


def test_only_a_tokenizers_mask_is_spared_holes(shell):
    fills_holes = (
        "a = CumSum(attention_mask, o) b = CumSum<reverse=1>(attention_mask, o) c = Mul(a, b)"
        " k = Greater(c, z) m = Cast<to=1>(k) y = Mul(x, m)"
    )
    save_pair(shell, TOKENS, MASKED, fills_holes, **INTEGERS)
    shell.expect(0, PAIR, "attention_mask: a mask of 0 and 1")
    texts = (text.replace("attention_mask", "mask") for text in [TOKENS, MASKED, fills_holes])
    save_pair(shell, *texts, **INTEGERS)
    shell.expect(1, PAIR, "a row of mask has a hole")


def test_a_token_is_never_negative_unless_the_model_handles_that(shell):
    ids = "(int64[6] ids) => (float[6,8] y)"
    clamps = "c = Max(ids, z) y = Gather(w, c)"
    save_pair(shell, ids, "y = Gather(w, ids)", clamps, **INTEGERS)
    shell.expect(0, PAIR, "ids: indices from 0 to 7")
    save_pair(shell, ids, clamps, "y = Gather(w, ids)", **INTEGERS)
    shell.expect(1, PAIR, "ids holds negative values")


TWO_FAULTS = (
    "[first] a = Clip(x, zero, six) b = MatMul(a, w) [second] c = Tanh(b) y = MatMul(c, v)",
    "[first] a = Relu(x) b = MatMul(a, w) [second] c = Sigmoid(b) y = MatMul(c, v)",
)


def test_every_fault_is_reported_and_an_accepted_one_hides_no_other(shell):
    save_pair(shell, ROWS, *TWO_FAULTS, v=WEIGHTS.T.copy())
    report = shell.report(1, PAIR)
    assert [finding["nodes"] for finding in report["findings"]] == [["second"], ["first"]]
    assert report["blame"]["nodes"] == ["second"]
    assert shell.report(1, f"{PAIR} --accept second")["blame"]["nodes"] == ["first"]
    report = shell.report(0, f"{PAIR} --accept second --accept first")
    assert [finding["accepted"] for finding in report["findings"]] == [True, True]


def test_a_file_beside_the_model_holds_assumptions_and_accepted_findings(shell):
    save_pair(shell, ROWS, *TWO_FAULTS, v=WEIGHTS.T.copy())
    accept = [{"nodes": ["second"], "reason": "retrained"}]
    write_assumptions("team.json", assume=["x:[-6,6]"], accept=accept)
    shell.expect(1, PAIR)
    shell.expect(0, f"{PAIR} --assumptions team.json", "accepted")
    text = "// ours\n" + Path("team.json").read_text().replace(", ", ",\n")
    Path("model.netparity.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    shell.expect(0, PAIR, "read from model.netparity.json")
    shell.expect(2, f"{PAIR} --json model.netparity.json", "would overwrite")


@pytest.mark.parametrize(
    ("status", "fields", "cause"),
    [
        (3, {"version": 2}, "upgrade netparity"),
        (2, {"format": "other"}, "no file of assumptions"),
        (2, {"asume": []}, '"asume" is no key here'),
        (2, {"assume": "x:[0,1]"}, "must be a list"),
        (2, {"assume": ["x:[1,0]"]}, "leaves no value"),
        (2, {"assume": ["x:small"]}, "no-zeros"),
        (2, {"accept": ["act"]}, "must be a list like"),
    ],
)
def test_a_bad_file_of_assumptions_is_named_with_the_cause(shell, status, fields, cause):
    save_pair(shell, ROWS, CLIP, RELU)
    write_assumptions("team.json", **fields)
    shell.expect(status, f"{PAIR} --assumptions team.json", "team.json", cause)


def test_an_assumption_must_be_about_something(shell):
    save_pair(shell, ROWS, CLIP, RELU)
    shell.expect(2, f"{PAIR} --assume image:[0,1]", "image, which is no input")
    shell.expect(2, f"{PAIR} --assume batch:no-zeros", "takes only a range")


def test_witnesses_replace_only_earlier_witnesses(shell):
    save_pair(shell, ROWS, CLIP, RELU)
    shell.expect(1, f"{PAIR} --witness found")
    shell.expect(2, f"{PAIR} --witness found --inputs found/1", "would overwrite")
    shell.expect(0, f"{PAIR} --witness found --val-range x:[0,1]")
    assert not Path("found/1").exists()
    Path("found/7").mkdir()
    np.save("found/7/x.npy", WEIGHTS)
    shell.expect(2, f"{PAIR} --witness found", "no earlier witness")
    assert Path("found/7/x.npy").exists()


@pytest.mark.parametrize(
    ("signature", "cause"),
    [
        ("(float[1,8] x) => (float[1,8] y)", "declares the input x as [1,8]"),
        ("(float[batch,8] x) => (float[batch,9] y)", "declares the output y as [batch,9]"),
        ("(float[batch,8] x, float[1] extra) => (float[batch,8] y)", "extra is none of"),
    ],
)
def test_a_candidate_may_not_accept_less_or_declare_wrongly(shell, signature, cause):
    save_pair(shell, ROWS, RELU, RELU, signature)
    shell.expect(1, PAIR, cause)


def test_a_candidate_may_accept_more(shell):
    save_pair(shell, "(float[1,8] x) => (float[1,8] y)", RELU, RELU, ROWS)
    shell.expect(0, PAIR)


def test_an_overridable_initializer_is_tried_with_other_values(shell):
    signature = "(float[4,8] x, float six) => (float[4,8] y)"
    folded = "c = Constant<value_float=6.0>() y = Mul(x, c)"
    save_pair(shell, signature, "[gain] y = Mul(x, six)", folded)
    assert shell.report(1, PAIR)["blame"]["rule_out"] == ["--assume", "six:no-override"]
    shell.expect(0, f"{PAIR} --assume six:no-override")


def test_relations_between_dimensions_are_worked_out(shell):
    signature = "(float[past] a, float[new] b, float[total] c) => (float[total] y)"
    shell.save("model.onnx", signature, "j = Concat<axis=0>(a, b) y = Mul(j, c)")
    search = shell.report(0, "check model.onnx")["search"]
    assert search["relations"] == ["total = past + new"]
    assert len(search["dims"]) > 3


def test_a_net_of_convolutions_gets_a_size_that_it_takes(shell):
    signature = "(float[1,1,samples] x) => (float[1,1,?] y)"
    layers = "a = Conv<strides=[50]>(x, k) y = Conv(a, k)"
    shell.save("model.onnx", signature, layers, k=WEIGHTS.reshape(1, 1, 64))
    assert shell.report(0, "check model.onnx")["dims"]["samples"] >= 64 * 50
    shell.expect(2, "run model.onnx --outputs out", "--dim samples=N")


def test_masked_logits_hide_nothing(shell):
    masked = "[mask] y = Add(s, hidden)"
    hidden = np.array([0, -1e9] * 4, np.float32)
    scaled = "c = Constant<value_float=1.01>() [scale] s = Mul(x, c) "
    save_pair(shell, ROWS, scaled + masked, "s = Identity(x) " + masked, hidden=hidden)
    assert shell.report(1, PAIR)["blame"]["nodes"] == ["scale"]


def test_a_node_that_was_folded_is_blamed(shell):
    mean = "[shape] s = Shape<end=1>(x) [count] n = Cast<to=1>(s) [mean] y = Div(x, n)"
    save_pair(shell, ROWS, mean, "c = Constant<value_float=1.0>() y = Div(x, c)")
    blame = shell.report(1, PAIR)["blame"]
    assert (blame["nodes"], blame["condition"]) == (["mean", "count", "shape"], "batch is above 1")


def test_a_side_that_no_input_reaches(shell):
    ids = "(int64[4] ids) => (float[4,8] y)"
    # No row of the table reaches the bound, but its extremes taken together would.
    table = np.eye(8, dtype=np.float32) * 4
    start = "e = Gather(table, ids) h = MatMul(e, ones) "
    ones = np.ones((8, 8), np.float32) + np.eye(8, dtype=np.float32) / 8
    pair = (start + "[cap] y = Min(h, six)", start + "y = Identity(h)")
    save_pair(shell, ids, *pair, table=table, ones=ones)
    report = shell.report(3, PAIR)
    assert report["search"]["unreached"] == ["an operand of cap is above 6"]
    assert "--accept cap" in report["reasons"][0]
    shell.expect(0, f"{PAIR} --accept cap")
    shell.expect(0, "check model.onnx model.onnx", "0 of 1 seen both ways")
    save_pair(shell, ids, *pair, table=table / 8, ones=ones)
    assert shell.report(0, PAIR)["search"]["one_way_by_bounds"] == 1


def test_reduce_finds_its_own_witness(shell):
    save_pair(shell, ROWS, CLIP, RELU)
    shell.expect(0, "reduce model.onnx candidate.onnx -o case", "to 1: act")
    shell.expect(1, "check case/model.onnx case/candidate.onnx --inputs case/inputs")


def test_another_runtime_is_searched_with_few_starts(shell):
    save_pair(shell, ROWS, CLIP, RELU)
    runner = f"{sys.executable} {shell.root}/tools/runners/run_onnxruntime.py"
    counted = shlex.quote(f"echo >> starts; {runner} {{model}} {{inputs}} {{outputs}}")
    report = shell.report(0, f"check model.onnx --candidate-cmd {counted}")
    assert len(report["search"]["dims"]) > 1
    assert len(Path("starts").read_text()) <= 24
    report = shell.report(1, f"check model.onnx {shell.runner(model='candidate.onnx')}")
    assert report["inputs"][0]["shape"] == [1, 8]
    assert report["blame"]["ordinary_inputs_agree"]


def test_strength_catches_and_places_bugs_that_need_a_condition(shell):
    signature = "(int64[batch,length] ids, int64[batch,length] mask) => (float[batch,length,8] y)"
    body = (
        "e = Gather(table, ids) u = Unsqueeze(mask, two) m = Cast<to=1>(u) k = Mul(e, m)"
        " n = ReduceSum(m, one) g = Max(n, tiny) s = Greater(n, six) d = Div(k, g)"
        " y = Where(s, k, d)"
    )
    table = np.random.default_rng(1).standard_normal((5000, 8)).astype(np.float32)
    weights = {"one": np.array([1]), "two": np.array([2]), "tiny": np.float32(1e-9)}
    shell.save("model.onnx", signature, body, table=table, six=np.float32(2), **weights)
    shell.save("clamp.onnx", ROWS, CLIP, w=WEIGHTS, zero=np.float32(0), six=np.float32(6))
    reports = [shell.report(0, f"strength {model}") for model in ["model.onnx", "clamp.onnx"]]
    bugs = [bug for report in reports for bug in report["bugs"] if bug["conditional"]]
    assert {bug["kind"] for bug in bugs} == {
        "dropped clamp",
        "dropped guard",
        "frozen size",
        "mask taken for a length",
        "strict comparison",
        "wrong row of a table",
    }
    assert [bug for bug in bugs if not bug["blamed"]] == []


def test_the_html_report_leads_with_the_finding(shell):
    save_pair(shell, ROWS, CLIP.replace("[act]", '["<act>"]'), RELU)
    shell.expect(1, f"{PAIR} --html report.html")
    page = Path("report.html").read_text()
    marks = ["x holds values outside", "In the model", "In the candidate", "on the witness"]
    places = [page.index(mark) for mark in [*marks, "What was checked"]]
    assert places == sorted(places)
    assert "<act>" not in page
    assert "&lt;act&gt;" in page


def test_accepting_one_of_many_folded_nodes_is_not_enough(shell):
    def layers(first, last, weights, name):
        lines = [
            f"{name}p{i} = MatMul({name}{i}, {weights}) {name}{i + 1} = {op}({name}p{i})"
            for i, op in enumerate([first, "Relu", "Relu", last])
        ]
        return f"{name}0 = Neg(x) {' '.join(lines)} y = Neg({name}4)"

    model, candidate = layers("Relu", "Relu", "w", "a"), layers("LeakyRelu", "Abs", "v", "b")
    save_pair(shell, ROWS, model, candidate, v=np.nextafter(WEIGHTS, np.float32(9)))
    flags = shlex.join(shell.report(1, PAIR)["blame"]["rule_out"])
    assert shell.run(f"{PAIR} {flags}").returncode in (1, 3)


def test_a_hash_that_overflows_on_purpose_hides_nothing(shell):
    signature = "(float[4,8] x, int64[4,1] n) => (float[4,8] y)"
    end = " m = Mod(h, five) f = Cast<to=1>(m) y = Add(a, f)"
    model = "[act] a = Clip(x, zero, six) g = Mul(n, big) h = Mul(g, five)" + end
    candidate = "a = Relu(x) g = Mul(n, five) h = Mul(g, big)" + end
    save_pair(shell, signature, model, candidate, big=np.int64(2**62 + 1), five=np.int64(5))
    assert "act" in shell.report(1, PAIR)["blame"]["nodes"]


def test_many_unnamed_dimensions_are_found_to_be_equal(shell):
    names = [f"c{i}" for i in range(40)]
    signature = f"({', '.join(f'float[?] {name}' for name in names)}) => (float[?] y)"
    shell.save("model.onnx", signature, f"y = Sum({', '.join(names)})")
    search = shell.report(0, "check model.onnx")["search"]
    assert (len(search["relations"]), search["dims"][0]["c39[0]"]) == (39, 5)


def test_assumptions_and_ranges_bind_a_mask_and_a_size(shell):
    signature = "(float[batch,8] x, float[batch,8] mask) => (float[batch,8] y)"
    save_pair(shell, signature, "y = Mul(x, mask)", "a = Mul(x, mask) y = Mul(a, mask)")
    shell.expect(0, PAIR)
    shell.expect(1, f"{PAIR} --val-range mask:[0,1]")
    save_pair(shell, signature, "y = Mul(x, mask)", "y = Identity(x)")
    report = shell.report(0, f"{PAIR} --assume mask:never=0 --assume batch:[4,8] --search 0")
    assert report["dims"] == {"batch": 4}


def test_a_runtimes_way_with_nan_is_a_note_and_hides_no_fault(shell):
    signature = "(float[1,1,40,40] x) => (float[1,1,20,20] y)"
    pool = "[pool] y = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)"
    save_pair(shell, signature, pool, pool.replace("Max", "Average"))
    x = np.random.default_rng(0).standard_normal((1, 1, 40, 40)).astype(np.float32)
    x[0, 0, ::7, ::3] = np.nan
    np.save("x.npy", x)
    shell.expect(0, f"check model.onnx --inputs x.npy {shell.runner()}", "own way with NaN")
    Path("wrong.py").write_text(
        "import sys, numpy\nx = numpy.load(sys.argv[2] + '/x.npy')\n"
        "numpy.save(sys.argv[3] + '/y.npy', x[:, :, ::2, ::2])"
    )
    wrong = shlex.quote(f"{sys.executable} wrong.py {{model}} {{inputs}} {{outputs}}")
    shell.expect(1, f"check model.onnx --inputs x.npy --candidate-cmd {wrong}")


def test_a_command_that_takes_no_inputs_can_be_wrong(shell):
    shell.chain("model.onnx", "Tanh", shape="8,8")
    np.save("y.npy", WEIGHTS)
    shell.expect(1, "check model.onnx --candidate-cmd 'cp y.npy {outputs}'")


def test_only_the_dimensions_that_must_be_equal_are(shell):
    signature = "(float[m,k] a, float[l,n] b) => (float[m,n] y)"
    shell.save("model.onnx", signature, "y = MatMul(a, b)")
    assert shell.report(0, "check model.onnx")["search"]["relations"] in (["l = k"], ["k = l"])


def test_a_model_for_one_size_of_image_is_checked_at_that_size(shell):
    signature = "(float[batch,1,h,w] x) => (float[batch,1,196] y)"
    start = "p = Conv<strides=[16,16]>(x, k) f = Reshape(p, flat) y = Add(f, table)"
    weights = {"k": np.resize(WEIGHTS, (1, 1, 16, 16)), "table": np.resize(WEIGHTS, 196)}
    shell.save("model.onnx", signature, start, flat=np.array([0, 1, -1]), **weights)
    shell.save("candidate.onnx", signature, start, flat=np.array([-1, 1, 196]), **weights)
    assert shell.report(0, PAIR)["dims"] == {"batch": 2, "h": 224, "w": 224}


def test_an_integer_divisor_is_not_drawn_as_0(shell):
    shell.save("model.onnx", "(int32[3] a, int32[3] b) => (int32[3] y)", "y = Div(a, b)")
    shell.expect(0, "check model.onnx")


def test_a_test_for_nan_excuses_no_fault_before_it(shell):
    signature = "(float[2,40,8] q, float[2,8,40] k, float[2,40,8] v, float[40,40] bias)"
    body = (
        "s = MatMul(q, k) t = Add(s, bias) p = Softmax(t) n = IsNaN(p) w = Where(n, zero, p)"
        " a = MatMul(w, v) r = Relu(a) y = Softplus(r)"
    )
    shell.save("model.onnx", f"{signature} => (float[2,40,8] y)", body, zero=np.float32(0))
    bugs = shell.report(0, "strength model.onnx --search 0")["bugs"]
    assert ["t"] in [bug["nodes"] for bug in bugs]
    assert all(bug["blamed"] for bug in bugs)
