import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.peers import peer_worker, report
from benchmarks.peers.race import Entry, Race
from benchmarks.peers.workers import Worker, WorkerError

DOUBLER = """
import sys
print("noise\\nanswer 7", flush=True)
for line in sys.stdin:
    print("answer", 2 * float(line), flush=True)
"""


def summary():
    check = {"verdict": "equivalent", "flops": 1e9, "isa": "avx2", "processor": "p", "versions": {}}
    # The machine is ten times as slow in the last round.
    entries = {
        "netparity": Entry(milliseconds=[10, 10, 100]),
        "onnxruntime": Entry(milliseconds=[30, 30, 300]),
        "openvino": Entry(milliseconds=[15, 20, 200]),
        "pytorch": Entry(failure="its output is off by 1"),
    }
    return report.summarize(Race("net", check, entries, [200, 200, 20]))


def test_ratios_are_taken_within_rounds():
    engines = summary()["engines"]
    assert [engines["openvino"][key] for key in ["speedup_low", "speedup"]] == [1.5, 2]
    assert engines["netparity"]["share_of_peak"] == 0.5
    assert summary()["faster_rival"] == "openvino"


def test_the_overall_figure_is_against_the_faster_peer_of_each_model():
    other = summary() | {"model": "other"}
    other["engines"]["openvino"]["speedup"] = 0.5
    assert "mean of 2 is 1.00, and the least is 0.50 (other)" in report.overall([summary(), other])


def test_a_wrong_engine_is_named_and_not_timed():
    assert "not timed: its output is off by 1" in report.table(summary())
    assert "2.00 (1.50-2.00)" in report.table(summary())
    assert "openvino" in report.chart([summary()])


def test_a_worker_is_frozen_between_its_turns():
    worker = Worker([sys.executable, "-c", DOUBLER])
    try:
        assert (worker.first_answer, worker.take_turn(2)) == (7, 4)
        event = os.waitid(os.P_PID, worker._process.pid, os.WSTOPPED | os.WNOWAIT)
        assert event.si_code == os.CLD_STOPPED
        assert worker.peak_megabytes() > 1
    finally:
        worker.close()


def test_a_worker_that_dies_gives_its_last_words():
    with pytest.raises(WorkerError, match="exit status 1: no such model"):
        Worker([sys.executable, "-c", "exit('no such model')"])


def test_openvino_is_refused_in_bf16_only_where_it_has_none(monkeypatch, tmp_path):
    capabilities = ["FP32"]
    core = SimpleNamespace(get_property=lambda device, name: capabilities)
    monkeypatch.setitem(sys.modules, "openvino", SimpleNamespace(Core=lambda: core))
    np.savez(tmp_path / "inputs.npz", x=np.zeros(1))

    def prepare(precision):
        return peer_worker.ENGINES["openvino"](
            peer_worker.Job(tmp_path, tmp_path / "inputs.npz", 2, precision)
        )

    assert callable(prepare("f32"))
    with pytest.raises(SystemExit, match="no bf16"):
        prepare("bf16")
    capabilities.append("BF16")
    assert callable(prepare("bf16"))
