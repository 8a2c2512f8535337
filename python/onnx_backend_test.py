"""ONNX's own runner of backend tests, through netparity.backend."""

import unittest

import numpy as np
import onnx.backend.test
import pytest

import netparity.backend


class Skipping(netparity.backend.Backend):
    """The runner asks is_compatible only of some kinds of test."""

    @classmethod
    def prepare(cls, model, device="CPU", **kwargs):
        try:
            return super().prepare(model, device, **kwargs)
        except netparity.NetparityError as error:
            if error.status != 3:
                raise
            raise unittest.SkipTest(str(error)) from None


# What no runtime can pass but by chance. //equivalence_tests:conformance_test judges these.
UNFIT = {
    "test_bernoulli": "it expects NumPy's random numbers",
    "test_dft_inverse_cpu": "it expects 1.9e-7 to within 1e-7, where the exact value is 0",
    "test_dft_inverse_opset19_cpu": "it expects 1.9e-7 to within 1e-7, where the exact value is 0",
    "test_loop16_seq_none": "the runner cannot compare a sequence that holds a scalar",
}


def cases():
    found = onnx.backend.test.BackendTest(Skipping, __name__).test_cases
    for case in found.values():
        for name, test in list(vars(case).items()):
            if name.endswith("_cuda"):
                delattr(case, name)
            elif reason := next((UNFIT[x] for x in UNFIT if name.startswith(x)), None):
                setattr(case, name, unittest.skip(reason)(test))
    return found


globals().update(cases())


@pytest.fixture(autouse=True)
def _keep_files_here(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ONNX_HOME", str(tmp_path_factory.getbasetemp()))


def test_one_node_runs_alone():
    node = onnx.helper.make_node("Sub", ["a", "b"], ["c"])
    outputs = netparity.backend.run_node(node, [np.float32([3, 5]), np.float32([1])])
    assert outputs["c"].tolist() == outputs[0].tolist() == [2, 4]


def test_what_cannot_run_is_told(model):
    strange = model("(float[1] x) => (float[1] y)", "y = TfIdfVectorizer(x)")
    plain = model("(float[1] x) => (float[1] y)", "y = Neg(x)")
    assert [netparity.backend.is_compatible(x) for x in (strange, plain)] == [False, True]
    with pytest.raises(netparity.NetparityError, match="not on CUDA"):
        netparity.backend.prepare(plain, "CUDA")
