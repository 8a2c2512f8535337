"""The models that are timed, each as a PyTorch module and as an ONNX file for the other engines."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import huggingface_hub
import numpy as np
import torch

from benchmarks.peers import quantized
from benchmarks.peers.unet import UNet

Inputs = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Model:
    make_module: Callable[[], torch.nn.Module]
    make_inputs: Callable[[], Inputs]
    # The repository whose ONNX file people use in place of an export of their own.
    published: str | None = None

    def build(self) -> tuple[torch.nn.Module, Inputs]:
        """The same weights and inputs in every process."""
        torch.manual_seed(1701)
        return self.make_module().eval(), self.make_inputs()


def _images(batch: int = 1, side: int = 224) -> Inputs:
    return {"pixel_values": torch.randn(batch, 3, side, side)}


def _tokens(rows: int = 1, length: int = 128) -> Inputs:
    return {
        "input_ids": torch.randint(0, 30522, (rows, length)),
        "attention_mask": torch.ones(rows, length, dtype=torch.int64),
        "token_type_ids": torch.zeros(rows, length, dtype=torch.int64),
    }


def _torchvision(name: str) -> torch.nn.Module:
    """With weights under which values neither vanish nor explode, so that checks can tell."""
    import torchvision

    module = torchvision.models.get_model(name, weights=None)
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
            torch.nn.init.kaiming_normal_(layer.weight)
        if isinstance(layer, torch.nn.BatchNorm2d):
            torch.nn.init.uniform_(layer.weight, 0.3, 0.7)
            torch.nn.init.normal_(layer.bias, std=0.2)
            layer.momentum = 1
        # ConvNeXt starts with blocks that add next to nothing.
        if hasattr(layer, "layer_scale"):
            torch.nn.init.uniform_(layer.layer_scale, 0.1, 0.3)
    with torch.no_grad():
        module.train()(*_images(2).values())
    return module


class _FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.module(*inputs)[0]


def _minilm() -> torch.nn.Module:
    from transformers import AutoModel

    return _FirstOutput(AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"))


def _vit() -> torch.nn.Module:
    from transformers import AutoModelForImageClassification as Classifier

    return _FirstOutput(Classifier.from_pretrained("google/vit-base-patch16-224"))


def _whisper_encoder() -> torch.nn.Module:
    from transformers import AutoModel

    return _FirstOutput(AutoModel.from_pretrained("openai/whisper-tiny").encoder)


def _wav2vec2() -> torch.nn.Module:
    from transformers import AutoModelForCTC

    return _FirstOutput(AutoModelForCTC.from_pretrained("facebook/wav2vec2-base-960h"))


MODELS = {
    "resnet18": Model(partial(_torchvision, "resnet18"), _images),
    "resnet50": Model(partial(_torchvision, "resnet50"), _images),
    "resnet50_batch16": Model(partial(_torchvision, "resnet50"), partial(_images, 16)),
    "vgg19": Model(partial(_torchvision, "vgg19"), _images),
    "alexnet": Model(partial(_torchvision, "alexnet"), _images),
    "mobilenet_v2": Model(partial(_torchvision, "mobilenet_v2"), _images),
    "densenet121": Model(partial(_torchvision, "densenet121"), _images),
    "minilm": Model(_minilm, _tokens, published="Xenova/all-MiniLM-L6-v2"),
    "vit_b16": Model(_vit, _images),
    "lstm": Model(
        lambda: _FirstOutput(torch.nn.LSTM(512, 512)), lambda: {"x": torch.randn(100, 64, 512)}
    ),
    "efficientnet_b0": Model(partial(_torchvision, "efficientnet_b0"), _images),
    "shufflenet_v2": Model(partial(_torchvision, "shufflenet_v2_x1_0"), _images),
    "resnext50": Model(partial(_torchvision, "resnext50_32x4d"), _images),
    "convnext_tiny": Model(partial(_torchvision, "convnext_tiny"), _images),
    "unet": Model(UNet, partial(_images, side=256)),
    "whisper_encoder": Model(_whisper_encoder, lambda: {"features": torch.randn(1, 80, 3000)}),
    "wav2vec2": Model(_wav2vec2, lambda: {"audio": torch.randn(1, 32000)}),
    "minilm_batch16": Model(_minilm, partial(_tokens, 16, 64), published="Xenova/all-MiniLM-L6-v2"),
}

TORCHVISION = "torchvision:"


def find(name: str) -> Model:
    if name.startswith(TORCHVISION):
        return Model(partial(_torchvision, name.removeprefix(TORCHVISION)), _images)
    return MODELS[name]


def _write(model: Model, folder: Path) -> None:
    module, inputs = model.build()
    np.savez(folder / "inputs.npz", **{name: value.numpy() for name, value in inputs.items()})
    if model.published:
        published = huggingface_hub.hf_hub_download(model.published, "onnx/model.onnx")
        shutil.copyfile(published, folder / "model.onnx")
    else:
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            folder / "model.onnx",
            input_names=list(inputs),
            dynamo=False,
        )


def export(name: str, cache: Path) -> Path:
    """The folder that holds model.onnx and inputs.npz, made unless the cache has it."""
    folder = cache / name
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # An interrupted export must not be taken for a finished one.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            unfinished = Path(scratch) / name
            unfinished.mkdir()
            if name not in quantized.MODELS:
                _write(find(name), unfinished)
            else:
                source, write = quantized.MODELS[name]
                if source:
                    shutil.copytree(export(source, cache), unfinished / "float")
                    shutil.copy(unfinished / "float/inputs.npz", unfinished)
                write(unfinished)
            unfinished.rename(folder)
    return folder
