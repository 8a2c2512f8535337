"""Sequences in a small language model, against ONNX Runtime's prefill of all their tokens."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest

import netparity
from tools.tests import tiny_decoder

TOKENS = np.random.default_rng(0).integers(0, tiny_decoder.VOCABULARY, 600)
FORMS = {
    "spelled": (tiny_decoder.build(), True),
    "fused": (tiny_decoder.build(is_fused=True), True),
    # Its positions are the places in its cache, which any padding would move.
    "counting": (
        tiny_decoder.build(
            ("[angles] angles", "at = Transpose(rows) [angles] angles"),
            ("Gather(turns, position_ids)", "Gather(turns, at)"),
        ),
        False,
    ),
}


def prefill(model, tokens):
    session = onnxruntime.InferenceSession(model.SerializeToString())
    feed = {
        "input_ids": tokens[None],
        "attention_mask": np.ones((1, len(tokens)), np.int64),
        "position_ids": np.arange(len(tokens))[None],
    }
    empty = np.zeros((1, 2, 0, 16), np.float32)
    inputs = {port.name: feed.get(port.name, empty) for port in session.get_inputs()}
    return session.run(["logits"], inputs)[0][0]


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("form", FORMS)
def test_any_cuts_give_what_one_prefill_gives(form):
    model, is_in_place = FORMS[form]
    state = netparity.Session(model).start(capacity=64)
    assert state.in_place == is_in_place
    # Across the edges of chunks and parts, and past the capacity.
    ends = [5, 6, 7, 31, 32, 33, 34, 64, 65, 255, 256, 257, 258, 600] if is_in_place else [5, 6, 9]
    expected = prefill(model, TOKENS[: ends[-1]])
    for end in ends:
        assert_close(state.feed(TOKENS[state.length : end]), expected[end - 1])
    assert (state.length, state.in_place) == (ends[-1], is_in_place)


@pytest.mark.parametrize("form", ["spelled", "fused"])
def test_what_was_rewound_leaves_no_trace_even_if_it_was_nan(form):
    model = tiny_decoder.build(is_fused=form == "fused")
    [table] = [tensor for tensor in model.graph.initializer if tensor.name == "embeddings"]
    table.raw_data = table.raw_data[:-256] + np.full(64, np.nan, np.float32).tobytes()
    poison = tiny_decoder.VOCABULARY - 1
    tokens = [token for token in TOKENS[:45] if token != poison]
    session = netparity.Session(model)
    fresh, state = session.start(capacity=128), session.start(capacity=128)
    for each in [fresh, state]:
        each.feed(tokens[:3])
    assert np.isnan(state.feed([poison] * 125)).all()
    state.rewind(3)
    for piece in [*([token] for token in tokens[3:36]), tokens[36:]]:
        np.testing.assert_array_equal(state.feed(piece), fresh.feed(piece))
    assert np.isfinite(state.feed(1)).all()


def test_states_run_side_by_side_and_give_the_same_bits():
    session = netparity.Session(FORMS["spelled"][0])

    def last_logits(start):
        state = session.start()
        return [state.feed(token) for token in TOKENS[start : start + 40]][-1]

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(last_logits, range(8)))
    np.testing.assert_array_equal(together, [last_logits(start) for start in range(8)])


def test_a_bad_token_adds_nothing_and_a_state_outlives_its_session():
    model = FORMS["spelled"][0]
    state = netparity.Session(model).start()
    state.feed(TOKENS[:4])
    with pytest.raises(netparity.InputError, match="input_ids"):
        state.feed([*TOKENS[:200], tiny_decoder.VOCABULARY])
    for bad, message in [
        ([], "at least one"),
        ([[1, 2]], "flat list"),
        ("hi", "flat list"),
        (-1, "no token"),
    ]:
        with pytest.raises(netparity.InputError, match=message):
            state.feed(bad)
    with pytest.raises(netparity.InputError, match="there are 4"):
        state.rewind(5)
    assert_close(state.feed(TOKENS[4]), prefill(model, TOKENS[:5])[-1])
    state.rewind(0)
    assert_close(state.feed(TOKENS[7:9]), prefill(model, TOKENS[7:9])[-1])


def test_other_names_need_roles_and_other_inputs_need_values():
    model = tiny_decoder.build(
        ("input_ids", "words"),
        ("int64[batch,total] attention_mask", "int64[batch,total] attention_mask, float heat"),
        ("logits = MatMul(x2, head)", "cold = MatMul(x2, head) logits = Div(cold, heat)"),
    )
    with pytest.raises(netparity.InputError, match="no decoder"):
        netparity.Session(model).start()
    with pytest.raises(netparity.NetparityError, match="constant=heat"):
        netparity.Session(model, decoder="tokens=words").start()
    session = netparity.Session(model, decoder=["tokens=words", "constant=heat"])
    with pytest.raises(netparity.InputError, match="heat"):
        session.start()
    with pytest.raises(netparity.InputError, match="capacity"):
        session.start({"heat": np.array(2, np.float32)}, capacity=0)
    logits = session.start({"heat": np.array(2, np.float32)}).feed(TOKENS[:3])
    assert_close(2 * logits, prefill(FORMS["spelled"][0], TOKENS[:3])[-1])
