import dataclasses
import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from netparity._files import StoredArrays
from netparity._loss import Loss, parse_loss


@dataclass(frozen=True)
class Blame:
    # "pass", "kernel", "executor", "candidate" or "rounding".
    culprit: str
    # Of the pass or the kernel.
    name: str
    # The model's nodes. Against a module, they are the file's.
    nodes: list[str]
    # Against a module, as named_modules() calls it. "" is the module's own code.
    submodule: str | None = None


@dataclass(frozen=True)
class Finding:
    # As in Blame.
    nodes: list[str]
    # When it shows. Empty if ordinary inputs show it.
    condition: str
    # The flags that rule the condition out, or else accept the finding.
    rule_out: list[str]
    # The folder of inputs that show it, if `witness` was given.
    witness: str | None
    accepted: bool
    submodule: str | None = None
    # Those same inputs as NumPy arrays, by name.
    inputs: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True)
class Report:
    verdict: Literal["equivalent", "mismatch", "inconclusive"]
    # Why it is not equivalent.
    reasons: list[str]
    # Only on a mismatch.
    blame: Blame | None
    # What the command printed.
    text: str = field(repr=False)
    # Its whole JSON report.
    json: dict[str, Any] = field(repr=False)
    _witnesses: Sequence[StoredArrays] = field(default=(), repr=False, compare=False)
    _page: str = field(default="", repr=False, compare=False)

    @property
    def findings(self) -> list[Finding]:
        """Every fault that was found. `blame` is the first, unless all are accepted."""
        return [
            Finding(
                entry["nodes"],
                entry["condition"],
                entry["rule_out"],
                entry.get("witness"),
                entry["accepted"],
                entry.get("submodule"),
                self._witnesses[index] if index < len(self._witnesses) else {},
            )
            for index, entry in enumerate(self.json.get("findings", []))
        ]

    @property
    def loss(self) -> Loss | None:
        """Only for a candidate that is the model in low precision, and has no fault."""
        return parse_loss(self.json["loss"]) if "loss" in self.json else None

    def __bool__(self) -> bool:
        """So that `assert check(...)` can fail."""
        return self.verdict == "equivalent"

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        """For a notebook. The frame keeps the page's styles from the notebook's own."""
        if not self._page:
            return f"<pre>{html.escape(self.text)}</pre>"
        style = "width:100%;height:36em;border:1px solid #8884;resize:vertical"
        title = html.escape(f"netparity: {self.verdict}")
        page = html.escape(self._page)
        return f'<iframe sandbox title="{title}" style="{style}" srcdoc="{page}"></iframe>'


def parse_report(
    json: dict[str, Any], text: str, witnesses: Sequence[StoredArrays] = (), page: str = ""
) -> Report:
    found = json.get("blame")
    blame = found and Blame(found["culprit"], found["name"], found["nodes"], found.get("submodule"))
    return Report(json["verdict"], json["reasons"], blame or None, text, json, witnesses, page)


def in_doubt(report: Report, reason: str) -> Report:
    """For a report that says equivalent, but not of all that was asked."""
    text = report.text.replace("verdict    equivalent", f"verdict    inconclusive\n{'':11}{reason}")
    json = {**report.json, "verdict": "inconclusive", "reasons": [reason]}
    return dataclasses.replace(
        report, verdict="inconclusive", reasons=[reason], text=text, json=json, _page=""
    )


def with_note(report: Report, note: str) -> Report:
    json = {**report.json, "notes": [*report.json["notes"], note]}
    text = report.text.replace("\nverdict    ", f"\nnote       {note}\nverdict    ", 1)
    return dataclasses.replace(report, text=text, json=json)
