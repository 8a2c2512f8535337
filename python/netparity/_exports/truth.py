"""Runs a module eagerly, as the truth for a file."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import _pytree
from torch.utils._python_dispatch import TorchDispatchMode

from netparity._exports.calls import Call
from netparity._exports.results import named_results
from netparity._exports.state import dense_buffers, evaluating


class Watcher:
    """Sees each operator of a run."""

    def start(self, inputs: dict[str, Any]) -> None:
        pass

    def saw(self, operator: Any, arguments: list[Any], result: Any) -> Any:
        """Gives the result that the module is to get."""
        return result


def _is_float32(value: Any) -> bool:
    return bool(torch.is_tensor(value) and value.dtype == torch.float32)


class _Mode(TorchDispatchMode):  # type: ignore[misc]
    """Code may ask for float32 by name, or keep such a tensor outside its buffers."""

    def __init__(self, widens: bool, watcher: Watcher) -> None:
        super().__init__()
        self.widens = widens
        self.watcher = watcher

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        arguments = _pytree.tree_leaves((args, kwargs))
        if self.widens and kwargs.get("dtype") == torch.float32:
            kwargs["dtype"] = torch.float64
        if self.widens and any(map(_is_float32, arguments)) and not operator._schema.is_mutable:
            args, kwargs = _pytree.tree_map(
                lambda value: value.double() if _is_float32(value) else value, (args, kwargs)
            )
        return self.watcher.saw(operator, arguments, operator(*args, **kwargs))


@dataclasses.dataclass(frozen=True)
class Run:
    results: dict[str, Any]
    drew_numbers: bool


class Truth:
    def __init__(self, module: Any) -> None:
        self.module = module
        # False for a module whose operators have no float64.
        self.widens = True
        self._wide_parameters: dict[Any, Any] = {}

    def run(
        self, call: Call, exact: bool, watcher: Watcher | None = None, with_gradients: bool = False
    ) -> Run:
        """Each run starts from the same state. Raises whatever the module does."""
        widens = exact and self.widens
        watcher = watcher or Watcher()
        with contextlib.ExitStack() as stack:
            stack.enter_context(torch.set_grad_enabled(with_gradients))
            stack.enter_context(torch.random.fork_rng(devices=[]))
            stack.enter_context(_without_fast_paths())
            if widens:
                stack.enter_context(self._in_float64())
            stack.enter_context(evaluating(self.module))
            # The module may work in place.
            inputs = {
                name: (value.double() if widens and _is_float32(value) else value).clone()
                for name, value in call.tensors.items()
            }
            watcher.start(inputs)
            before = torch.default_generator.manual_seed(0).get_state()
            with _Mode(widens, watcher):
                result = Call(inputs, call.by_keyword).apply(self.module)
            return Run(named_results(result), not torch.equal(before, torch.get_rng_state()))

    @contextlib.contextmanager
    def _in_float64(self) -> Iterator[None]:
        """Not every module can be copied, so its own tensors are given other data for a while."""
        for parameter in filter(_is_float32, self.module.parameters()):
            if parameter not in self._wide_parameters:
                self._wide_parameters[parameter] = parameter.data.double()
        buffers = {b: b.data.double() for b in dense_buffers(self.module) if _is_float32(b)}
        wide = {**self._wide_parameters, **buffers}
        own = [(tensor, tensor.data) for tensor in wide]
        default = torch.get_default_dtype()
        try:
            torch.set_default_dtype(torch.float64)
            for tensor, data in wide.items():
                tensor.data = data
            yield
        finally:
            torch.set_default_dtype(default)
            for tensor, data in own:
                tensor.data = data


@contextlib.contextmanager
def _without_fast_paths() -> Iterator[None]:
    """That of nn.Transformer gives zeros at padded places. No exporter takes it."""
    was_enabled = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_enabled)
