"""Checks neural nets with the netparity command.

    report = netparity.check("model.onnx")
    netparity.assert_equivalent(module, (torch.randn(1, 3, 224, 224),))

The command runs in a process of its own, so it cannot clash with your PyTorch.
"""

from netparity._check import assert_equivalent, check
from netparity._command import CommandNotFoundError, NetparityError, find_command
from netparity._report import Blame, Finding, Report

__all__ = [
    "Blame",
    "CommandNotFoundError",
    "Finding",
    "NetparityError",
    "Report",
    "assert_equivalent",
    "check",
    "find_command",
]
