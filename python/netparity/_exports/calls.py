"""The call of a module that a user has given examples for."""

import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any

import torch


@dataclasses.dataclass(frozen=True)
class Call:
    # By keyword, or else by the name that the place has in an export: input_0, input_1 and so on.
    tensors: dict[str, Any]
    by_keyword: bool

    @staticmethod
    def of(inputs: Any) -> "Call":
        if inputs is None:
            raise TypeError("a torch.nn.Module needs example inputs")
        if isinstance(inputs, Mapping):
            call = Call(dict(inputs), by_keyword=True)
        else:
            arguments = (inputs,) if torch.is_tensor(inputs) else tuple(inputs)
            call = Call({f"input_{i}": value for i, value in enumerate(arguments)}, False)
        if not all(torch.is_tensor(value) for value in call.tensors.values()):
            raise TypeError("each example input must be a tensor")
        return call

    def like(self, values: Mapping[str, Any]) -> "Call":
        """With those arrays in the place of examples, in the examples' types."""
        tensors = {
            name: torch.as_tensor(values[name]).to(example) if name in values else example
            for name, example in self.tensors.items()
        }
        return Call(tensors, self.by_keyword)

    def apply(self, module: Any) -> Any:
        return module(**self.tensors) if self.by_keyword else module(*self.tensors.values())

    def parameters(self, module: Any) -> dict[str, str]:
        """What the module's signature calls each tensor, in that signature's order."""
        try:
            known = list(inspect.signature(module.forward).parameters.values())
        except ValueError:  # TorchScript's methods have none.
            known = []
        if self.by_keyword:
            order = [*(parameter.name for parameter in known), *self.tensors]
            return {name: name for name in sorted(self.tensors, key=order.index)}
        places = [p.name for p in known if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        return {name: places[i] if i < len(places) else name for i, name in enumerate(self.tensors)}
