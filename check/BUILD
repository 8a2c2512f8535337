load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        "//graph",
        "//graph:random",
    ],
)

np_library(
    name = "live_weights",
    srcs = ["live_weights.cc"],
    hdrs = ["live_weights.h"],
    deps = [
        "//graph:random",
        "//kernels/libtorch:evaluate",
    ],
)

np_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = ["//graph:tensor"],
)

np_library(
    name = "check",
    srcs = [
        "check.cc",
        "evidence.cc",
        "evidence.h",
    ],
    hdrs = ["check.h"],
    deps = [
        ":compare",
        ":inputs",
        "//runtime",
    ],
)

np_library(
    name = "timing",
    srcs = ["timing.cc"],
    hdrs = ["timing.h"],
    deps = ["//runtime"],
)

np_test(
    name = "compare_test",
    srcs = ["compare_test.cc"],
    deps = [
        ":compare",
        "//graph/testing:matchers",
    ],
)

np_test(
    name = "check_test",
    srcs = ["check_test.cc"],
    runs_kernels = True,
    deps = [
        ":check",
        ":live_weights",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/onednn",
        "//models",
        "//rewrite:passes",
    ],
)
