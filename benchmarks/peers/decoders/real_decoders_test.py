"""Published decoders, as their exporters write them. This downloads them."""

import subprocess
import sys

import pytest
import torch
import transformers

import netparity
from benchmarks.peers.decoders import files

PROMPT = "Once upon a time, in a small village by the sea,"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("exports")


@pytest.mark.parametrize(
    ("name", "task", "file"),
    [
        (files.SMOLLM2, "text-generation", "model.onnx"),
        ("distilbert/distilgpt2", "text-generation", "model.onnx"),
        ("google-t5/t5-small", "text2text-generation", "decoder_model_merged.onnx"),
        ("openai/whisper-tiny", "automatic-speech-recognition", "decoder_model_merged.onnx"),
    ],
)
def test_optimums_exports_are_equivalent(cache, name, task, file):
    netparity.assert_equivalent(files.from_optimum(cache, name, task) / file)


def test_genais_export_differs_from_optimums_only_under_left_padding(cache):
    ours = files.from_optimum(cache) / "model.onnx"
    theirs = files.from_genai(cache, "fp32", has_last_row_only=False) / "model.onnx"
    finding = netparity.check(ours, candidate=theirs).findings[0]
    assert finding.rule_out == ["--assume", "attention_mask:no-left-padding"]
    assert (finding.inputs["attention_mask"][:, 0] == 0).any()
    netparity.assert_equivalent(ours, candidate=theirs, assume=finding.rule_out[1:])


def test_the_example_writes_the_greedy_text_of_transformers(cache):
    tokenizer = transformers.AutoTokenizer.from_pretrained(files.SMOLLM2)
    model = transformers.AutoModelForCausalLM.from_pretrained(files.SMOLLM2, dtype=torch.float32)
    prompt = tokenizer(PROMPT, return_tensors="pt")
    [tokens] = model.generate(**prompt, max_new_tokens=200, do_sample=False)
    assert len(tokens) == prompt.input_ids.numel() + 200
    command = [sys.executable, "examples/generate.py", files.from_optimum(cache), PROMPT]
    assert subprocess.check_output(command, text=True) == tokenizer.decode(tokens) + "\n"
