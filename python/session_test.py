import gc
import types
import weakref
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest

import netparity


@pytest.fixture
def embedder(model):
    return model(
        "(int64[batch,length] ids, float[batch,length] mask)"
        " => (float[batch,length,2] z, float[batch] a)"
        "<float[3,2] table = {1, 2, 3, 4, 5, 6}, int64[1] last = {-1}>",
        """rows = Gather(table, ids)
           wide = Unsqueeze(mask, last)
           z = Mul(rows, wide)
           a = ReduceSum<keepdims=0>(mask, last)""",
    )


def feed(batch=2, length=5):
    random = np.random.default_rng(1701)
    return {
        "ids": random.integers(0, 3, (batch, length)),
        "mask": random.random((batch, length), np.float32),
    }


def test_it_answers_as_onnx_runtime_does_at_changing_shapes(embedder):
    theirs = onnxruntime.InferenceSession(embedder.SerializeToString())
    ours = netparity.Session(embedder.SerializeToString(), providers=["CPUExecutionProvider"])
    for ports in ("get_inputs", "get_outputs"):
        assert [netparity.NodeArg(x.name, x.type, x.shape) for x in getattr(theirs, ports)()] == (
            getattr(ours, ports)()
        )
    for shape, names in [
        ((2, 5), None),
        ((1, 9), ["a", "z"]),
        ((0, 3), ["z"]),
        ((2, 5), []),
        ((2, 5), ["a"]),
    ]:
        pairs = zip(ours.run(names, feed(*shape)), theirs.run(names, feed(*shape)), strict=True)
        for got, expected in pairs:
            np.testing.assert_allclose(got, expected, rtol=1e-6, strict=True)
    # ONNX Runtime 1.26 leaves the summed axis in an empty tensor, so it cannot judge this one.
    assert [output.shape for output in ours.run([], feed(0, 3))] == [(0, 3, 2), (0,)]


def test_it_takes_a_path_bytes_or_a_proto_and_a_file_wins_over_a_built_in_name(
    embedder, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    onnx.save(embedder, "simple_fc")
    expected = netparity.Session(embedder).run(None, feed())[0]
    for source in ["simple_fc", tmp_path / "simple_fc", bytearray(embedder.SerializeToString())]:
        np.testing.assert_array_equal(netparity.Session(source).run(None, feed())[0], expected)


def test_a_built_in_model_describes_itself():
    session = netparity.Session("simple_mlp", threads=1)
    [data], [output] = session.get_inputs(), session.get_outputs()
    [result] = session.run([output.name], {data.name: np.ones([3, *data.shape[1:]], np.float32)})
    assert list(result.shape) == [3, *output.shape[1:]]


def test_onnx_runtimes_options_are_understood(embedder):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 3
    assert netparity.Session(embedder, options).threads == 3
    with pytest.warns(UserWarning, match="runs on the CPU"):
        netparity.Session(embedder, providers=[("CUDAExecutionProvider", {})])


def test_arrays_of_any_layout_give_the_same_results(embedder):
    session = netparity.Session(embedder)
    plain = feed(3, 4)
    mask = plain["mask"]
    frozen = mask.copy()
    frozen.flags.writeable = False
    askew = np.frombuffer(b"x" + mask.tobytes(), np.float32, offset=1).reshape(mask.shape)
    foreign = type("Foreign", (), {"__dlpack__": lambda self, **asked: mask.__dlpack__(**asked)})()
    for other in [
        np.asfortranarray(mask),
        mask.astype(">f4"),
        frozen,
        askew,
        foreign,
        mask.tolist(),
    ]:
        given = types.MappingProxyType({"ids": plain["ids"].tolist(), "mask": other})
        for inputs in [given, {**plain, "mask": other}]:
            np.testing.assert_array_equal(session.run(None, inputs)[0], session.run(None, plain)[0])


def test_large_inputs_are_read_where_they_lie_and_outputs_are_the_callers(model):
    session = netparity.Session(
        model("(float[n] x) => (float[n] y, float[n] same)", "y = Relu(x) same = Identity(x)")
    )
    first, second = np.random.default_rng(1).standard_normal((2, 100_000), np.float32)
    second[-1] = np.nan
    before = first.copy()
    results = [session.run(None, {"x": x}) for x in (first, second, first)]
    np.testing.assert_array_equal(first, before)
    first[:] = 0
    for x, (y, same) in zip((before, second, before), results, strict=True):
        np.testing.assert_array_equal(y, np.maximum(x, 0))
        np.testing.assert_array_equal(same, x)
        assert y.flags.writeable


def test_it_holds_only_the_last_inputs(embedder):
    session = netparity.Session(embedder)
    inputs = feed()
    held = weakref.ref(inputs["mask"])
    session.run(None, inputs)
    inputs = feed()
    session.run(None, inputs)
    assert held() is None


def test_sequences_optionals_and_narrow_types(model):
    session = netparity.Session(
        model(
            "(seq(bfloat16[2]) xs, optional(float[1]) o)"
            " => (bfloat16[2] last, bool has, seq(bfloat16[2]) ys)"
            "<int64 end = {-1}>",
            "last = SequenceAt(xs, end) has = OptionalHasElement(o) ys = SequenceInsert(xs, last)",
        )
    )
    assert [x.type for x in session.get_inputs()] == [
        "seq(tensor(bfloat16))",
        "optional(tensor(float))",
    ]
    items = list(np.array([[1, 2], [3, -4.5]], ml_dtypes.bfloat16))
    last, has, ys = session.run(None, {"xs": items, "o": None})
    assert (last.dtype, last.tolist(), has, len(ys)) == (ml_dtypes.bfloat16, [3, -4.5], False, 3)
    with pytest.raises(netparity.InputError, match="xs must be a list of bfloat16 arrays"):
        session.run(None, {"xs": [items[0].view(np.uint16)]})


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (
            {"mask": np.ones((2, 5))},
            r"mask must be a float32 array of shape .batch, length., got float64",
        ),
        ({"ids": np.ones((2, 5), np.uint8)}, "ids must be an int64 array.*got uint8"),
        ({"mask": np.ones(5, np.float32)}, r"mask must be .*got float32 of shape \[5\]"),
        ({"mask": None}, "mask is missing; it must be a float32 array"),
        ({"masks": np.ones(1)}, "no input named 'masks'; the inputs are: ids, mask"),
        ({"mask": "text"}, "mask must be a float32 array.*got str"),
        ({"mask": [[1.0], [1.0, 2.0]]}, "mask must be a float32 array"),
        ({"ids": [[0.5] * 5] * 2}, "ids must be an int64 array.*cannot hold"),
        ({"mask": np.ones((2, 7), np.float32)}, "mask has a length of 7, expected 5 as in ids"),
        ({"ids": np.full((2, 5), 3)}, "the input ids: .*3"),
    ],
)
def test_bad_input_is_named_and_does_no_harm(embedder, change, text):
    session = netparity.Session(embedder)
    expected = session.run(None, feed())[0]
    with pytest.raises(netparity.InputError, match=text):
        session.run(None, feed() | change)
    np.testing.assert_array_equal(session.run(None, feed())[0], expected)


def test_other_mistakes_are_named(embedder, model):
    session = netparity.Session(embedder)
    with pytest.raises(ValueError, match="no output named 'y'; the outputs are: z, a"):
        session.run(["y"], feed())
    with pytest.raises(ValueError, match="inputs by name"):
        session.run(None, list(feed().values()))
    with pytest.raises(ValueError, match="ids is missing"):
        session.run(None, {"mask": feed()["mask"]})
    for source, status, text in [
        ("missing.onnx", 2, "missing.onnx: no such file"),
        (embedder.SerializeToString()[:-40], 2, "^the model in memory: "),
        (model("(float[1] x) => (float[1] y)", "y = TfIdfVectorizer(x)"), 3, "TfIdfVectorizer"),
    ]:
        with pytest.raises(netparity.NetparityError, match=text) as caught:
            netparity.Session(source)
        assert caught.value.status == status


def test_a_model_in_memory_goes_with_its_session(embedder):
    gc.collect()
    before = len(list(Path("/proc/self/fd").iterdir()))
    for _ in range(5):
        netparity.Session(embedder).run(None, feed())
    assert len(list(Path("/proc/self/fd").iterdir())) == before


def test_it_checks_itself_on_what_it_was_given(embedder, tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(embedder, path)
    for session in [netparity.Session(embedder), netparity.Session(path)]:
        with pytest.raises(netparity.InputError, match="has not run"):
            session.check()
        session.run(None, feed(3, 400))
        report = session.check()
        assert report
        assert report.json["inputs"][0]["shape"] == [3, 400]
    dead = feed() | {"mask": np.zeros((2, 5), np.float32)}
    assert session.check(dead).verdict == "inconclusive"
    path.write_bytes(path.read_bytes() + b"\x32\x01x")
    with pytest.raises(netparity.NetparityError, match="has changed"):
        session.check()


def test_its_check_notices_outputs_that_were_not_the_checked_ones(embedder, monkeypatch):
    session = netparity.Session(embedder)
    right = session._flat_results
    monkeypatch.setattr(
        session, "_flat_results", lambda x: right(x) | {"z": np.nextafter(right(x)["z"], 99)}
    )
    report = session.check(feed(3, 400))
    assert report.verdict == report.json["verdict"] == "inconclusive"
    assert "z differs" in report.reasons[0]
