"""The submodule that a node was exported from, as far as the exporter has left word of that."""

import re
from collections.abc import Collection, Iterator
from typing import Any


def scopes_of(graph: Any, submodules: Collection[str]) -> dict[str, str]:
    """By the name that reports give the node."""
    scopes = {}
    for node in graph.node:
        notes = {entry.key: entry.value for entry in getattr(node, "metadata_props", ())}
        if listed := notes.get("pkg.torch.onnx.name_scopes"):
            # Whole paths, outermost first, and then the node's own name.
            paths = re.findall(r"'([^']*)'", listed)[:-1]
            known = (
                tail for path in reversed(paths) for tail in _tails(path) if tail in submodules
            )
            scopes[node.name or node.output[0]] = next(known, "")
        elif node.name.startswith("/"):
            scopes[node.name] = _resolved(node.name.split("/")[1:-1], submodules)
    return scopes


def _tails(path: str) -> Iterator[str]:
    """The module may have been exported inside a wrapper."""
    parts = path.split(".")
    return (".".join(parts[start:]) for start in range(len(parts)))


def _resolved(segments: list[str], submodules: Collection[str]) -> str:
    """TorchScript writes /layer1/layer1.0/relu_1 for the second call of layer1.0.relu."""
    path: list[str] = []
    for segment in segments:
        names = (
            ".".join([*path[:depth], name])
            for depth in range(len(path), -1, -1)
            for name in (segment, re.sub(r"_\d+$", "", segment))
        )
        found = next((name for name in names if name in submodules), None)
        # A container that is never called, such as a ModuleDict, leaves no segment.
        within = [
            x for x in submodules if x.startswith(".".join(path)) and x.endswith(f".{segment}")
        ]
        if found or len(within) == 1:
            path = (found or within[0]).split(".")
    return ".".join(path)
