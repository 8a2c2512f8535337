"""One peer with one model, in a process of its own. workers.py has the protocol.

Usage: python -m benchmarks.peers.peer_worker ENGINE MODEL INPUTS THREADS PRECISION RESULT

Each engine imports only its own library, so that the process's memory is its own.
"""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

# Gives the output whose name sorts first.
Run = Callable[[], Any]


@dataclass(frozen=True)
class Job:
    model: Path
    inputs_file: Path
    threads: int
    precision: str

    def inputs(self) -> dict[str, Any]:
        return dict(np.load(self.inputs_file))


# Each does what is not loading, such as imports, and gives the function that loads.
def _onnxruntime(job: Job, *, is_exact: bool = False) -> Callable[[], Run]:
    import onnxruntime

    inputs = job.inputs()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = job.threads
    options.log_severity_level = 3
    if is_exact:
        options.add_session_config_entry("session.x64quantprecision", "1")

    def load() -> Run:
        session = onnxruntime.InferenceSession(job.model, options)
        names = sorted(port.name for port in session.get_outputs())
        return lambda: session.run(names, inputs)[0]

    return load


def _openvino(job: Job) -> Callable[[], Run]:
    import openvino

    # It would take float32 without a word, and the ratio would pass for one in bf16.
    if job.precision == "bf16" and "BF16" not in openvino.Core().get_property(
        "CPU", "OPTIMIZATION_CAPABILITIES"
    ):
        sys.exit("OpenVINO has no bf16 on this processor")
    inputs = job.inputs()
    settings = {
        # Where the processor has bf16, OpenVINO would choose it unasked.
        "INFERENCE_PRECISION_HINT": job.precision,
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": job.threads,
    }

    def load() -> Run:
        core = openvino.Core()
        model = core.read_model(job.model)
        # It is faster with fixed shapes, which netparity has too.
        model.reshape({name: list(value.shape) for name, value in inputs.items()})
        request = core.compile_model(model, "CPU", settings).create_infer_request()
        first = min(name for port in model.outputs for name in port.names)
        return lambda: request.infer(inputs, share_inputs=True, share_outputs=True)[first]

    return load


def _pytorch(job: Job, compiled: bool) -> Callable[[], Run]:
    import torch
    import torch._inductor.config

    from benchmarks.peers.models import find

    torch.set_num_threads(job.threads)
    module, named = find(job.model.parent.name).build()
    torch.set_grad_enabled(False)
    inputs = [
        x.contiguous(memory_format=torch.channels_last) if x.dim() == 4 else x
        for x in named.values()
    ]

    def load() -> Run:
        ready = module.to(memory_format=torch.channels_last)
        if compiled:
            # As an option of the call it reaches only Inductor, and not the tracer before it.
            torch._inductor.config.freezing = True
            ready = torch.compile(ready)
        return lambda: ready(*inputs)

    return load


ENGINES: dict[str, Callable[[Job], Callable[[], Run]]] = {
    "onnxruntime": _onnxruntime,
    "onnxruntime_exact": partial(_onnxruntime, is_exact=True),
    "openvino": _openvino,
    "pytorch": partial(_pytorch, compiled=False),
    "pytorch_compile": partial(_pytorch, compiled=True),
}


def _median_milliseconds(run: Run, seconds: float) -> float:
    run()
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def main(engine: str, model: str, inputs: str, threads: str, precision: str, result: str) -> None:
    load = ENGINES[engine](Job(Path(model), Path(inputs), int(threads), precision))
    start = time.perf_counter()
    run = load()
    output = run()
    loaded = time.perf_counter()
    np.save(result, np.asarray(output))
    print("answer", loaded - start, flush=True)
    for line in sys.stdin:
        print("answer", _median_milliseconds(run, float(line)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
