"""What a model takes and gives, and the conversions between that and the runtime's flat arrays."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from netparity._errors import InputError

# By our name: that of NumPy or ml_dtypes, and that of ONNX.
_TYPES = {
    "f32": ("float32", "float"),
    "f64": ("float64", "double"),
    "f16": ("float16", "float16"),
    "bf16": ("bfloat16", "bfloat16"),
    "f8e4m3": ("float8_e4m3fn", "float8e4m3fn"),
    "f8e4m3fnuz": ("float8_e4m3fnuz", "float8e4m3fnuz"),
    "f8e5m2": ("float8_e5m2", "float8e5m2"),
    "f8e5m2fnuz": ("float8_e5m2fnuz", "float8e5m2fnuz"),
    "f8e8m0": ("float8_e8m0fnu", "float8e8m0"),
    "f4e2m1": ("float4_e2m1fn", "float4e2m1"),
    "bool": ("bool", "bool"),
    **{f"i{bits}": (f"int{bits}",) * 2 for bits in (2, 4, 8, 16, 32, 64)},
    **{f"u{bits}": (f"uint{bits}",) * 2 for bits in (2, 4, 8, 16, 32, 64)},
}
_SEED = "random_seed"


@dataclass(frozen=True)
class NodeArg:
    """An input or an output, as ONNX Runtime describes it."""

    name: str
    # Such as "tensor(float)".
    type: str
    # An open extent is its name, or None if it has none.
    shape: list[int | str | None]


@dataclass(frozen=True)
class Port:
    name: str
    # Empty if it is not declared.
    dtype: str
    shape: list[int | str | None] | None
    is_sequence: bool
    is_optional: bool

    def described(self) -> NodeArg:
        kind = f"tensor({_TYPES[self.dtype][1] if self.dtype else 'undefined'})"
        kind = f"seq({kind})" if self.is_sequence else kind
        shape = [] if self.is_sequence else list(self.shape or [])
        return NodeArg(self.name, f"optional({kind})" if self.is_optional else kind, shape)

    def expectation(self) -> str:
        words = f"{_TYPES[self.dtype][0]} " if self.dtype else ""
        words = f"a list of {words}arrays" if self.is_sequence else f"a {words}array"
        extents = ", ".join("?" if size is None else str(size) for size in self.shape or [])
        words = words.replace("a int", "an int").replace("a array", "an array")
        return words if self.shape is None else f"{words} of shape [{extents}]"

    def admits(self, shape: Sequence[int]) -> bool:
        return self.shape is None or (
            len(shape) == len(self.shape)
            and all(
                a == b or not isinstance(a, int) for a, b in zip(self.shape, shape, strict=True)
            )
        )


def numpy_type(dtype: str) -> Any:
    import numpy as np

    name = _TYPES[dtype][0]
    if name not in np.sctypeDict:
        # That adds its types to those that NumPy knows.
        import ml_dtypes  # noqa: F401
    return np.dtype(name)


def decoded(bits: Any, dtype: str) -> Any:
    return bits.view(numpy_type(dtype))


class Signature:
    def __init__(self, *lists: Iterable[tuple[Any, ...]]) -> None:
        # Each item of a sequence comes as the whole.
        self.inputs, self.overridable, self.outputs = (
            {entry[0]: Port(*entry) for entry in ports} for ports in lists
        )

    def takes_only_tensors(self) -> bool:
        return not any(port.is_sequence for port in self.inputs.values())

    def flattened(self, feed: Any, *, is_whole: bool = True) -> dict[str, Any]:
        """Arrays that the runtime can read where they are. Raises InputError for what is wrong."""
        if not isinstance(feed, Mapping):
            raise InputError(
                f"expected the inputs by name, as in {{{next(iter(self.inputs), 'x')!r}: array}}; "
                f"got {type(feed).__name__}"
            )
        ports = {_SEED: Port(_SEED, "i64", [], False, True), **self.inputs, **self.overridable}
        for name in feed:
            if name not in ports and self.inputs:
                raise InputError(
                    f"there is no input named {name!r}; the inputs are: {', '.join(self.inputs)}"
                )
        for name, port in self.inputs.items():
            if is_whole and feed.get(name) is None and not port.is_optional:
                raise InputError(f"the input {name} is missing; it must be {port.expectation()}")
        flat = {}
        for name, value in feed.items():
            port = ports.get(name) or Port(str(name), "", None, False, False)
            if value is None:
                continue
            if not port.is_sequence:
                flat[port.name] = _prepared(port, value)
            elif isinstance(value, list | tuple):
                flat.update({f"{name}[{i}]": _prepared(port, item) for i, item in enumerate(value)})
            else:
                raise _refusal(port, type(value).__name__)
        return flat

    def shapes_text(self, flat: Mapping[str, Any]) -> str:
        """For inputs that are right one by one, and that the model refuses together."""
        sizes: dict[str, tuple[str, int]] = {}
        for name, port in self.inputs.items():
            shape = flat[name].shape if name in flat else ()
            for symbol, size in zip(port.shape or (), shape, strict=False):
                if not isinstance(symbol, str):
                    continue
                first, usual = sizes.setdefault(symbol, (name, size))
                if size != usual:
                    return (
                        f"the input {name} has a {symbol} of {size}, expected {usual} as in {first}"
                    )
        return "the inputs were " + ", ".join(f"{x} {list(flat[x].shape)}" for x in flat)

    def gathered(self, results: Mapping[str, Any], name: str) -> Any:
        """An output that may be a sequence, or absent."""
        if name in results:
            return results[name]
        if name not in self.outputs:
            known = ", ".join(self.outputs or results)
            raise InputError(f"there is no output named {name!r}; the outputs are: {known}")
        items: list[Any] = []
        while f"{name}[{len(items)}]" in results:
            items.append(results[f"{name}[{len(items)}]"])
        port = self.outputs[name]
        return items if items or (port.is_sequence and not port.is_optional) else None


def _refusal(port: Port, got: str) -> InputError:
    return InputError(f"the input {port.name} must be {port.expectation()}, got {got}")


def _as_array(port: Port, value: Any) -> Any:
    import numpy as np

    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if "torch" in sys.modules and sys.modules["torch"].is_tensor(value):
        torch = sys.modules["torch"]
        if value.device.type != "cpu":
            raise _refusal(port, f"a tensor on {value.device}; move it to the CPU")
        if value.dtype == torch.bfloat16:
            return decoded(value.detach().view(torch.int16).numpy(), "bf16")
        return value.numpy(force=True)
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise _refusal(port, type(value).__name__)
    if not port.dtype or hasattr(value, "__array__"):
        return array
    # Python's own numbers have no width, so they take the input's.
    converted = array.astype(numpy_type(port.dtype))
    if port.dtype[0] != "f" and port.dtype != "bf16" and not np.array_equal(converted, array):
        raise _refusal(port, "numbers that it cannot hold")
    return converted


def _prepared(port: Port, value: Any) -> Any:
    import numpy as np

    try:
        array = _as_array(port, value)
    except InputError:
        raise
    except (ValueError, TypeError, RuntimeError, BufferError) as error:
        raise _refusal(port, f"a {type(value).__name__} that is no such array: {error}") from error
    names = [_TYPES[port.dtype][0]] if port.dtype else [name for name, _ in _TYPES.values()]
    if array.dtype.name not in names or (port.dtype and not port.admits(array.shape)):
        raise _refusal(port, f"{array.dtype.name} of shape {list(array.shape)}")
    array = np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])
    return array if array.dtype.type.__module__ == "numpy" else array.view(f"u{array.itemsize}")
