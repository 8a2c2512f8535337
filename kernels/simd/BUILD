load("//tools/build:cc.bzl", "np_library")

# Tested through //kernels/cpu, in //equivalence_tests.
np_library(
    name = "simd",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["*-inl.h"],
    ),
    copts = [
        "-O3",
        "-fopenmp",
    ],
    implementation_deps = [
        "//kernels:memory",
        "@netparity_cc//:highway",
        "@netparity_cc//:openmp",
    ],
    textual_hdrs = ["vectors-inl.h"],
    visibility = ["//kernels/cpu:__pkg__"],
    deps = ["//graph"],
)

filegroup(
    name = "sources",
    srcs = glob(["**"]),
    visibility = ["//kernels/cpu:__pkg__"],
)
