import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from netparity._errors import InputError, NetparityError
from netparity._flags import as_list
from netparity._ports import NodeArg, Signature, decoded
from netparity._report import Report
from netparity._self_check import check_session
from netparity._source import Source
from netparity._state import State

_PROVIDER = "CPUExecutionProvider"
# The runtime's kinds of error, as the command's exit statuses.
_STATUSES = (2, 3, 4)


class Session:
    """Loads a model once, and runs it at any shapes from any number of threads.

    It is called as ONNX Runtime's InferenceSession is. Of `sess_options`, only
    `intra_op_num_threads` counts, and the only provider is the CPU.
    """

    def __init__(
        self,
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Sequence[Any] | None = None,
        provider_options: Any = None,
        *,
        threads: int | None = None,
        precision: Literal["f32", "bf16"] = "f32",
        most_plans: int = 128,
        disabled_passes: Sequence[str] = (),
        disabled_kernels: Sequence[str] = (),
        tuning_file: str | os.PathLike[str] | None = None,
        init: str | os.PathLike[str] | None = None,
        decoder: Sequence[str] = (),
    ) -> None:
        from netparity._native import native

        if precision not in ("f32", "bf16"):
            raise ValueError(f"precision must be 'f32' or 'bf16', got {precision!r}")
        if most_plans < 1:
            raise ValueError(f"most_plans must be at least 1, got {most_plans}")
        if providers and _PROVIDER not in [p if isinstance(p, str) else p[0] for p in providers]:
            warnings.warn(f"netparity runs on the CPU, and not on {providers}", stacklevel=2)
        if threads is None:
            threads = getattr(sess_options, "intra_op_num_threads", 0) or None
        self._native = native
        self._source = Source(path_or_bytes, native.make_memory_file)
        self._init = init and Path(init).absolute()
        self._tuning_file = tuning_file and Path(tuning_file).absolute()
        passes = as_list(disabled_passes)
        try:
            self._session = native.Session(
                self._source.name,
                threads,
                most_plans,
                precision == "bf16",
                passes,
                as_list(disabled_kernels),
                self._tuning_file,
                self._init,
                as_list(decoder),
            )
        except native.Error as error:
            raise self._translated(error) from None
        self._options = {
            "threads": self._session.threads(),
            "precision": precision,
            "disable_pass": passes,
            "init": self._init,
            "decoder": as_list(decoder),
        }
        self._signature = Signature(*self._session.ports())
        self._takes_only_tensors = self._signature.takes_only_tensors()
        self._output_names = list(self._signature.outputs)
        self._last = threading.local()

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: Any = None,
    ) -> list[Any]:
        """The outputs of those names, or all of them, as NumPy arrays that are yours to keep."""
        results = self._results(input_feed)
        self._last.feed = dict(input_feed)
        if not self._output_names:
            self._output_names = self._session.output_names(self._signature.flattened(input_feed))
        names = output_names or self._output_names
        try:
            return [results[name] for name in names]
        except KeyError:
            if isinstance(names, str):
                raise InputError(f"expected a list of output names, as in [{names!r}]") from None
            return [self._signature.gathered(results, name) for name in names]

    def start(self, inputs: Mapping[str, Any] | None = None, *, capacity: int = 4096) -> State:
        """An empty sequence, for a language model with a cache.

        `inputs` are those that stay the same from step to step, such as an encoder's results. A
        sequence that outgrows `capacity` tokens moves its cache once into twice the room.
        """
        flat = self._signature.flattened(inputs or {}, is_whole=False)
        is_main = threading.get_ident() == threading.main_thread().ident
        sequence = self._call(self._session.start, flat, capacity, is_main)
        return State(self._session, sequence, self._call)

    def get_inputs(self) -> list[NodeArg]:
        return [port.described() for port in self._declared().inputs.values()]

    def get_outputs(self) -> list[NodeArg]:
        return [port.described() for port in self._declared().outputs.values()]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [port.described() for port in self._signature.overridable.values()]

    def get_providers(self) -> list[str]:
        return [_PROVIDER]

    @property
    def threads(self) -> int:
        """How many each run uses."""
        return int(self._session.threads())

    def check(
        self, input_feed: Mapping[str, Any] | None = None, *, timeout: float | None = None
    ) -> Report:
        """Checks this session on those inputs, or else on the last that this thread gave it."""
        feed = getattr(self._last, "feed", None) if input_feed is None else input_feed
        if feed is None:
            raise InputError("this thread has not run the session yet, so give `check` the inputs")
        inputs = self._signature.flattened(feed)
        return check_session(
            self._source, self._options, self._tuning_file, inputs, self._flat_results, timeout
        )

    def _results(self, feed: Mapping[str, Any]) -> Any:
        if self._takes_only_tensors and type(feed) is dict:
            # Only the main thread handles signals.
            is_main = threading.get_ident() == threading.main_thread().ident
            try:
                results = self._session.run(feed, False, is_main, decoded)
            except self._native.Error as error:
                raise self._translated(error, self._signature.flattened(feed)) from None
            if results is not None:
                return results
        return self._flat_results(self._signature.flattened(feed))

    def _flat_results(self, flat: dict[str, Any]) -> Any:
        is_main = threading.get_ident() == threading.main_thread().ident
        try:
            return self._session.run(flat, True, is_main, decoded)
        except self._native.Error as error:
            raise self._translated(error, flat) from None

    def _call(self, function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except self._native.Error as error:
            translated = self._translated(error)
            raise (InputError(str(translated)) if translated.status == 2 else translated) from None

    def _translated(self, error: Any, flat: Mapping[str, Any] | None = None) -> NetparityError:
        message = self._source.for_user(error.args[0].decode(errors="replace"))
        status = _STATUSES[error.args[1]]
        if flat is None or status != 2:
            return NetparityError(message, status)
        if "the input " not in message:
            message = f"{self._signature.shapes_text(flat)}: {message}"
        return InputError(message)

    def _declared(self) -> Signature:
        """Only ONNX declares both its inputs and its outputs."""
        if self._signature.outputs:
            return self._signature
        try:
            return Signature(*self._native.ports_at_default_sizes(self._source.name, self._init))
        except self._native.Error as error:
            raise self._translated(error) from None
