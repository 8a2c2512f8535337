# Hunts in the newest releases of other people's tools. docs/hunts.md says how to run and read them.

load("//netparity:defs.bzl", "netparity_fuzz_test", "netparity_models_test")
load("//tools/runners:tools.bzl", "TOOLS")

[
    netparity_fuzz_test(
        name = name,
        size = "enormous",
        backends = ["libtorch"],
        count = count,
        fails_on_findings = False,
        shard_count = 4,
        tags = ["manual"],
        tool = tool,
    )
    for name, tool, count in [(tool, tool, 4000) for tool in TOOLS] + [("sample", "optimize_onnxruntime", 400)]
]

test_suite(
    name = "hunts",
    tags = ["manual"],
    tests = [tool + "_libtorch" for tool in TOOLS],
)

# The rules themselves, on an optimiser that only copies.
netparity_models_test(
    name = "models_test",
    size = "small",
    backends = ["libtorch"],
    models = glob(["testdata/*.onnxtxt"]),
    optimizer_cmd = "cp '{model}' {optimized}",
)
