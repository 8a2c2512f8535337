import os
from pathlib import Path

import pytest

from benchmarks.faults import grading

COMMAND = Path(os.environ["NETPARITY_COMMAND"]).resolve()


@pytest.mark.parametrize("name", grading.PAIRS)
def test_the_verdict_is_the_truth(name, tmp_path, monkeypatch):
    monkeypatch.delenv("XML_OUTPUT_FILE", raising=False)
    pair = grading.PAIRS[name]()
    pair.confirm()
    pair.save(tmp_path)
    grade = grading.grade_netparity(COMMAND, pair, tmp_path)
    assert grade == ("passed" if pair.nodes is None else "placed")
