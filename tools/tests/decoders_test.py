"""Language models with a cache, alone and against another export."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tools.tests import tiny_decoder

QUICK = "--search 0.1"
RULES = [
    "later tokens change nothing",
    "a prefill equals single steps",
    "a prefill equals two chunks",
    "other sequences change nothing",
    "padding on the right changes nothing",
    "padding on the left changes nothing",
    "a session's state gives what the prefill gives",
]


def save(name, *edits, is_fused=False):
    onnx.save(tiny_decoder.build(*edits, is_fused=is_fused), name)


def outcomes(report):
    return {trial["rule"]: trial["outcome"] for trial in report["decoder"]}


def test_a_right_decoder_keeps_every_rule_and_is_fused(shell):
    save("model.onnx")
    report = shell.report(0, f"check model.onnx {QUICK}")
    assert outcomes(report) == dict.fromkeys(RULES, "holds")
    assert "total = past + length" in report["search"]["relations"]
    tried = report["search"]["dims"]
    assert any(sizes["past"] == 0 for sizes in tried)
    assert any(sizes["past"] > 0 and sizes["length"] == 1 for sizes in tried)
    kernels = {step["kernel"].partition(":")[0] for step in report["steps"]}
    assert {"rms_norm", "rotation", "grouped_attention", "compact_bf16"} <= kernels


@pytest.mark.parametrize("is_fused", [False, True])
def test_sizes_that_are_not_set_keep_their_relations(shell, is_fused):
    save("model.onnx", is_fused=is_fused)
    shell.expect(0, "run model.onnx --dim past=3 --outputs out")
    assert np.load("out/present.0.key.npy").shape == (1, 2, 4, 16)


FAULTS = {
    "mask_aligned_with_the_first_key": (
        (
            "[places] places = Range(first, last, unit)",
            "n = Squeeze(length) [places] places = Range(none, n, unit)",
        ),
        "a prefill equals single steps",
        "places",
    ),
    "no_causal_mask": (
        ("Add(l1_scores, bias)", "Add(l1_scores, zero)"),
        "later tokens change nothing",
        "l1_masking",
    ),
    "padding_is_seen": (
        ("And(causal, wide)", "And(causal, causal)"),
        "padding on the left changes nothing",
        "l0_masking",
    ),
    "past_counted_twice": (
        ("[angles] angles", "[shift] at = Add(position_ids, before) [angles] angles"),
        ("Gather(turns, position_ids)", "Gather(turns, at)"),
        "a prefill equals single steps",
        "shift",
    ),
    "values_joined_the_wrong_way_round": (
        ('("past_key_values.1.value", l1_v_heads)', '(l1_v_heads, "past_key_values.1.value")'),
        "a prefill equals single steps",
        "l1_value_join",
    ),
    "sequences_are_mixed": (
        (
            "x1 = Add(l0_middle, l0_down)",
            "all = Unsqueeze(none, back) [mixing] m = ReduceMean(l0_down, all)"
            " x1 = Add(l0_middle, m)",
        ),
        "other sequences change nothing",
        "mixing",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_file_that_contradicts_itself_is_blamed_at_the_node(shell, name):
    *edits, rule, node = FAULTS[name]
    save("model.onnx", *edits)
    report = shell.report(1, f"check model.onnx {QUICK}")
    assert outcomes(report)[rule] == "broken"
    assert report["blame"]["culprit"] == "model"
    assert node in report["blame"]["nodes"]


def test_left_padding_has_a_witness_that_replays_and_can_be_ruled_out(shell):
    save("fused.onnx", is_fused=True)
    report = shell.report(1, f"check fused.onnx {QUICK} --witness w")
    [finding] = report["findings"]
    assert finding["nodes"] == ["l0_attention"]
    assert finding["condition"] == "a row of attention_mask is padded on the left"
    shell.expect(1, f"check fused.onnx {QUICK} --inputs w/1", "model at l0_attention")

    # ONNX Runtime bears it out.
    session = onnxruntime.InferenceSession("fused.onnx")
    padded = {path.stem: np.load(path) for path in Path("w/1").glob("*.npy")}
    padded |= {name: np.zeros((1, 2, 0, 16), "f4") for name in padded if "past" in name}
    real = padded["attention_mask"][0] == 1
    bare = padded | {name: padded[name][:, real] for name in ["input_ids", "attention_mask"]}
    [got], [expected] = (session.run(["logits"], feed) for feed in [padded, bare])
    assert np.abs(got[:, real] - expected).max() > 0.1

    assumed = shell.report(0, f"check fused.onnx {QUICK} --assume attention_mask:no-left-padding")
    assert outcomes(assumed)["padding on the left changes nothing"] == "left out"
    shell.expect(0, f"check fused.onnx {QUICK} --accept l0_attention", "accepted")
    shell.expect(3, f"reduce fused.onnx {QUICK} -o case", "between two calls")


def test_a_stated_restriction_is_no_fault(shell):
    # Right for a prefill and for single steps, as a graph that was traced on one token is.
    chunks_see_ahead = (
        "[causal] causal = LessOrEqual(columns, rows)",
        "a = LessOrEqual(columns, rows) b = Greater(before, none) [causal] causal = Or(a, b)",
    )
    model = tiny_decoder.build(chunks_see_ahead)
    onnx.save(model, "silent.onnx")
    assert outcomes(shell.report(1, f"check silent.onnx {QUICK}"))[RULES[2]] == "broken"

    model.graph.input.append(onnx.helper.make_tensor_value_info("use_cache_branch", 9, [1]))
    for output in model.graph.output[1:]:
        output.type.tensor_type.shape.dim[2].dim_param = "past + 1"
    onnx.save(model, "stated.onnx")
    assert outcomes(shell.report(0, f"check stated.onnx {QUICK}"))[RULES[2]] == "restricted"


@pytest.mark.parametrize("files", ["spelled.onnx fused.onnx", "fused.onnx spelled.onnx"])
def test_two_exports_differ_only_under_left_padding(shell, files):
    save("spelled.onnx")
    save("fused.onnx", is_fused=True)
    report = shell.report(1, f"check {files} {QUICK} --witness w")
    assert "attention_mask is padded on the left" in report["blame"]["condition"]
    shell.expect(1, f"check {files} {QUICK} --inputs w/1")
    shell.expect(
        0,
        f"check {files} {QUICK} --assume attention_mask:no-left-padding",
        "only one of the files takes position_ids",
    )


def test_an_error_in_every_position_shows_in_the_cached_keys(shell):
    save("model.onnx")
    save(
        "shifted.onnx",
        (
            "both = Concat<axis=2>(angles, angles)",
            "step = Gather(turns, unit) more = Add(angles, step) both = Concat<axis=2>(more, more)",
        ),
    )
    report = shell.report(1, f"check model.onnx shifted.onnx {QUICK} --dim past=0")
    assert report["blame"]["value"].endswith(".key")


def test_roles_can_be_given_or_denied(shell):
    save("odd.onnx", ("input_ids", "words"), ("attention_mask", "keep_mask"))
    assert "decoder" not in shell.report(0, f"check odd.onnx {QUICK}")
    half = shell.report(0, f"check odd.onnx {QUICK} --decoder tokens=words")
    assert "keep_mask is not known" in half["decoder"][0]["reason"]
    roles = "--decoder tokens=words --decoder mask=keep_mask"
    assert outcomes(shell.report(0, f"check odd.onnx {QUICK} {roles}"))[RULES[5]] == "holds"
    shell.expect(2, "check odd.onnx --decoder tokens=nothing", "odd.onnx", 'no input "nothing"')
    save("fused.onnx", is_fused=True)
    shell.expect(0, f"check fused.onnx {QUICK} --decoder none --dim kv_cache_dim=16")


def test_strength_catches_and_places_the_faults_of_decoders(shell):
    save("model.onnx")
    injections = shell.report(0, f"strength model.onnx {QUICK}")["bugs"]
    kinds = " ".join({injection["kind"] for injection in injections})
    for word in ["positions", "mask", "rotation", "grouping", "stale", "shifted cache"]:
        assert word in kinds
    in_files = [injection for injection in injections if injection["culprit"] == "model"]
    assert len(in_files) > 10
    assert all(injection["caught"] and injection["blamed"] for injection in in_files)
