"""What users stored with a release, or wrote against it, keeps working."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

RELEASE = Path("tools/tests/release_0_1").absolute()
GOLDEN = Path("equivalence_tests/testdata").absolute()
COMMANDS = [line.split(maxsplit=2) for line in (RELEASE / "commands.txt").read_text().splitlines()]
# Their keys are data, such as the names of the passes that fired.
MAPS = {"rewrites", "dims"}
# An exact result has no worst element, and which are exact depends on the processor.
OPTIONAL = {"worst"}


@pytest.fixture
def stored(shell):
    shutil.copytree(RELEASE, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    return shell


def expect_outputs(shell, model, case):
    shell.expect(0, f"run {model} --inputs {case}/inputs --outputs got")
    expected = list(Path(case, "expected").glob("*.npy"))
    assert expected
    for path in expected:
        np.testing.assert_allclose(np.load(Path("got", path.name)), np.load(path), 1e-4, 1e-4)


@pytest.mark.parametrize("graph", sorted(RELEASE.glob("graphs/*")), ids=lambda path: path.stem)
def test_graph_text(shell, graph):
    (case,) = GOLDEN.glob(f"*/{graph.stem}")
    expect_outputs(shell, graph, case)


def test_graph_text_of_the_other_operators(stored):
    expect_outputs(stored, "other_operators/graph.txt", "other_operators")


def test_a_case_repeats_its_failure(stored):
    expect_outputs(stored, "case", "case")
    command = Path("case/README.txt").read_text().splitlines()[-1]
    assert stored.report(1, command.replace("netparity", ""))["blame"]["nodes"] == ["b"]


def test_a_tuning_file_is_read_and_keeps_other_machines(stored):
    before = json.loads(Path("tuning.json").read_text())["machines"]
    printed = stored.expect(0, "inspect simple_fc --tune --tuning-file tuning.json --threads 2")
    assert "ignored" not in printed
    assert before.items() <= json.loads(Path("tuning.json").read_text())["machines"].items()


def fields(value, path=""):
    """Each field's path, with its JSON type."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in OPTIONAL or path.endswith("blame"):
                yield from fields({} if key in MAPS else inner, f"{path}.{key}")
    if isinstance(value, list):
        for inner in value:
            yield from fields(inner, f"{path}[]")
    yield path, "number" if type(value) in (int, float) else type(value).__name__


@pytest.mark.parametrize(("name", "status", "line"), COMMANDS, ids=[row[0] for row in COMMANDS])
def test_exit_status_and_json_fields(stored, name, status, line):
    if name == "bf16" and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the bf16 kernels need AVX2")
    before = json.loads(Path(f"reports/{name}.json").read_text())
    now = stored.report(int(status), line)
    assert set(fields(before)) - set(fields(now)) == set()
    assert now["schema"] == before["schema"]
