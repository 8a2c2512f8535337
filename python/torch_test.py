import importlib.util

import pytest
import torch
import torchvision

import netparity


@pytest.fixture(params=["dynamo", "torchscript"], autouse=True)
def exporter(request, monkeypatch):
    torch.manual_seed(1701)
    if request.param == "torchscript":
        find = importlib.util.find_spec
        monkeypatch.setattr(
            importlib.util, "find_spec", lambda *a: None if a[0] == "onnxscript" else find(*a)
        )


class Gate(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, value, unused, gate):
        return self.function(gate) * value.sum(-1, keepdim=True)


def test_a_resnet_is_checked_and_left_as_it_was():
    module = torchvision.models.resnet18()
    module.layer1.eval()
    report = netparity.assert_equivalent(module, torch.randn(1, 3, 224, 224))
    assert report.json["flops"] > 3e9
    assert module.training
    assert not module.layer1[0].training
    assert module.bn1.num_batches_tracked == 0


def test_keyword_inputs_keep_their_names_in_any_order():
    inputs = {"gate": torch.randn(40, 50), "unused": torch.ones(1), "value": torch.randn(40, 3)}
    report = netparity.assert_equivalent(Gate(torch.tanh), inputs)
    shapes = {entry["name"]: entry["shape"] for entry in report.json["inputs"]}
    assert (shapes["gate"], shapes["value"]) == ([40, 50], [40, 3])


def test_two_modules_are_compared():
    inputs = (torch.randn(40, 3), torch.ones(1), torch.randn(40, 50))
    assert netparity.check(Gate(torch.tanh), inputs, candidate=Gate(torch.tanh))
    report = netparity.check(Gate(torch.tanh), inputs, candidate=Gate(torch.sigmoid))
    assert "tanh" in report.blame.nodes[0].lower()


def test_a_module_needs_inputs():
    with pytest.raises(TypeError, match="example inputs"):
        netparity.check(torch.nn.ReLU())
