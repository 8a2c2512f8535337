load("//tools/build:python.bzl", "np_python_program")

[
    np_python_program(
        name = name,
        srcs = [name + ".py"],
        module = "tools.runners." + name,
    )
    for name in [
        "run_onnxruntime",
        "run_openvino",
    ]
]

filegroup(
    name = "scripts",
    srcs = glob(["*.py"]),
    visibility = [
        "//benchmarks/peers:__pkg__",
        "//tools/tests:__pkg__",
    ],
)

# The public rules use these in other workspaces.
exports_files(glob(["*.py"]) + ["pinned.sh"])
