"""Embeds sentences one by one from a cold start, as a script would. workers.py has the protocol.

Usage: python -m benchmarks.peers.sentence_worker ENGINE MODEL THREADS RESULT
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

COUNT = 1000


def sentences() -> list[dict[str, Any]]:
    """Random tokens, in lengths like those of prose: half under 20, and a few up to 128."""
    random = np.random.default_rng(1701)
    lengths = np.clip(random.lognormal(np.log(20), 0.6, COUNT).round().astype(int), 3, 128)
    return [
        {
            "input_ids": random.integers(1000, 30522, (1, length)),
            "attention_mask": np.ones((1, length), np.int64),
            "token_type_ids": np.zeros((1, length), np.int64),
        }
        for length in lengths
    ]


def _netparity(model: str, threads: int) -> Callable[[Any], Any]:
    import netparity

    session = netparity.Session(model, threads=threads)
    return lambda inputs: session.run(None, inputs)[0]


def _onnxruntime(model: str, threads: int) -> Callable[[Any], Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    return lambda inputs: session.run(None, inputs)[0]


def _openvino(model: str, threads: int) -> Callable[[Any], Any]:
    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
    }
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    return lambda inputs: request.infer(inputs, share_inputs=True, share_outputs=True)[0]


ENGINES = {"netparity": _netparity, "onnxruntime": _onnxruntime, "openvino": _openvino}


def main(engine: str, model: str, threads: str, result: str) -> None:
    inputs = sentences()
    start = time.perf_counter()
    run = ENGINES[engine](model, int(threads))
    embeddings = [run(inputs[0]).mean(axis=1)]
    loaded = time.perf_counter()
    embeddings += [run(sentence).mean(axis=1) for sentence in inputs[1:]]
    done = time.perf_counter()
    np.save(result, np.concatenate(embeddings))
    print("answer", loaded - start, flush=True)
    for _ in sys.stdin:
        print("answer", (done - start) * 1000, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
