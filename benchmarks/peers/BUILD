load("//tools/build:cc.bzl", "np_binary", "np_library")
load("//tools/build:python.bzl", "np_pytest", "np_python_program")

package(default_visibility = ["//benchmarks/peers:__subpackages__"])

exports_files(["workers.py"])

np_library(
    name = "own_worker_main",
    srcs = [
        "own_worker.cc",
        "peak.cc",
        "peak.h",
    ],
    copts = [
        "-O0",
        "-fopenmp",
    ],  # CLI11 is slow to compile.
    deps = [
        ":bandwidth",
        "//formats:file",
        "//formats/npy",
        "//kernels:backend",
        "//netparity:session",
        "//runtime/tuning:stopwatch",
        "@netparity_cc//:cli11",
        "@netparity_cc//:openmp",
    ],
    alwayslink = True,
)

np_library(
    name = "bandwidth",
    srcs = ["bandwidth.cc"],
    hdrs = ["bandwidth.h"],
    copts = [
        "-O3",
        "-fopenmp",
    ],
    deps = [
        "//kernels:memory",
        "//runtime/tuning:stopwatch",
        "@netparity_cc//:openmp",
    ],
)

np_binary(
    name = "own_worker",
    deps = [
        ":own_worker_main",
    ],
)

SOURCES = glob(
    ["*.py"],
    exclude = ["*_test.py"],
)

np_python_program(
    name = "peers",
    srcs = SOURCES,
    args = [
        "$(rootpath //tools:netparity)",
        "$(rootpath :own_worker)",
    ],
    data = [
        ":own_worker",
        "//python:package",
        "//tools:netparity",
        "//tools/runners:scripts",
        "@netparity_runtimes//:requirements.txt",
    ],
    module = "benchmarks.peers.main",
)

np_pytest(
    name = "peers_test",
    src = "peers_test.py",
    data = SOURCES,
)
