"""Pretrained modules raise no alarm under either exporter. This downloads them."""

import huggingface_hub
import pytest
import safetensors.torch
import torch
import torchvision
import transformers

import netparity

pytestmark = pytest.mark.filterwarnings("ignore")


def text_model(name, kind, **options):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    texts = ["The cat sat on the mat today.", "A dog ran in the park today."]
    inputs = dict(tokenizer(texts, return_tensors="pt"))
    axes = dict.fromkeys(inputs, {0: "batch", 1: "length"})  # noqa: RUF024
    return kind.from_pretrained(name, **options), inputs, axes


def minilm():
    return text_model("sentence-transformers/all-MiniLM-L6-v2", transformers.AutoModel)


def distilgpt2():
    return text_model("distilbert/distilgpt2", transformers.AutoModelForCausalLM, use_cache=False)


def whisper_encoder():
    encoder = transformers.AutoModel.from_pretrained("openai/whisper-tiny").encoder
    return encoder, {"input_features": torch.randn(1, 80, 3000) / 2}, {}


def resnet18():
    module = torchvision.models.resnet18()
    weights = huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    module.load_state_dict(safetensors.torch.load_file(weights))
    return module, torch.randn(2, 3, 224, 224), {"x": {0: "batch"}}


@pytest.mark.parametrize("exporter", ["dynamo", "torchscript"])
@pytest.mark.parametrize("make", [minilm, distilgpt2, whisper_encoder, resnet18])
def test_its_export_is_equivalent(make, exporter):
    torch.manual_seed(1701)
    module, inputs, axes = make()
    report = netparity.assert_equivalent(module, inputs, exporter=exporter, dynamic_axes=axes)
    assert report.json["export"]["search"]["trials"] > 1
