"""ONNX's three text forms, and the one message for all that a file needs and we lack."""

from pathlib import Path

import numpy as np
import onnx
import pytest

FORMS = ["onnxtxt", "textproto", "json"]
WAYS_TO_SAVE = {
    "clean": lambda text: text,
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "padded": lambda text: b"\n  \n" + text + b"\n\n",
}


def save_text(shell, form):
    weights = np.arange(16, dtype=np.float32).reshape(4, 4) / 8
    body = "p = MatMul(x, w) y = Sin(p)"
    model = shell.save("model.onnx", "(float[n,4] x) => (float[n,4] y)", body, w=weights)
    onnx.save(model, "model.txt", format=form)
    return Path("model.txt").read_bytes()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_text_is_the_same_model(shell, form, way):
    Path("model.txt").write_bytes(WAYS_TO_SAVE[way](save_text(shell, form)))
    shell.expect(0, "check model.txt model.onnx")


@pytest.mark.parametrize("form", FORMS)
def test_text_that_is_cut_short_is_named(shell, form):
    text = save_text(shell, form)
    Path("model.txt").write_bytes(text[: len(text) // 2].rstrip(b"}\n "))
    shell.expect(2, "check model.txt", "model.txt", "cut short")


def test_another_runtime_is_given_the_binary_form(shell):
    save_text(shell, "onnxtxt")
    shell.expect(0, f"check model.txt {shell.runner()}")


def test_one_message_lists_all_that_is_missing(shell):
    body = """a = StringNormalizer(x) y = If(c) <
        then_branch = t () => (string[2] p) { p = StringConcat(a, a) },
        else_branch = e () => (string[2] q) { q = StringConcat(x, a) }>"""
    shell.save("model.onnx", "(string[2] x, bool c) => (string[2] y)", body)
    shell.expect(3, "check model.onnx", "StringConcat (2), StringNormalizer (1)", "element types")


def test_a_file_for_one_processor_gets_advice(shell):
    body = "y = com.microsoft.nchwc.ReorderInput(x)"
    shell.save("model.onnx", "(float[1,8,2,2] x) => (float[1,8,2,2] y)", body)
    shell.expect(3, "check model.onnx", "ORT_ENABLE_EXTENDED", "--candidate-cmd")
