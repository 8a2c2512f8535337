load("//tools/build:cc.bzl", "np_binary", "np_library", "np_test")
load("//tools/build:python.bzl", "np_python_program")
load("//tools/build:shell.bzl", "kernel_sh_test")
load("//tools/package:archive.bzl", "relocatable_archive")

exports_files([
    "bazel",
    "bazel.lock",
])

np_library(
    name = "everything",
    deps = [
        "//kernels/cpu",
        "//kernels/nnpack",
        "//rewrite:passes",
        "//tools/cli:main",
    ],
)

np_binary(
    name = "netparity",
    visibility = ["//visibility:public"],
    deps = [":everything"],
)

np_binary(
    name = "relocatable",
    linkopts = ["-Wl,-rpath,$$ORIGIN/../lib"],
    deps = [":everything"],
)

relocatable_archive(
    name = "package",
    out = "netparity-linux-x86_64.tar.gz",
    binary = ":relocatable",
    extras = [
        "//:manual",
        "@netparity_cc//:licences",
        "@netparity_onnx//:licences",
    ],
    visibility = ["//visibility:public"],
)

kernel_sh_test(
    name = "package_test",
    size = "medium",
    srcs = ["//tools/package:package_test.sh"],
    args = ["$(rootpath :package)"],
    data = [
        ":package",
    ],
)

np_python_program(
    name = "compile_commands",
    srcs = ["compile_commands.py"],
    module = "tools.compile_commands",
    python = "@netparity_lint//:env/bin/python3.11",
)

np_test(
    name = "netparity_test",
    size = "medium",
    srcs = ["netparity_test.cc"],
    data = [":netparity"],
    runs_kernels = True,
    deps = [
        "//formats:file",
        "//formats/npy",
        "//graph/testing:matchers",
        "@netparity_cc//:json",
    ],
)
