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

    def __bool__(self) -> bool:
        """So that `assert check(...)` can fail."""
        return self.verdict == "equivalent"

    def __str__(self) -> str:
        return self.text


def parse_report(json: dict[str, Any], text: str) -> Report:
    found = json.get("blame")
    blame = Blame(found["culprit"], found["name"], found["nodes"]) if found else None
    return Report(json["verdict"], json["reasons"], blame, text, json)
