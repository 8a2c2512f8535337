# The command as its users meet it, on ONNX files that ONNX's own package writes.

load("//tools/build:cc.bzl", "np_binary")
load("//tools/build:python.bzl", "np_pytest")

exports_files(
    ["tiny_decoder.py"],
    visibility = ["//python:__pkg__"],
)

_MORE_DATA = {
    "decoders_test.py": ["tiny_decoder.py"],
    "release_test.py": glob(["release_0_1/**"]) + ["//equivalence_tests:cases"],
    "saved_onnx_test.py": [
        ":write_generated_graphs",
        "//equivalence_tests:cases",
    ],
}

[
    np_pytest(
        name = src.removesuffix(".py"),
        src = src,
        data = [
            "conftest.py",
            "//netparity:run_test.sh",
            "//python:sources",
            "//tools:netparity",
            "//tools/runners:scripts",
        ] + _MORE_DATA.get(src, []),
        env = {"NETPARITY_COMMAND": "$(rootpath //tools:netparity)"},
        needs_torch = src == "openvino_test.py",
    )
    for src in glob(["*_test.py"])
]

np_binary(
    name = "write_generated_graphs",
    testonly = True,
    srcs = ["write_generated_graphs.cc"],
    deps = [
        "//check/generator",
        "//formats:file",
        "//formats/npy",
        "//graph:text",
    ],
)
