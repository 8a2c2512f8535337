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
        "//graph",
        "@netparity_cc//:onednn",
    ],
)

# No one has to remember to raise a version: any edit to a kernel, its flags or its compiler changes
# this.
genrule(
    name = "source_digest",
    srcs = glob(["*"]) + [
        "//kernels/simd:sources",
        "//third_party/conda:cc.lock",
    ],
    outs = ["source_digest.h"],
    cmd = """digest=$$(cat $(SRCS) | sha256sum | cut -c1-16)
printf '#pragma once\\ninline constexpr const char* kSourceDigest = "%s";\\n' "$$digest" >$@""",
)

np_library(
    name = "onednn",
    srcs = [
        "attention.cc",
        "backend.cc",
        "batch_norm.cc",
        "careful_conv.cc",
        "careful_conv.h",
        "choices.cc",
        "choices.h",
        "convolution.cc",
        "elementwise.cc",
        "formula.cc",
        "gather.cc",
        "group_norm.cc",
        "instruction_set.cc",
        "instruction_set.h",
        "kernels.h",
        "layer.cc",
        "layer.h",
        "linear.cc",
        "moments.h",
        "movement.cc",
        "normalization.cc",
        "pool.cc",
        "pool_gradient.cc",
        "recurrent.cc",
        "reduction.cc",
        "simd_layer.cc",
        "simd_layer.h",
        "source_digest.h",
        "typed_loops.cc",
        "wide_average.cc",
    ],
    # These let -O2 vectorise loops of unknown length, and square roots.
    copts = [
        "-fvect-cost-model=dynamic",
        "-fopenmp-simd",
        "-fno-math-errno",
    ],
    implementation_deps = [
        ":primitive",
        ":scalar_math",
        ":strided_loop",
        "//graph:limits",
        "//kernels:backend",
        "//kernels/simd",
        "@netparity_cc//:onednn",
    ],
    visibility = ["//:above_kernels"],
    alwayslink = True,
)
