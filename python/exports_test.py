"""Modules whose export is wrong only under some condition, and some whose export is right."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn
from torch.nn import functional

import netparity

pytestmark = pytest.mark.filterwarnings("ignore")

WIDTH = 16
TEXT_AXES = {0: "batch", 1: "length"}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(1701)


class Step(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.linear = nn.Linear(WIDTH, WIDTH)

    def forward(self, x, mask):
        return self.function(self.linear(x), mask)


class Block(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.mixer = Step(function)
        self.drop = nn.Dropout(0.3)
        self.out = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU())

    def forward(self, x, mask):
        return self.norm(x + self.out(self.drop(self.mixer(x, mask))))


class Net(nn.Module):
    """`function` runs in blocks.AT.mixer, among layers that are right."""

    def __init__(self, function, at=1):
        super().__init__()
        self.blocks = nn.ModuleList(Block(function if i == at else plain) for i in range(3))

    def forward(self, x, mask):
        for block in self.blocks:
            x = block(x, mask)
        return x


def plain(x, mask):
    return x.tanh()


def examples():
    return torch.randn(2, 6, WIDTH), torch.ones(2, 6, dtype=torch.int64)


def exported(module, path, inputs=None, **options):
    axes = {"x": TEXT_AXES, "mask": TEXT_AXES}
    options = {"input_names": ["x", "mask"], "dynamic_axes": axes, "dynamo": False} | options
    torch.onnx.export(module, inputs or examples(), path, **options)
    return path


def attention(x, mask=None):
    scores = x @ x.transpose(1, 2) / 4
    if mask is not None:
        scores = scores.masked_fill(mask[:, None] == 0, -1e4)
    return scores.softmax(-1) @ x


def frozen_length(x, mask):
    return x - x.sum(1, keepdim=True) / int(x.shape[1])


def frozen_batch(x, mask):
    return x.reshape(len(x), -1).tanh().reshape(len(x), -1, WIDTH)


def unrolled_loop(x, mask):
    return x + sum(x[:, i : i + 1] * 0.5**i for i in range(int(x.shape[1])))


def long_inputs_are_scaled(x, mask):
    return x * 0.5 if x.shape[1] > 93 else x * 1.5


def odd_lengths_are_flipped(x, mask):
    return x.flip(1) if x.shape[1] % 2 else x


def one_row_is_not_centred(x, mask):
    return x if x.shape[0] == 1 else x - x.mean(0)


def mask_left_out(x, mask):
    return attention(x, None if mask.all() else mask)


def large_values_are_rescaled(x, mask):
    return x / x.abs().max() if x.abs().max() > 20 else x


def narrow_window(x, mask):
    return -x if 1.7 < x.mean().item() < 1.8 else x


def exit_early(x, mask):
    return x if (x.std() < 0.2).item() else x.sin()


def detour_through_numpy(x, mask):
    return x * torch.from_numpy(np.cumsum(mask.numpy(), 1).astype(np.float32))[..., None]


class Bounded(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.clamp(0, 6)

    @staticmethod
    def symbolic(graph, x):
        return graph.op("Relu", x)


def wrong_symbolic(x, mask):
    return Bounded.apply(x)


@pytest.mark.parametrize(
    ("function", "at", "condition"),
    [
        (frozen_length, 1, "length"),
        (frozen_batch, 1, "batch"),
        (unrolled_loop, 2, "length"),
        (long_inputs_are_scaled, 1, "length is above 93"),
        (odd_lengths_are_flipped, 1, "length"),
        (one_row_is_not_centred, 2, "batch"),
        (mask_left_out, 1, "mask"),
        (large_values_are_rescaled, 0, "x"),
        (narrow_window, 0, "x"),
        (exit_early, 0, "x"),
        (detour_through_numpy, 1, ""),
        (wrong_symbolic, 0, "x"),
    ],
)
def test_what_tracing_froze_is_caught_and_placed(function, at, condition, tmp_path):
    module, inputs = Net(function, at), examples()
    path = exported(module, tmp_path / "net.onnx", inputs)
    assert netparity.check(module, inputs, candidate=path, examples_only=True)
    report = netparity.check(module, inputs, candidate=path)
    assert report.verdict == "mismatch", report.text
    finding = report.findings[0]
    assert finding.submodule == report.blame.submodule == f"blocks.{at}.mixer", report.text
    assert any(node.startswith(f"/blocks.{at}/") for node in finding.nodes), report.text
    assert finding.condition
    assert condition in finding.condition
    x = torch.from_numpy(finding.inputs["x"])
    witness = x, torch.as_tensor(finding.inputs.get("mask", np.ones(x.shape[:2], np.int64)))
    assert not netparity.check(module, witness, candidate=path, examples_only=True)


def test_training_mode_is_caught_and_placed(tmp_path):
    training = {"training": torch.onnx.TrainingMode.TRAINING, "do_constant_folding": False}
    module = Net(plain)
    report = netparity.check(
        module, examples(), candidate=exported(module, tmp_path / "a.onnx", **training)
    )
    assert report.blame.submodule == "blocks.0.drop", report.text
    module = nn.Sequential(nn.Conv1d(6, 4, 3), nn.ReLU(), nn.BatchNorm1d(4), nn.Conv1d(4, 4, 1))
    x = examples()[0]
    torch.onnx.export(module, x, tmp_path / "b.onnx", dynamo=False, **training)
    assert netparity.check(module, x, candidate=tmp_path / "b.onnx").blame.submodule == "2"


def test_a_file_without_names_is_placed_by_its_values(tmp_path):
    module = Net(frozen_length)
    model = onnx.load(exported(module, tmp_path / "net.onnx"))
    for number, node in enumerate(model.graph.node):
        node.name = f"{node.op_type}_{number}"
    report = netparity.check(model, examples(), candidate=module)
    assert report.blame.submodule == "blocks.1.mixer"
    assert report.json["blame"]["source"].startswith("exports_test.py:")
    assert "Div" in report.json["blame"]["operators"]


def test_a_modules_own_export_is_checked_too():
    report = netparity.check(Net(mask_left_out), examples(), exporter="torchscript")
    assert report.blame.submodule == "blocks.1.mixer"
    options = {"exporter": "torchscript", "dynamic_axes": {"x": TEXT_AXES, "mask": TEXT_AXES}}
    assert netparity.check(Net(frozen_length), examples(), exporter="torchscript")
    assert not netparity.check(Net(frozen_length), examples(), **options)


def test_a_condition_can_be_ruled_out(tmp_path):
    module = Net(long_inputs_are_scaled)
    path = exported(module, tmp_path / "net.onnx")
    [finding] = netparity.check(module, examples(), candidate=path).findings
    assert netparity.check(module, examples(), candidate=path, args=finding.rule_out)


def test_a_frozen_branch_that_no_input_turns_is_no_pass(tmp_path):
    def hidden(x, mask):
        return x + 1 if x.tanh().max() > 2 else x

    module = Net(hidden)
    path = exported(module, tmp_path / "net.onnx")
    report = netparity.check(module, examples(), candidate=path)
    line = f"exports_test.py:{hidden.__code__.co_firstlineno + 1}"
    assert report.verdict == "inconclusive"
    assert line in report.reasons[0]
    assert netparity.check(module, examples(), candidate=path, accept=line)


def guarded(x, mask):
    assert not x.isnan().any()
    return torch.nan_to_num(x) if x.isinf().any() else x


def in_float32_by_name(x, mask):
    table = torch.arange(x.shape[1]).float()[:, None] * torch.linspace(0.01, 1, WIDTH)
    return functional.softmax(x, -1, dtype=torch.float32) + table.sin()


@pytest.mark.parametrize(
    ("function", "exporter"),
    [
        (attention, "dynamo"),
        (attention, "torchscript"),
        (in_float32_by_name, "dynamo"),
        (in_float32_by_name, "torchscript"),
        (guarded, "torchscript"),
    ],
)
def test_a_right_export_raises_no_alarm(function, exporter):
    axes = {"x": TEXT_AXES, "mask": TEXT_AXES}
    report = netparity.assert_equivalent(
        Net(function), examples(), exporter=exporter, dynamic_axes=axes
    )
    assert len(report.json["export"]["search"]["dims"]) > 5


@pytest.mark.parametrize(("fill", "verdict"), [(-1e30, "equivalent"), (-np.inf, "mismatch")])
def test_a_query_that_sees_no_key_may_give_any_number_but_not_nan(fill, verdict, tmp_path):
    class Causal(nn.Module):
        def forward(self, x, attention_mask):
            places = attention_mask.new_ones(x.shape[1]).cumsum(0)
            seen = (places[:, None] >= places) & (attention_mask[:, None] > 0)
            if torch.onnx.is_in_onnx_export():
                return (x @ x.transpose(1, 2) / 4).masked_fill(~seen, fill).softmax(-1) @ x
            return functional.scaled_dot_product_attention(x, x, x, seen)

    torch.onnx.export(Causal(), examples(), tmp_path / "net.onnx", dynamo=False)
    report = netparity.check(Causal(), examples(), candidate=tmp_path / "net.onnx")
    assert report.verdict == verdict, report.text


def test_dimensions_that_only_the_module_ties_together_still_grow(tmp_path):
    module = Net(lambda x, mask: frozen_length(x * mask.reshape(*x.shape[:2], 1), mask))
    path = exported(module, tmp_path / "net.onnx", dynamic_axes={"x": [1], "mask": [1]})
    assert netparity.check(module, examples(), candidate=path).blame.submodule == "blocks.1.mixer"


def test_a_scripted_branch_is_followed_both_ways(tmp_path):
    class Either(nn.Module):
        def forward(self, x):
            return x.tanh() if x.mean() > 1 else x.exp()

    x = torch.randn(30, 40)
    torch.onnx.export(torch.jit.script(Either()), x, tmp_path / "net.onnx", dynamo=False)
    report = netparity.assert_equivalent(Either(), x, candidate=tmp_path / "net.onnx")
    assert len(report.json["search"]["branches"]) == 2


def test_two_modules_are_compared_past_what_tracing_froze():
    first, second = Net(large_values_are_rescaled, 0), Net(lambda x, mask: x, 0)
    second.load_state_dict(first.state_dict())
    inputs, options = examples(), {"exporter": "torchscript"}
    assert netparity.check(first, inputs, candidate=second, examples_only=True, **options)
    assert netparity.check(first, inputs, candidate=second, **options).verdict == "mismatch"
    assert netparity.check(first, inputs, candidate=first, **options)


def test_the_module_is_left_as_it_was_even_by_a_timeout(tmp_path):
    module = Net(attention)
    path = exported(module, tmp_path / "net.onnx")
    before = {name: value.clone() for name, value in module.state_dict().items()}
    with pytest.raises(netparity.NetparityError, match="longer than"):
        netparity.check(module, examples(), candidate=path, search=1000, timeout=1.5)
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert module.training
    assert torch.get_default_dtype() == torch.float32
