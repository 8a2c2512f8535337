load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = ["//graph:tensor"],
)

np_test(
    name = "compare_test",
    srcs = ["compare_test.cc"],
    deps = [
        ":compare",
        "//graph/testing:matchers",
    ],
)

np_library(
    name = "rounding",
    srcs = [
        "probe.cc",
        "rounding.cc",
    ],
    hdrs = [
        "probe.h",
        "rounding.h",
    ],
    visibility = ["//check:__subpackages__"],
    deps = [
        ":compare",
        "//graph:random",
        "//kernels/libtorch",
        "//kernels/libtorch:evaluate",
    ],
)

np_library(
    name = "bf16",
    srcs = ["bf16.cc"],
    hdrs = ["bf16.h"],
    deps = [
        "//check:result",
        "//kernels/libtorch:evaluate",
        "//runtime",
    ],
)

np_library(
    name = "amplifiers",
    srcs = ["amplifiers.cc"],
    hdrs = ["amplifiers.h"],
    implementation_deps = [
        ":compare",
        "//kernels/libtorch:evaluate",
    ],
    deps = ["//graph"],
)
