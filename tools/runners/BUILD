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
    srcs = glob(["run_*.py"]),
    visibility = [
        "//benchmarks/peers:__pkg__",
        "//tools/tests:__pkg__",
    ],
)
