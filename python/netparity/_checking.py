"""One run of `netparity check`, as a report."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from netparity._command import Answerer, Workshop
from netparity._files import StoredArrays
from netparity._flags import flags_of
from netparity._report import Report, parse_report


def run_check(
    shop: Workshop, files: Sequence[str], options: Mapping[str, Any], answer: Answerer | None = None
) -> Report:
    folder = shop.new_folder()
    has_page = options.get("html") or any(w.startswith("--html") for w in options.get("args", ()))
    page = Path(options.get("html") or folder / "report.html")
    own = [f"--arrays={folder}", *([] if has_page else [f"--html={page}"])]
    found, text = shop.report(["check", *files, *flags_of(options), *own], answer)
    # Witnesses are numbered through all sizes, and the top level repeats the first of the worst.
    sizes = found.get("sizes", [found])
    worst = [size["verdict"] for size in sizes].index(found["verdict"])
    first = 1 + sum(len(size["findings"]) for size in sizes[:worst])
    witnesses = [StoredArrays(folder / str(first + i)) for i in range(len(found["findings"]))]
    html = page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    return parse_report(found, _for_python(text, shop), witnesses, html)


def _for_python(text: str, shop: Workshop) -> str:
    """Leaves out the files that are gone by the time that it is read."""
    ours = re.escape(str(shop.folder))
    text = re.sub(rf" --(arrays|html|json)='?{ours}\S*", "", text)
    text = re.sub(rf"(?m)^repeat .*{ours}.*\n", "", text)
    text = re.sub(rf"{ours}/\w+/", "", text)
    return text.replace("save it with --witness DIR", "the finding's `inputs`")
