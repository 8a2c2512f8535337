import json
import os
import shutil
import stat
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

X = np.linspace(-2, 2, 1200, dtype=np.float32).reshape(40, 30)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "check --json a.onnx b.onnx",
        "check --html a.onnx b.onnx",
        "check --junit no_extension b.onnx",
        "check --json graph.txt b.onnx",
        "check --json as_json.json b.onnx",
        "check --json a.onnx",
        "check a.onnx --json link",
        "check a.onnx --inputs case/inputs --html case/inputs/x.npy",
        "inspect --dot a.onnx b.onnx",
        "bench --json a.onnx b.onnx",
        "fuzz --count 1 --json a.onnx",
        "run a.onnx --inputs case/inputs --output x --outputs case/inputs",
        "reduce a.onnx b.onnx --inputs case/inputs -o case",
        "reduce a.onnx b.onnx -o other",
        "rewrite a.onnx --weights live -o a.onnx",
        "rewrite any_size.onnx -o any_size.onnx",
    ],
)
def test_no_flag_destroys_a_model_or_an_input(shell, line):
    onnx.save(shell.chain("a.onnx", "Tanh"), "as_json.json")
    shell.chain("b.onnx", "Exp")
    shell.chain("any_size.onnx", "Exp", shape="n")
    shutil.copy("a.onnx", "no_extension")
    Path("link").symlink_to("a.onnx")
    Path("graph.txt").write_text("netparity graph 1 x = Input f32[2] return x")
    Path("case/inputs").mkdir(parents=True)
    Path("case/README.txt").write_text("netparity case 1")
    np.save("case/inputs/x.npy", X)
    Path("other").mkdir()
    shutil.copy("b.onnx", "other/model.onnx")
    before = contents()
    shell.expect(2, line)
    assert contents() == before


def test_what_is_safe_to_replace_is_replaced_and_keeps_its_mode(shell):
    shell.chain("a.onnx", "Tanh", "Identity")
    shell.chain("b.onnx", "Exp")
    Path("r.json").write_text("stale")
    shell.expect(0, "reduce a.onnx b.onnx -o case")
    private = [Path(name) for name in ["a.onnx", "r.json", "case/model.onnx", "case/inputs/x.npy"]]
    for path in private:
        path.chmod(0o600)
    shell.expect(0, "reduce a.onnx b.onnx -o case")
    shell.expect(0, "rewrite a.onnx --passes RemoveIdentity -o a.onnx")
    shell.expect(0, "check a.onnx --json r.json")
    assert len(onnx.load("a.onnx").graph.node) == 1
    assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o600] * 4


@pytest.mark.parametrize("flags", ["--html /proc/r.html", "--no-such-flag", "--inputs absent"])
def test_a_run_that_fails_leaves_no_passing_report(shell, flags):
    shell.chain("m.onnx", "Tanh")
    line = "check m.onnx --json r.json --junit r.xml"
    shell.expect(0, line)
    shell.expect(2, f"{line} {flags}")
    assert "verdict" not in json.loads(Path("r.json").read_text())
    assert ElementTree.parse("r.xml").find(".//testcase/error") is not None


def test_a_report_may_go_to_the_standard_output(shell):
    shell.chain("m.onnx", "Tanh")
    with Path("out").open("w") as out:
        shell.expect(0, "check m.onnx --json /dev/stdout", stdout=out)
    text, _, report = Path("out").read_text().partition("{")
    assert "verdict    equivalent" in text
    assert json.loads("{" + report)["verdict"] == "equivalent"


@pytest.mark.parametrize(("model", "status"), [("m.onnx --dim n=1000,2000", 0), ("absent", 2)])
def test_junit_has_the_required_attributes(shell, model, status):
    shell.chain("m.onnx", "Tanh", shape="n")
    shell.expect(status, f"check {model} --junit r.xml")
    suite = ElementTree.parse("r.xml").find("testsuite")
    cases = suite.findall("testcase")
    assert int(suite.get("tests")) == len(cases) > 0
    assert all(case.get("classname") for case in cases)
    total = sum(float(case.get("time")) for case in cases)
    assert float(suite.get("time")) == pytest.approx(total, abs=0.01)


@pytest.mark.parametrize("line", ["inspect m.onnx", "list ops", "--version", "inspect resnet50"])
def test_output_that_is_lost_is_an_error(shell, line):
    shell.chain("m.onnx", "Tanh")
    with Path("/dev/full").open("w") as full:
        shell.expect(2, line, "standard output", stdout=full, stderr=subprocess.PIPE)


APPLE_DOUBLE = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X"


def save_tensor(path, name):
    onnx.save_tensor(onnx.numpy_helper.from_array(X, name), path)


def save_from_a_mac(path):
    Path(path).mkdir()
    np.save(f"{path}/x.npy", X)
    Path(path, "._x.npy").write_bytes(APPLE_DOUBLE)


def zip_on_a_mac(path):
    np.savez(path, x=X)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("__MACOSX/._x.npy", APPLE_DOUBLE)


@pytest.mark.parametrize(
    ("path", "save"),
    [
        ("input_0.pb", lambda path: save_tensor(path, "x")),
        ("input_0.pb", lambda path: save_tensor(path, None)),
        ("in.npz", lambda path: np.savez(path, X)),
        ("in", save_from_a_mac),
        ("in.npz", zip_on_a_mac),
    ],
)
@pytest.mark.parametrize("model", ["m.onnx", "m.txt", "m.pbtxt"])
def test_inputs_as_people_save_them(shell, path, save, model):
    shell.chain("m.onnx", "Relu")
    Path("m.txt").write_text("netparity graph 1 x = Input f32[40,30] y = Unary(x) return y")
    Path("m.pbtxt").write_text('op { type: "Relu" input: "x" output: "y" }')
    save(path)
    shell.expect(0, f"run {model} --inputs {path} --outputs out")
    assert np.array_equal(np.load("out/y.npy"), np.maximum(X, 0))


def test_an_unnamed_array_for_one_of_two_inputs_is_ambiguous(shell):
    shell.save("m.onnx", "(float[40,30] a, float[40,30] b) => (float[40,30] y)", "y = Sub(a, b)")
    np.savez("one.npz", X)
    np.savez("two.npz", X, -X)
    shell.expect(2, "run m.onnx --inputs one.npz --outputs out", "has no name", "a=array")
    shell.expect(0, "run m.onnx --inputs two.npz --outputs out", "is taken for b")
    assert np.array_equal(np.load("out/y.npy"), 2 * X)


def test_an_empty_folder_suits_only_a_model_without_inputs(shell):
    shell.save("constant.onnx", "() => (float y)", "y = Constant<value_float=3.0>()")
    shell.chain("m.onnx", "Relu")
    Path("in").mkdir()
    shell.expect(0, "run constant.onnx --inputs in --outputs out")
    assert np.load("out/y.npy") == 3
    shell.expect(2, "run m.onnx --inputs in --outputs out", "no inputs in it")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.xml", b'<?xml version="1.0"?>\n<net name="m" version="11"></net>'),
        ("m.ort", b"\x14\x00\x00\x00ORTM\x00\x00\x0a\x00"),
        ("m.tflite", b"\x1c\x00\x00\x00TFL3\x14\x00\x20\x00"),
    ],
)
def test_another_format_is_told_which_are_read(shell, name, content):
    Path(name).write_bytes(content)
    shell.expect(2, f"check {name}", f"{name}: ", "the formats that netparity reads")


def test_a_pipe_is_called_one(shell):
    os.mkfifo("m.onnx")
    shell.expect(2, "check m.onnx", "this is a pipe", timeout=60)


@pytest.mark.parametrize("long", ["n" * 300, "a/" * 100, "模" * 80])
def test_long_names(shell, long):
    signature = f'(float[40,30] "{long}x") => (float[40,30] "{long}y")'
    for name, op in [("a.onnx", "Neg"), ("b.onnx", "Abs")]:
        body = f'"{long}t" = Tanh("{long}x") [odd] u = {op}("{long}t") "{long}y" = Exp(u)'
        shell.save(name, signature, body)
    shell.expect(0, f"run a.onnx --output {long}x --outputs first")
    (result,) = [path for path in Path("first").iterdir() if np.load(path).min() > 0]
    expected = np.load(result)
    result.unlink()
    shell.expect(0, "run a.onnx --inputs first --seed 5 --outputs second")
    assert np.array_equal(np.load(Path("second", result.name)), expected)

    shell.expect(0, f"check a.onnx {shell.runner()}")
    shell.expect(0, "reduce a.onnx b.onnx -o case")
    shell.expect(1, "check case case/candidate.onnx --inputs case/inputs")
    shell.expect(0, "reduce a.onnx --atol 0 --rtol 0 -o own")
    assert shell.report(1, f"check a.onnx {shell.runner()} --atol 0 --rtol 0")["blame"]["nodes"]


def test_any_path_reaches_the_candidate_command(shell):
    shell.chain("it's\n$a.onnx", "Tanh")
    shell.expect(0, f'check "it\'s\n$a.onnx" {shell.runner()}')
