"""Other people's optimisers, and hunts for their faults."""

import json
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest

COPIER = "--optimizer-cmd 'cp {model} {optimized}'"

# It has two passes, and the second drops any Clip that follows a Relu.
LOOSE = """
import os, sys, onnx
if __name__ == "__main__":
    if os.environ.get("NETPARITY_PASS_LIST"):
        open(os.environ["NETPARITY_PASS_LIST"], "w").write("rename\\nfuse_clip\\n")
    model = onnx.load(sys.argv[1])
    relus = {node.output[0] for node in model.graph.node if node.op_type == "Relu"}
    for node in model.graph.node:
        if "fuse_clip" in os.environ.get("NETPARITY_SKIP_PASSES", "").split(","):
            break
        if node.op_type == "Clip" and node.input[0] in relus:
            node.op_type = "Identity"
            del node.input[1:], node.attribute[:]
    onnx.save(model, sys.argv[2])
"""


def warm(shell, script, arguments="{model} {optimized}"):
    line = f"{sys.executable} {shell.root}/tools/runners/warm.py {script} {arguments}"
    return f"--optimizer-cmd {shlex.quote(line)}"


@pytest.fixture
def loose(shell):
    Path("loose.py").write_text(LOOSE)
    return warm(shell, "loose.py")


def save_clipped(shell, name="m.onnx"):
    body = "a = Neg(x) b = Relu(a) c = Clip(b, low, high) y = Sqrt(c)"
    shell.save(
        name, "(float[n,30] x) => (float[n,30] y)", body, low=np.float32(0), high=np.float32(6)
    )


def show(folder):
    return subprocess.run(
        [sys.executable, f"{folder}/show.py"], capture_output=True, text=True, check=False
    )


def journal(folder):
    return json.loads(Path(folder, "hunt.json").read_text())


def test_check_judges_what_the_optimizer_wrote(shell, loose):
    save_clipped(shell)
    assert shell.report(0, f"check m.onnx {COPIER}")["candidate"] == "cp {model} {optimized}"
    assert "Clip" in shell.report(1, f"check m.onnx {loose}")["blame"]["operators"]
    assert not list(Path("tmp").iterdir())


def test_a_model_in_another_format_is_exported_for_it(shell):
    shell.expect(0, f"check simple_fc {COPIER}")


@pytest.mark.parametrize(
    ("status", "command", "text"),
    [
        (2, "cp {model} x.onnx", "must say where {optimized} goes"),
        (4, "echo oops {model} {optimized}; exit 7", "the optimiser exited with 7"),
        (4, "true {model} {optimized}", "wrote no file"),
        (4, "head -c 40 {model} >{optimized}", "wrote a bad file"),
        (4, "sleep 9 # {model} {optimized}", "did not finish"),
    ],
)
def test_an_optimizer_that_fails_is_told_from_a_wrong_one(shell, status, command, text):
    save_clipped(shell)
    shell.expect(status, f"check m.onnx --candidate-timeout 2 --optimizer-cmd '{command}'", text)


@pytest.mark.parametrize(
    ("work", "text"), [("raise KeyError('lost')", "KeyError: 'lost'"), ("os.abort()", "134")]
)
def test_a_warm_script_fails_as_a_cold_one_does(shell, work, text):
    save_clipped(shell)
    Path("bad.py").write_text(f"import os\nif __name__ == '__main__': {work}")
    shell.expect(4, f"check m.onnx {warm(shell, 'bad.py', '{model} {optimized}; exit $?')}", text)


def test_a_warm_script_is_imported_once(shell):
    Path("count.py").write_text("open('imports', 'a').write('.')")
    Path("copy_it.py").write_text(
        "import count, shutil, sys\nif __name__ == '__main__': shutil.copy(*sys.argv[1:])"
    )
    assert shell.report(0, f"fuzz --count 5 {warm(shell, 'copy_it.py')}")["equivalent"] > 1
    assert Path("imports").read_text() == "."


def test_reduce_runs_it_again_and_names_the_pass(shell, loose):
    save_clipped(shell)
    report = shell.report(0, f"reduce m.onnx {loose} -o case")
    assert (report["operators"], report["optimizer_passes"]) == (["Clip", "Relu"], ["fuse_clip"])
    Path("loose.py").write_text("import shutil, sys; shutil.copy(*sys.argv[1:])")
    tool = Path("case/tool.py")
    shown = show("case")
    assert (shown.returncode, "the result on ONNX Runtime: gives" in shown.stdout) == (1, True), (
        shown
    )
    tool.write_text(Path("loose.py").read_text())
    assert show("case").returncode == 0


def test_the_pass_of_onnx_runtime_is_named(shell):
    body = "p = Pad(x, k) y = MaxPool<kernel_shape=[2]>(p)"
    shell.save("m.onnx", "(float[2,8,4] x) => (float[2,8,4] y)", body, k=[0, 0, 1, 0, 0, 0])
    command = warm(shell, shell.root / "tools/runners/optimize_onnxruntime.py")
    assert shell.report(0, f"reduce m.onnx {command} -o case")["optimizer_passes"] == ["Pad_Fusion"]
    assert show("case").returncode == 1


def test_the_quantizer_is_judged_as_a_copy_in_low_precision(shell):
    weights = np.random.default_rng(0).normal(size=(32, 40)).astype(np.float32)
    shell.save("m.onnx", "(float[8,32] x) => (float[8,40] y)", "y = MatMul(x, w)", w=weights)
    command = warm(shell, shell.root / "tools/runners/quantize_onnxruntime.py")
    assert shell.report(0, f"check m.onnx {command}")["loss"]["outputs"][0]["relative_error"] > 0
    shell.save("m.onnx", "() => (float[8,40] y)", "y = MatMul(x, w)", w=weights, x=weights[:8, :32])
    shell.expect(3, f"reduce m.onnx {command} -o case", "nothing to reduce")


def test_generated_models_are_valid_and_a_copier_raises_no_alarm(shell):
    keeper = "--optimizer-cmd 'cp {model} {optimized}; cp {model} kept/$$.onnx'"
    Path("kept").mkdir()
    assert shell.report(0, f"fuzz --count 150 {keeper}")["equivalent"] > 130
    for path in Path("kept").iterdir():
        onnx.checker.check_model(path, full_check=True)


def test_a_hunt_can_be_resumed_sharded_and_told_what_is_known(shell, loose):
    hunt = f"fuzz {loose} --search 0.2"
    shell.expect(1, f"{hunt} --count 80 -o whole")
    [found] = journal("whole")["findings"]
    assert (found["operators"], found["passes"]) == (["Clip", "Relu"], ["fuse_clip"])
    assert found["repeats"] > 0
    assert Path("whole", found["case"], "show.py").exists()
    assert "fuse_clip" in Path("whole/hunt.html").read_text()

    shell.run(f"{hunt} --count 30 --shards 2 --shard 0 -o logs/0")
    shell.run(f"{hunt} --count 80 --shards 2 --shard 0 -o logs/0 --resume")
    shell.expect(2, f"{hunt} --count 80 -o logs/0 --resume", "another command, seed or shard")
    shell.expect(0, f"{hunt} --count 80 --shards 2 --shard 1 -o cases --known whole")
    with zipfile.ZipFile("logs/outputs.zip", "w") as archive:
        for path in Path("cases").rglob("*"):
            archive.write(path)
    assert shell.run("merge logs -o merged").returncode in (0, 1)
    merged = journal("merged")
    assert merged["equivalent"] == journal("whole")["equivalent"]
    assert [finding["repeats"] for finding in merged["findings"]] == [found["repeats"]]
    assert show("merged/finding-1").returncode == 1


def test_a_command_that_never_works_ends_the_hunt(shell):
    report = shell.report(4, "fuzz --optimizer-cmd 'no_such_tool {model} {optimized}'")
    assert [found["repeats"] for found in report["failures"]] == [19]


def test_checks_of_single_models_merge(shell, loose):
    for name in ["a", "<b>"]:
        save_clipped(shell, f"{name}.onnx")
        shell.expect(1, f"check '{name}.onnx' {loose} --json 'logs/{name}/report.json'")
    shell.expect(0, f"check a.onnx {COPIER} --json logs/c/report.json")
    shell.expect(1, "merge logs -o merged", "1 equivalent", "2 failed")
    assert len(journal("merged")["findings"]) == 1
    assert "<b>" not in Path("merged/hunt.html").read_text()
    shell.expect(0, "merge logs -o again --known merged")


def test_merge_refuses_what_is_no_hunt(shell):
    Path("empty").mkdir()
    shell.expect(2, "merge empty -o out", "holds no hunt.json")
    Path("empty/hunt.json").write_text('{"format": "netparity hunt", "version": 2}')
    shell.expect(2, "merge empty -o out", "later version")
    with zipfile.ZipFile("outputs.zip", "w") as archive:
        archive.writestr("../escaped", "")
    shell.expect(2, "merge outputs.zip -o out", "lies outside")


def test_a_case_keeps_open_sizes_and_defaults(shell):
    signature = "(float[n,30] x, float g) => (float[n,30] y)"
    shell.save(
        "m.onnx", signature, "a = Neg(x) y = Mul(a, g)", g=np.float32(1), unused=np.float32(1)
    )
    # It takes the default for a constant.
    Path("fold.py").write_text("""if True:
        import sys, onnx
        model = onnx.load(sys.argv[1])
        for node in model.graph.node:
            if node.op_type == "Mul" and model.graph.initializer:
                node.op_type = "Identity"
                del node.input[1]
        onnx.save(model, sys.argv[2])""")
    command = f"--optimizer-cmd '{sys.executable} fold.py {{model}} {{optimized}}'"
    assert shell.report(0, f"reduce m.onnx {command} -o case")["operators"] == ["Mul"]
    assert show("case").returncode == 1
    assert (
        onnx.load("case/model.onnx").graph.output[0].type.tensor_type.shape.dim[0].dim_param == "n"
    )


def test_draws_keep_their_streams_when_a_function_is_inlined(shell):
    draws = ["a = RandomUniformLike(x)", "b = RandomUniformLike(x)"]
    function = '<domain: "local", opset_import: ["": 21]> f (x) => (y) '
    function += f"{{ {draws[0]} {draws[1]} y = Sub(a, b) }}"
    signature = "(float[40,30] x) => (float[40,30] y)"
    shell.save("m.onnx", signature, "y = local.f(x)", functions=function)
    shell.save("inlined.onnx", signature, f"f_{draws[1]} f_{draws[0]} y = Sub(f_a, f_b)")
    shell.expect(0, "check m.onnx inlined.onnx")


def test_weights_that_are_folded_in_float16_raise_no_alarm(shell):
    rng = np.random.default_rng(0)
    w, bias, gain, shift = (
        rng.uniform(-1.5, 1.5, shape).astype(np.float16) for shape in [(64, 4, 3, 3), 64, 64, 64]
    )
    signature = "(float16[1,4,8,8] x) => (float16[1,64,6,6] y)"
    along = {"g": gain.reshape(64, 1, 1), "s": shift.reshape(64, 1, 1)}
    shell.save(
        "m.onnx", signature, "c = Conv(x, w, b) d = Mul(c, g) y = Add(d, s)", w=w, b=bias, **along
    )
    folded = w * gain.reshape(64, 1, 1, 1)
    shell.save("folded.onnx", signature, "y = Conv(x, w, b)", w=folded, b=bias * gain + shift)
    shell.expect(0, "check m.onnx folded.onnx")
    shell.save("wrong.onnx", signature, "y = Conv(x, w, b)", w=folded, b=bias + shift)
    shell.expect(1, "check m.onnx wrong.onnx")


def test_a_runtime_may_round_where_sums_cancel(shell):
    values = np.random.default_rng(1).normal(size=(6, 6)).astype(np.float32)
    shell.save(
        "sum.onnx", "() => (float y)", "y = ReduceSum<keepdims=0>(w)", w=values - values.mean()
    )
    shell.expect(3, f"check sum.onnx {shell.runner()}")
    shell.save("given.onnx", "(float[6,6] x) => (float y)", "y = ReduceSum<keepdims=0>(x)")
    np.save("x.npy", values - values.mean())
    shell.expect(3, f"check given.onnx --inputs x.npy {shell.runner()}")
    body = "y = STFT(x, step, window)"
    shell.save(
        "stft.onnx",
        "(float[4,4,1] x) => (float[4,3,2,2] y)",
        body,
        step=1,
        window=np.float32([0.105, -0.095]),
    )
    shell.expect(0, f"check stft.onnx {shell.runner()}")


def test_a_constant_that_is_folded_with_other_rounding_is_in_doubt(shell):
    a, b, c = np.random.default_rng(2).uniform(-2, 2, (3, 200)).astype(np.float16)
    signature = "() => (float16[200] y)"
    shell.save("m.onnx", signature, "s = Sub(a, b) y = Mul(s, c)", a=a, b=b, c=c)
    folded = ((a.astype(np.float32) - b) * c).astype(np.float16)
    for status, value in [(3, folded), (1, folded * np.float16(1.05))]:
        shell.save("folded.onnx", signature, "y = Identity(k)", k=value)
        shell.expect(status, "check m.onnx folded.onnx")
