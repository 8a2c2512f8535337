"""Checks neural nets, and runs them.

    report = netparity.check("model.onnx")
    netparity.assert_equivalent(module, torch.randn(1, 3, 224, 224), candidate="model.onnx")
    outputs = netparity.Session("model.onnx").run(None, {"image": image})

Checks run in a process of their own, and a session's libraries are kept apart from all others, so
neither can clash with your PyTorch.
"""

from netparity._check import assert_equivalent, check
from netparity._command import find_command
from netparity._errors import CommandNotFoundError, InputError, NetparityError
from netparity._jobs import Case, Rewrite, reduce, rewrite
from netparity._loss import LayerLoss, Loss, OutputLoss
from netparity._ports import NodeArg
from netparity._report import Blame, Finding, Report
from netparity._session import Session
from netparity._state import State

__all__ = [
    "Blame",
    "Case",
    "CommandNotFoundError",
    "Finding",
    "InputError",
    "LayerLoss",
    "Loss",
    "NetparityError",
    "NodeArg",
    "OutputLoss",
    "Report",
    "Rewrite",
    "Session",
    "State",
    "assert_equivalent",
    "check",
    "find_command",
    "reduce",
    "rewrite",
]
