"""The same weights in the file that each engine reads. Each is made once, and kept in a cache."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import huggingface_hub
import onnx

from benchmarks.peers.workers import environment

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _python(overlay: str, code: str, *arguments: object) -> None:
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=environment(overlay), capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"a model could not be exported:\n{done.stderr[-2000:]}")


def _cached(folder: Path, write: Callable[[Path], None]) -> Path:
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted export must not be taken for a finished one.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            unfinished = Path(scratch, folder.name)
            unfinished.mkdir()
            write(unfinished)
            unfinished.rename(folder)
    return folder


def from_optimum(cache: Path, name: str = SMOLLM2, task: str = "text-generation") -> Path:
    code = (
        "import sys; from optimum.exporters.onnx import main_export;"
        "main_export(*sys.argv[1:3], task=sys.argv[3], do_validation=False)"
    )
    folder = cache / f"optimum_{name.rpartition('/')[2]}"
    return _cached(folder, lambda out: _python("optimum", code, name, out, f"{task}-with-past"))


def from_optimum_with_last_row(cache: Path) -> Path:
    """For a runtime that would otherwise compute the logits of every token."""

    def write(folder: Path) -> None:
        model = onnx.load(from_optimum(cache) / "model.onnx")
        graph = model.graph
        [place] = [i for i, node in enumerate(graph.node) if node.output[0] == "logits"]
        head = graph.node[place]
        graph.initializer.append(onnx.helper.make_tensor("last", onnx.TensorProto.INT64, [1], [-1]))
        pick = onnx.helper.make_node("Gather", [head.input[0], "last"], ["last_row"], axis=1)
        head.input[0] = "last_row"
        graph.node.insert(place, pick)
        graph.output[0].type.tensor_type.shape.dim[1].dim_value = 1
        onnx.save(model, folder / "model.onnx")

    return _cached(cache / "optimum_last_row", write)


def from_genai(cache: Path, precision: str, *, has_last_row_only: bool = True) -> Path:
    # Its builder fails unless onnx is imported first.
    code = (
        "import onnx, runpy;"
        "runpy.run_module('onnxruntime_genai.models.builder', run_name='__main__')"
    )

    def write(folder: Path) -> None:
        source = huggingface_hub.snapshot_download(
            SMOLLM2, allow_patterns=["*.json", "*.safetensors"]
        )
        words = [
            "-i",
            source,
            "-o",
            folder,
            "-p",
            precision,
            "-e",
            "cpu",
            "-c",
            folder.parent / "c",
        ]
        pruning = f"prune_lm_head={str(has_last_row_only).lower()}"
        _python("generators", code, *words, "--extra_options", pruning)

    return _cached(cache / f"genai_{precision}{'_last_row' if has_last_row_only else ''}", write)


def for_llama(cache: Path, precision: str) -> Path:
    code = "import sys, benchmarks.peers.decoders.gguf_file as gguf; gguf.write(*sys.argv[1:])"
    source = from_genai(cache, precision)
    return _cached(
        cache / f"llama_{precision}",
        lambda folder: _python("generators", code, source, folder / "model.gguf"),
    )
