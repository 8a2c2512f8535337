"""The command checks a session's plan, and the session must then give the very same bits."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from netparity import _files
from netparity._checking import run_check
from netparity._command import workshop
from netparity._errors import NetparityError
from netparity._flags import flags_of
from netparity._report import Report, in_doubt
from netparity._source import Source


def check_session(
    source: Source,
    options: Mapping[str, Any],
    tuning_file: Any,
    inputs: dict[str, Any],
    run: Callable[[dict[str, Any]], Mapping[str, Any]],
    timeout: float | None,
) -> Report:
    import numpy as np

    with workshop(timeout) as shop:
        folder = shop.new_folder()
        options = {**options, "weights": "given"}
        if tuning_file:
            # The command adds to it.
            copy = shutil.copyfile(tuning_file, folder / "tuning.json")
            options = {**options, "tune": True, "tuning_file": copy}
        model = source.for_command(folder)
        report = run_check(shop, [model, *_files.input_flags(inputs, folder)], options)
        if not report:
            return report
        if any(entry["name"] == "random_seed" for entry in report.json["inputs"]):
            inputs = {"random_seed": np.array(1), **inputs}
        outputs = folder / "outputs"
        words = [model, *_files.input_flags(inputs, folder), f"--outputs={outputs}"]
        done = shop.run(["run", *words, *flags_of(options)])
        if done.returncode != 0:
            raise NetparityError(done.stderr.strip(), done.returncode)
        checked = _files.StoredArrays(Path(outputs))
    own = run(inputs)
    for name, value in own.items():
        expected = checked.get(name)
        if expected is None or value.astype(expected.dtype).tobytes() != expected.tobytes():
            return in_doubt(
                report,
                f"this session's {name} differs from that of the kernels that were checked; "
                "make sure that the command is of the same release, and that no kernel is untuned",
            )
    return report
