"""Writes workspace/my_model.onnx: a small ResNet with random weights. It needs PyTorch."""

from pathlib import Path

import torch
from torch import nn


class TinyResNet(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, padding=1)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.ReLU(), nn.Conv2d(8, 8, 3, padding=1))
            for _ in range(2)
        )
        self.head = nn.Linear(8, 10)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        x = self.stem(image / 0.225).relu()
        for block in self.blocks:
            x = (x + block(x)).relu()
        return self.head(x.mean((2, 3)))


if __name__ == "__main__":
    torch.manual_seed(1701)
    torch.onnx.export(
        TinyResNet().eval(),
        (torch.zeros(1, 3, 32, 32),),
        Path(__file__).parent / "workspace" / "my_model.onnx",
        input_names=["image"],
        output_names=["scores"],
        dynamo=False,
    )
