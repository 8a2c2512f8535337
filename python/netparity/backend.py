"""ONNX's standard backend interface, over netparity.Session. Importing this imports ONNX.

outputs = netparity.backend.prepare(model).run([x, y])
"""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from netparity._errors import InputError, NetparityError
from netparity._session import Session

_UNSUPPORTED = 3


class BackendRep(base.BackendRep):  # type: ignore[misc]
    def __init__(self, session: Session) -> None:
        self.session = session
        self._inputs = [port.name for port in session.get_inputs()]
        self._outputs = [port.name for port in session.get_outputs()]
        self._tuple = base.namedtupledict("Outputs", self._outputs)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The inputs come by name, in the model's order, or as its only one."""
        if not isinstance(inputs, Mapping):
            values = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(values) > len(self._inputs):
                raise InputError(f"got {len(values)} inputs, expected: {', '.join(self._inputs)}")
            inputs = dict(zip(self._inputs, values, strict=False))
        outputs: tuple[Any, ...] = self._tuple(*self.session.run(self._outputs, inputs))
        return outputs


class Backend(base.Backend):  # type: ignore[misc]
    @classmethod
    def is_compatible(cls, model: Any, device: str = "CPU", **kwargs: Any) -> bool:
        """As far as that shows before there are inputs."""
        if not cls.supports_device(device):
            return False
        try:
            Session(model)
        except NetparityError as error:
            if error.status != _UNSUPPORTED:
                raise
            return False
        return True

    @classmethod
    def prepare(
        cls, model: Any | str | bytes | os.PathLike[str], device: str = "CPU", **kwargs: Any
    ) -> BackendRep:
        """`threads` and `precision` among the keywords are those of Session."""
        if not cls.supports_device(device):
            raise NetparityError(f"netparity runs on the CPU, and not on {device}", _UNSUPPORTED)
        options = {name: kwargs[name] for name in ("threads", "precision") if name in kwargs}
        return BackendRep(Session(model, **options))

    @classmethod
    def run_node(
        cls, node: Any, inputs: Any, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        """At the opset that `opset_version` names, by default the newest that both know."""
        names = [name for name in node.input if name]
        feed = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        feed = {name: np.asarray(value) for name, value in feed.items()}
        graph = onnx.helper.make_graph(
            [node],
            "node",
            [
                onnx.helper.make_tensor_value_info(
                    name, onnx.helper.np_dtype_to_tensor_dtype(value.dtype), value.shape
                )
                for name, value in feed.items()
            ],
            [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        opset = kwargs.get("opset_version", min(onnx.defs.onnx_opset_version(), 27))
        opsets = {node.domain: 1, "": opset}
        model = onnx.helper.make_model(
            graph, opset_imports=[onnx.helper.make_opsetid(*entry) for entry in opsets.items()]
        )
        return cls.prepare(model, device, **kwargs).run(feed)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
