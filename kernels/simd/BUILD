load("//tools/build:cc.bzl", "np_library")

# Tested through the oneDNN backend, in //equivalence_tests.
np_library(
    name = "winograd",
    srcs = [
        "winograd.cc",
        "winograd_phases.cc",
        "winograd_phases.h",
    ],
    hdrs = ["winograd.h"],
    copts = [
        "-O3",
        "-fopenmp",
    ],
    implementation_deps = [
        "@netparity_cc//:highway",
        "@netparity_cc//:openmp",
    ],
    visibility = ["//kernels/onednn:__pkg__"],
    deps = ["//graph:tensor"],
)
