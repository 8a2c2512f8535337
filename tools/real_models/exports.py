"""Fetches real models by name and saves them as ONNX, with both of PyTorch's exporters."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import huggingface_hub
import numpy as np
import timm
import torch
import torchvision
import transformers

Inputs = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Subject:
    """A folder that holds model.onnx and inputs.npz."""

    name: str
    folder: Path
    trained: bool


@dataclass(frozen=True)
class Source:
    name: str
    trained: bool
    make_inputs: Callable[[], Inputs]
    # None for a model that is published as ONNX.
    load: Callable[[str], torch.nn.Module] | None


def _image() -> Inputs:
    return {"pixel_values": torch.randn(1, 3, 224, 224)}


def _tokens() -> Inputs:
    mask = torch.ones(2, 128, dtype=torch.int64)
    mask[1, 100:] = 0
    return {"input_ids": torch.randint(0, 30522, (2, 128)), "attention_mask": mask}


def _tokens_with_types() -> Inputs:
    return _tokens() | {"token_type_ids": torch.zeros(2, 128, dtype=torch.int64)}


def _sequence() -> Inputs:
    return {"x": torch.randn(50, 8, 128)}


def _timm(name: str) -> torch.nn.Module:
    return timm.create_model(f"hf_hub:{name}", pretrained=True)


def _torchvision(name: str) -> torch.nn.Module:
    return torchvision.models.get_model(name, weights=None)


class _FirstOutput(torch.nn.Module):  # type: ignore[misc]
    """Takes by position what a transformers model takes by name, and returns a plain tensor."""

    def __init__(self, model: torch.nn.Module, input_names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.input_names = input_names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.input_names, inputs, strict=True)))[0]


def _vit(name: str) -> torch.nn.Module:
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    return _FirstOutput(model, list(_image()))


def _encoder(name: str) -> torch.nn.Module:
    return _FirstOutput(transformers.AutoModel.from_pretrained(name), list(_tokens()))


def _lstm(_name: str) -> torch.nn.Module:
    return torch.nn.LSTM(128, 256, num_layers=2, bidirectional=True)


SOURCES = [
    Source("timm/resnet18.a1_in1k", True, _image, _timm),
    Source("timm/resnet50.a1_in1k", True, _image, _timm),
    Source("Xenova/all-MiniLM-L6-v2", True, _tokens_with_types, None),
    Source("google/vit-base-patch16-224", True, _image, _vit),
    Source("distilbert/distilbert-base-uncased", True, _tokens, _encoder),
    Source("mobilenet_v2", False, _image, _torchvision),
    Source("mobilenet_v3_small", False, _image, _torchvision),
    Source("efficientnet_b0", False, _image, _torchvision),
    Source("squeezenet1_1", False, _image, _torchvision),
    Source("densenet121", False, _image, _torchvision),
    Source("convnext_tiny", False, _image, _torchvision),
    Source("nn.LSTM", False, _sequence, _lstm),
]


def _write(source: Source, form: str, folder: Path) -> None:
    torch.manual_seed(1701)
    inputs = source.make_inputs()
    np.savez(folder / "inputs.npz", **{name: value.numpy() for name, value in inputs.items()})
    if source.load is None:
        published = huggingface_hub.hf_hub_download(source.name, "onnx/model.onnx")
        shutil.copyfile(published, folder / "model.onnx")
        return
    torch.onnx.export(
        source.load(source.name).eval(),
        tuple(inputs.values()),
        folder / "model.onnx",
        input_names=list(inputs),
        dynamo=form == "dynamo",
        verbose=False,
    )


def subjects(source: Source, cache: Path) -> Iterator[Subject]:
    """Each form of the model, made unless the cache has it."""
    cache.mkdir(parents=True, exist_ok=True)
    for form in ["torchscript", "dynamo"] if source.load else ["published"]:
        folder = cache / f"{source.name.rpartition('/')[2]}.{form}"
        if not folder.exists():
            # An interrupted export must not be taken for a finished one.
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                unfinished = Path(scratch) / folder.name
                unfinished.mkdir()
                _write(source, form, unfinished)
                unfinished.rename(folder)
        yield Subject(f"{source.name} ({form})", folder, source.trained)
