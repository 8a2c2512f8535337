import html
from pathlib import Path

import numpy as np
import onnx
import pytest

import netparity


def activation(op):
    return onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 21]>
        net (float[batch,600] "a/b%") => (float[batch,600] y) {{
            [first] t = {op}("a/b%")
            y = Exp(t)
        }}""")


def test_a_built_in_resnet_is_equivalent():
    report = netparity.assert_equivalent("simple_resnet", dims={"batch": 2})
    assert report.blame is None
    assert report.json["inputs"][0]["shape"][0] == 2
    assert "verdict    equivalent" in str(report)


def test_a_path_is_never_taken_for_a_built_in_name_or_a_flag(tmp_path, monkeypatch):
    monkeypatch.setenv("NETPARITY_COMMAND", str(netparity.find_command()))
    monkeypatch.chdir(tmp_path)
    for name in [Path("simple_fc"), "-é x.onnx"]:
        onnx.save(activation("Tanh"), tmp_path / name)
        report = netparity.check(name, input_shapes={"a/b%": [3, 600]}, html="r.html")
        assert report.json["inputs"][0]["shape"] == [3, 600]
    assert (tmp_path / "r.html").exists()


def test_the_search_takes_assumptions_and_gives_findings(tmp_path):
    pair = {"model": activation("Abs"), "candidate": activation("Relu"), "dims": {"batch": 1}}
    assert netparity.check(**pair, assume=["a/b%:[0,2]"])
    [finding] = netparity.check(**pair, witness=tmp_path / "found").findings
    assert (finding.nodes, finding.rule_out) == (["first"], ["--accept", "first"])
    assert not netparity.check(**pair, inputs=finding.witness, search=0)
    assert netparity.check(**pair, accept="first").findings[0].accepted
    team = tmp_path / "team.json"
    team.write_text('{"format": "netparity assumptions", "version": 1, "assume": ["a/b%:[0,2]"]}')
    assert netparity.check(**pair, assumptions=team)


def test_a_mismatch_names_the_node():
    report = netparity.check(activation("Tanh"), candidate=activation("Relu"))
    assert not report
    assert report.blame == netparity.Blame("candidate", "", ["first"])
    with pytest.raises(AssertionError, match="mismatch: candidate at first"):
        netparity.assert_equivalent(activation("Tanh"), candidate=activation("Relu"))


def test_given_inputs_are_used_and_inconclusive_is_no_pass():
    vanishing = {"a/b%": np.full((2, 600), -30, np.float32)}
    assert netparity.check(activation("Identity"), vanishing).verdict == "inconclusive"
    with pytest.raises(AssertionError, match="vanishes"):
        netparity.assert_equivalent(activation("Identity"), vanishing)


@pytest.mark.parametrize(
    ("model", "options", "status", "text"),
    [
        ("missing.onnx", {}, 2, "missing.onnx: no such file"),
        (activation("TfIdfVectorizer"), {}, 3, "TfIdfVectorizer"),
        ("simple_fc", {"args": ["--nonsense"]}, 2, "--nonsense"),
        ("vgg19", {"timeout": 0.01}, None, "longer than"),
    ],
)
def test_no_verdict_is_an_error(model, options, status, text):
    with pytest.raises(netparity.NetparityError, match=text) as caught:
        netparity.check(model, **options)
    assert caught.value.status == status


def test_other_things_are_refused():
    with pytest.raises(TypeError, match="got int"):
        netparity.check(7)
    with pytest.raises(TypeError, match="by name"):
        netparity.check("simple_fc", np.zeros(3))


def test_a_missing_command_says_how_to_get_it(monkeypatch, tmp_path):
    command = netparity.find_command()
    monkeypatch.delenv("NETPARITY_COMMAND")
    monkeypatch.setenv("PATH", str(command.parent))
    assert netparity.find_command() == command
    monkeypatch.setenv("NETPARITY_COMMAND", "/nowhere")
    with pytest.raises(netparity.CommandNotFoundError, match="/nowhere"):
        netparity.check("simple_fc")
    monkeypatch.delenv("NETPARITY_COMMAND")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(netparity.CommandNotFoundError, match="//tools:package"):
        netparity.check("simple_fc")


def test_a_finding_brings_its_witness_as_arrays_and_the_text_names_no_lost_file():
    report = netparity.check(
        activation("Abs"), candidate=activation("Relu"), dims={"batch": [2, 3]}
    )
    [finding] = report.findings
    assert finding.witness is None
    assert finding.inputs["a/b%"].shape == (2, 600)
    assert finding.inputs["a/b%"].min() < 0
    assert "netparity-" not in report.text
    assert not netparity.check(activation("Abs"), finding.inputs, candidate=activation("Relu"))


def test_a_report_shows_itself_in_a_notebook_and_keeps_names_as_text():
    model = activation("Tanh")
    model.graph.node[0].name = '"><script>'
    shown = netparity.check(model, candidate=activation("Relu"))._repr_html_()
    assert shown.startswith("<iframe sandbox")
    assert shown.count("<") == 2
    page = html.unescape(shown.partition('srcdoc="')[2].rpartition('"')[0])
    assert "mismatch" in page
    assert "<script>" not in page


def test_the_loss_of_a_quantised_copy_is_typed():
    weights = np.random.default_rng(1701).standard_normal((64, 32), np.float32)
    scale = np.abs(weights).max() / 127

    def layer(body, **tensors):
        model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 21]>
            net (float[40,64] x) => (float[40,32] y) {{ {body} [layer] y = MatMul(x, w) }}""")
        model.graph.initializer.extend(onnx.numpy_helper.from_array(tensors[x], x) for x in tensors)
        return model

    model = layer("", w=weights)
    codes = np.round(weights / scale).astype(np.int8)
    copy = layer("w = DequantizeLinear(codes, scale)", codes=codes, scale=scale)
    loss = netparity.assert_equivalent(model, candidate=copy).loss
    assert 1e-3 < loss.outputs["y"].relative_error < 3e-2
    assert [layer.node for layer in loss.layers] == ["layer"]
    assert not netparity.check(model, candidate=copy, max_error=1e-4)
    assert netparity.check(model).loss is None


def test_reduce_gives_the_case(tmp_path):
    case = netparity.reduce(activation("Tanh"), tmp_path / "case", candidate=activation("Relu"))
    assert (case.nodes, case.nodes_before) == (["first"], 2)
    [x], [expected] = case.inputs.values(), case.expected.values()
    np.testing.assert_allclose(expected, np.tanh(x), rtol=1e-5)
    assert not netparity.check(case.folder / "model.onnx", candidate=case.folder / "candidate.onnx")
    with pytest.raises(netparity.NetparityError) as caught:
        netparity.reduce(activation("Tanh"), tmp_path / "none")
    assert caught.value.status == 3


def test_rewrite_saves_a_checked_model(tmp_path):
    saved = netparity.rewrite(
        activation("Identity"), tmp_path / "out.onnx", passes=["RemoveIdentity"]
    )
    assert (saved.passes, saved.report.verdict) == ({"RemoveIdentity": 1}, "equivalent")
    assert [node.op_type for node in onnx.load(saved.path).graph.node] == ["Exp"]


def test_examples_start_the_search_but_do_not_bind_it(tmp_path):
    pair = {"model": activation("Abs"), "candidate": activation("Relu")}
    np.savez(tmp_path / "x.npz", **{"a/b%": np.random.default_rng(1).random((7, 600), np.float32)})
    assert netparity.check(**pair, inputs=tmp_path / "x.npz")
    report = netparity.check(**pair, args=["--examples", str(tmp_path / "x.npz")])
    assert report.json["inputs"][0]["shape"] == [7, 600]
    assert report.json["blame"]["ordinary_inputs_agree"]
