import collections
import importlib.util

import onnx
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


def module(forward):
    return type("Net", (torch.nn.Module,), {"forward": forward})()


def verdict(first, second, inputs):
    return netparity.check(module(first), inputs, candidate=module(second)).verdict


X = torch.linspace(-2, 2, 1200).reshape(40, 30)
Y = X.flip(0) * 0.7
PQ = collections.namedtuple("PQ", "p q")
QP = collections.namedtuple("QP", "q p")


@pytest.mark.parametrize("inputs", [X, {"x": X}])
def test_defaults_are_the_modules_own(inputs):
    def by_two(self, x, scale=2.0):
        return x * scale

    def by_three(self, x, scale=3.0):
        return x * scale

    assert verdict(by_two, by_three, inputs) == "mismatch"
    assert verdict(by_two, lambda self, x: x + x, inputs) == "equivalent"


def test_keywords_reach_the_module_however_it_takes_them():
    def loose(self, x, causal=False, **more):
        return x * more["mask"] if "mask" in more else x

    def strict(self, x, scale=1.0, *, mask):
        return x * mask * scale

    inputs = {"x": X, "mask": Y}
    assert verdict(loose, lambda self, x, causal=False, **more: x, inputs) == "mismatch"
    assert verdict(loose, strict, inputs) == "equivalent"


def test_the_callers_tensors_and_buffers_stay_as_they_were():
    def forward(self, x):
        self.calls.add_(1)
        return x.mul_(2).tanh()

    net = module(forward)
    net.register_buffer("calls", torch.zeros(1))
    net.register_buffer("expanded", torch.zeros(1).expand(3))
    x = X.clone()
    assert netparity.check(net, x, candidate=module(lambda self, x: (x * 2).tanh()))
    assert torch.equal(x, X)
    assert net.calls == 0


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (lambda a, b: (a.tanh(), a.sigmoid()), lambda a, b: (a.sigmoid(), a.tanh()), "mismatch"),
        (lambda a, b: a.tanh(), lambda a, b: b.tanh(), "mismatch"),
        (lambda a, b: (a, None, -b), lambda a, b: (a, -b, None), "mismatch"),
        (lambda a, b: (-a, 2), lambda a, b: (-a, 3), "mismatch"),
        (lambda a, b: {"p": -a, "q": -b}, lambda a, b: {"q": -a, "p": -b}, "mismatch"),
        (lambda a, b: {"p": -a, "q": -b}, lambda a, b: {"q": -b, "p": -a}, "equivalent"),
        (lambda a, b: {"p": -a, "q": -b}, lambda a, b: [-a, -b], "equivalent"),
        (lambda a, b: (-a, (-b, a + b)), lambda a, b: (-a, -b, a + b), "equivalent"),
        (lambda a, b: {"a": -a, "neg": -b, "s": "x"}, lambda a, b: (-a, -b), "equivalent"),
        (lambda a, b: PQ(-a, -b), lambda a, b: QP(-a, -b), "mismatch"),
        (lambda a, b: (-a, -b), lambda a, b: {"p": -b, "q": -a, "r": a + b}, "mismatch"),
        (lambda a, b: (t := -b, t, a), lambda a, b: (-b, -b, a), "equivalent"),
    ],
)
def test_modules_pair_up_by_their_own_arguments_and_results(first, second, expected):
    assert verdict(lambda s, a, b: first(a, b), lambda s, a, b: second(a, b), (X, Y)) == expected


def test_the_first_call_is_the_one_exported():
    def forward(self, x):
        self.calls = getattr(self, "calls", 0) + 1
        return x * self.calls

    assert verdict(forward, lambda self, x: x * 2, X) == "mismatch"


def test_a_script_module_and_an_unread_half_tensor(exporter):
    if importlib.util.find_spec("onnxscript"):
        pytest.skip("the dynamo exporter takes neither")
    net = torch.nn.Linear(30, 30)
    assert netparity.check(torch.jit.script(net), X, candidate=torch.jit.trace(net, X))
    assert netparity.check(module(lambda self, x, unread: x.tanh()), (X, X.half()))


def file(signature, body):
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": 21]> net {signature} {{ {body} }}'
    )


def test_tensors_feed_a_file_in_order():
    tanh = file("(float[40,30] image) => (float[40,30] y)", "y = Tanh(image)")
    assert netparity.check(tanh, X, candidate=torch.nn.Tanh())
    assert not netparity.check(tanh, X, candidate=torch.nn.Sigmoid())
    # Its names are those that an exporter would make up, but for other places.
    minus = file(
        "(float[40,30] input_1, float[40,30] input_0) => (float[40,30] y)",
        "y = Sub(input_1, input_0)",
    )
    assert netparity.check(minus, (X, Y), candidate=module(lambda self, a, b: a - b))
    assert netparity.check(module(lambda self, a, b: a - b), (X, Y), candidate=minus)
    assert not netparity.check(minus, (X, Y), candidate=module(lambda self, a, b: b - a))
    assert netparity.check(module(lambda self, unread, b: b.tanh()), (X, Y), candidate=tanh)


def test_the_result_that_a_file_lacks_is_the_one_called_missing():
    tanh = file("(float[40,30] x) => (float[40,30] hidden)", "hidden = Tanh(x)")
    report = netparity.check(module(lambda self, x: (x.exp(), x.tanh())), X, candidate=tanh)
    assert "the output output[0] is missing" in report.reasons
