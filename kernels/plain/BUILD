load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_kernels"])

np_library(
    name = "plain",
    srcs = [
        "convolution.cc",
        "dynamic_range.cc",
        "elementwise.cc",
        "evaluate.cc",
        "gather.cc",
        "layouts.cc",
        "movement.cc",
        "pool.cc",
        "product.cc",
        "reduction.cc",
        "scalar_math.cc",
        "selection.cc",
        "sweep.cc",
        "sweep.h",
    ],
    hdrs = [
        "evaluate.h",
        "kernels.h",
        "layouts.h",
        "scalar_math.h",
    ],
    # These let -O2 vectorise loops of unknown length, and square roots.
    copts = [
        "-fvect-cost-model=dynamic",
        "-fopenmp-simd",
        "-fno-math-errno",
    ],
    implementation_deps = ["//graph:limits"],
    deps = [
        "//graph",
        "//kernels/loops",
    ],
)

np_library(
    name = "recipe",
    srcs = ["recipe.cc"],
    hdrs = ["recipe.h"],
    implementation_deps = ["//graph:text"],
    deps = [":plain"],
)

filegroup(
    name = "sources",
    srcs = glob(
        ["*"],
        exclude = ["*_test.cc"],
    ),
    visibility = ["//kernels/cpu:__pkg__"],
)

np_test(
    name = "evaluate_test",
    srcs = ["evaluate_test.cc"],
    runs_kernels = True,
    deps = [
        ":recipe",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/libtorch:for_tests",
    ],
)
