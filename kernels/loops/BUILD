load("//tools/build:cc.bzl", "np_library")

np_library(
    name = "loops",
    srcs = [
        "loop_kernel.cc",
        "strided_loop.cc",
    ],
    hdrs = [
        "loop_kernel.h",
        "strided_loop.h",
    ],
    copts = ["-fopenmp"],
    visibility = ["//kernels:__subpackages__"],
    deps = [
        "//kernels:backend",
        "//kernels:layout",
        "@netparity_cc//:abseil",
        "@netparity_cc//:openmp",
    ],
)

filegroup(
    name = "sources",
    srcs = glob(["*"]),
    visibility = ["//kernels/cpu:__pkg__"],
)
