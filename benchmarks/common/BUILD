load("//tools/build:cc.bzl", "np_library")

np_library(
    name = "common",
    srcs = [
        "answer_key.cc",
        "cuda.cc",
        "runner.cc",
        "scope.cc",
    ],
    hdrs = [
        "answer_key.h",
        "cuda.h",
        "runner.h",
        "scope.h",
    ],
    copts = ["-O1"],
    linkopts = ["-ldl"],
    visibility = ["//benchmarks:__subpackages__"],
    deps = [
        "//formats/caffe2:random_fills",
        "//kernels/cpu",
        "//kernels/libtorch",
        "//kernels/libtorch:aten",
        "//rewrite:passes",
        "//runtime:training",
    ],
)
