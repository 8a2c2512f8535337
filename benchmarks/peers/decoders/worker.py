"""One engine that feeds the same tokens again and again after one past. See ../workers.py.

Usage: python -m benchmarks.peers.decoders.worker ENGINE FOLDER THREADS PAST COUNT RESULT
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, Protocol

import numpy as np

# Every engine takes its past in pieces, so that none needs memory for a long prompt.
_PIECE = 128


class Engine(Protocol):
    def feed(self, tokens: list[int]) -> Any:
        """Gives the last row of logits."""

    def rewind(self, length: int) -> None: ...


def _netparity(folder: Path, threads: int, length: int, **options: Any) -> Engine:
    import netparity

    session = netparity.Session(folder / "model.onnx", threads=threads, **options)
    return session.start(capacity=max(length, 4096))


class _Genai:
    def __init__(self, folder: Path, threads: int, length: int) -> None:
        import onnxruntime_genai as genai

        config = genai.Config(str(folder))
        options = {"session_options": {"intra_op_num_threads": threads}}
        config.overlay(json.dumps({"model": {"decoder": options}}))
        self._model = genai.Model(config)
        parameters = genai.GeneratorParams(self._model)
        parameters.set_search_options(max_length=length + 1)
        self._generator = genai.Generator(self._model, parameters)

    def feed(self, tokens: list[int]) -> Any:
        self._generator.append_tokens(np.array(tokens, np.int32))
        return self._generator.get_logits()

    def rewind(self, length: int) -> None:
        self._generator.rewind_to(length)


class _Stateless:
    """A runtime that is given its caches, and gives them back longer."""

    def __init__(self, inputs: list[str], run: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        self._inputs = inputs
        self._run = run
        empty = np.zeros((1, 3, 0, 64), np.float32)
        self._past = self._before = {name: empty for name in inputs if name.startswith("past")}

    def _length(self) -> int:
        return int(next(iter(self._past.values())).shape[2])

    def feed(self, tokens: list[int]) -> Any:
        total = self._length() + len(tokens)
        feed = {
            "input_ids": np.array([tokens]),
            "attention_mask": np.ones((1, total), np.int64),
            "position_ids": np.arange(self._length(), total)[None],
            **self._past,
        }
        outputs = self._run({name: feed[name] for name in self._inputs})
        self._before = self._past
        self._past = {
            name: outputs[name.replace("past_key_values", "present")] for name in self._before
        }
        return outputs["logits"]

    def rewind(self, length: int) -> None:
        self._past = self._before
        if self._length() != length:
            raise ValueError("it can take back only the last call")


def _onnxruntime(folder: Path, threads: int, length: int) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    names = [port.name for port in session.get_outputs()]
    return _Stateless(
        [port.name for port in session.get_inputs()],
        lambda feed: dict(zip(names, session.run(None, feed), strict=True)),
    )


def _openvino(folder: Path, threads: int, length: int) -> Engine:
    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
    }
    model = openvino.Core().compile_model(folder / "model.onnx", "CPU", settings)
    request = model.create_infer_request()
    return _Stateless(
        [port.any_name for port in model.inputs], partial(request.infer, share_inputs=True)
    )


class _Llama:
    def __init__(self, folder: Path, threads: int, length: int) -> None:
        import llama_cpp as llama

        self._llama = llama
        llama.llama_backend_init()
        path = bytes(folder / "model.gguf")
        model = llama.llama_model_load_from_file(path, llama.llama_model_default_params())
        options = llama.llama_context_default_params()
        options.n_ctx = length
        options.n_batch = options.n_ubatch = _PIECE
        options.n_threads = options.n_threads_batch = threads
        # Its defaults keep the cache in 16 bits, and lose three digits.
        options.type_k = options.type_v = llama.GGML_TYPE_F32
        options.flash_attn_type = llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        self._context = llama.llama_init_from_model(model, options)
        self._width = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))

    def feed(self, tokens: list[int]) -> Any:
        llama = self._llama
        ids = (llama.llama_token * len(tokens))(*tokens)
        if llama.llama_decode(self._context, llama.llama_batch_get_one(ids, len(tokens))) != 0:
            raise RuntimeError("llama_decode failed")
        return np.ctypeslib.as_array(llama.llama_get_logits_ith(self._context, -1), [self._width])

    def rewind(self, length: int) -> None:
        self._llama.llama_memory_seq_rm(self._llama.llama_get_memory(self._context), 0, length, -1)


ENGINES: dict[str, Callable[[Path, int, int], Engine]] = {
    "netparity": _netparity,
    "netparity_32_bits": partial(_netparity, disabled_kernels=["compact"]),
    "genai": _Genai,
    "onnxruntime": _onnxruntime,
    "openvino": _openvino,
    "llama.cpp": _Llama,
}


def main(name: str, folder: str, threads: str, past: str, count: str, result: str) -> None:
    tokens = np.random.default_rng(1701).integers(100, 40_000, int(past) + int(count)).tolist()
    before, new = tokens[: int(past)], tokens[int(past) :]
    start = time.perf_counter()
    engine = ENGINES[name](Path(folder), int(threads), len(tokens))
    for first in range(0, len(before), _PIECE):
        engine.feed(before[first : first + _PIECE])
    np.save(result, engine.feed(new).ravel())
    print("answer", time.perf_counter() - start, flush=True)
    for line in sys.stdin:
        times: list[float] = []
        while len(times) < 2 or sum(times) < float(line):
            engine.rewind(len(before))
            start = time.perf_counter()
            engine.feed(new)
            times.append(time.perf_counter() - start)
        # The first found its threads asleep.
        print("answer", median(times[1:]) * 1000, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
