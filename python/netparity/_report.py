from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Blame:
    # "pass", "kernel", "executor", "candidate" or "rounding".
    culprit: str
    # Of the pass or the kernel.
    name: str
    # The model's nodes.
    nodes: list[str]


@dataclass(frozen=True)
class Finding:
    # The model's nodes.
    nodes: list[str]
    # When it shows. Empty if ordinary inputs show it.
    condition: str
    # The flags that rule the condition out, or else accept the finding.
    rule_out: list[str]
    # The folder of inputs that show it, if `witness` was given.
    witness: str | None
    accepted: bool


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

    @property
    def findings(self) -> list[Finding]:
        """Every fault that was found. `blame` is the first, unless all are accepted."""
        return [
            Finding(f["nodes"], f["condition"], f["rule_out"], f.get("witness"), f["accepted"])
            for f in self.json.get("findings", [])
        ]

    def __bool__(self) -> bool:
        """So that `assert check(...)` can fail."""
        return self.verdict == "equivalent"

    def __str__(self) -> str:
        return self.text


def parse_report(json: dict[str, Any], text: str) -> Report:
    found = json.get("blame")
    blame = Blame(found["culprit"], found["name"], found["nodes"]) if found else None
    return Report(json["verdict"], json["reasons"], blame, text, json)
