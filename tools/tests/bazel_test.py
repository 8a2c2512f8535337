"""The script behind the rules, under the environment that Bazel gives a test."""

import json
import os
import subprocess
from pathlib import Path


def run_test(shell, *arguments, **variables):
    for folder in ["outputs", "scratch"]:
        Path(folder).mkdir(exist_ok=True)
    environment = os.environ | variables
    environment["NETPARITY_CHECK_WORKER"] = str(shell.root / os.environ["NETPARITY_CHECK_WORKER"])
    environment["TEST_UNDECLARED_OUTPUTS_DIR"] = str(Path("outputs").absolute())
    environment["TEST_TMPDIR"] = str(Path("scratch").absolute())
    script = shell.root / "netparity/run_test.sh"
    command = os.path.relpath(shell.command)
    subprocess.run([script, command, *arguments], env=environment, check=False)
    return json.loads(Path("outputs/report.json").read_text())


def test_scratch_files_go_to_the_tests_own_folder(shell):
    run_test(shell, "check", "simple_fc", "--candidate-cmd", "echo {outputs} $TMPDIR >seen")
    seen = Path("seen").read_text().split()
    assert [Path(path).is_relative_to(Path("scratch").absolute()) for path in seen] == [True, True]


def test_shards_split_the_graphs(shell):
    def counts(report):
        passes = [entry["fired"] for entry in report["passes"].values()]
        return [report["equivalent"], report["inconclusive"], *passes]

    whole = counts(run_test(shell, "fuzz", "--count", "20"))
    shards = [
        counts(
            run_test(
                shell,
                *["fuzz", "--count", "20"],
                TEST_TOTAL_SHARDS="3",
                TEST_SHARD_INDEX=str(index),
                TEST_SHARD_STATUS_FILE="status",
            )
        )
        for index in range(3)
    ]
    assert [sum(column) for column in zip(*shards, strict=True)] == whole
    assert Path("status").exists()
