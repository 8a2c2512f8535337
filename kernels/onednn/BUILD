load("//tools/build:cc.bzl", "np_library")

np_library(
    name = "strided_loop",
    srcs = ["strided_loop.cc"],
    hdrs = ["strided_loop.h"],
    copts = ["-fopenmp"],
    deps = [
        "//kernels:layout",
        "@netparity_cc//:abseil",
        "@netparity_cc//:openmp",
    ],
)

np_library(
    name = "primitive",
    srcs = ["primitive.cc"],
    hdrs = ["primitive.h"],
    deps = [
        "//kernels:backend",
        "@netparity_cc//:onednn",
    ],
)

np_library(
    name = "scalar_math",
    srcs = ["scalar_math.cc"],
    hdrs = ["scalar_math.h"],
    deps = [
        ":strided_loop",
        "//graph:op",
        "@netparity_cc//:onednn",
    ],
)

np_library(
    name = "onednn",
    srcs = [
        "backend.cc",
        "careful_conv.cc",
        "careful_conv.h",
        "convolution.cc",
        "elementwise.cc",
        "gather.cc",
        "instruction_set.cc",
        "instruction_set.h",
        "kernels.h",
        "layer.cc",
        "layer.h",
        "linear.cc",
        "movement.cc",
        "normalization.cc",
        "pool.cc",
        "recurrent.cc",
        "reduction.cc",
        "typed_loops.cc",
        "winograd_conv.cc",
        "winograd_conv.h",
    ],
    copts = ["-fvect-cost-model=dynamic"],  # Lets -O2 vectorise loops of unknown length.
    implementation_deps = [
        ":primitive",
        ":scalar_math",
        ":strided_loop",
        "//kernels:backend",
        "//kernels/simd:winograd",
        "@netparity_cc//:onednn",
    ],
    visibility = ["//:above_kernels"],
    alwayslink = True,
)
