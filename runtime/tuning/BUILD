load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_runtime"])

np_library(
    name = "tuning",
    srcs = [
        "tuning.cc",
        "tuning_file.cc",
    ],
    hdrs = [
        "tuning.h",
        "tuning_file.h",
    ],
    implementation_deps = [
        ":stopwatch",
        "//formats:file",
        "//graph:text",
        "//runtime:threads",
        "@netparity_cc//:json",
    ],
    deps = ["//runtime"],
)

np_library(
    name = "stopwatch",
    srcs = ["stopwatch.cc"],
    hdrs = ["stopwatch.h"],
)

np_test(
    name = "tuning_test",
    srcs = ["tuning_test.cc"],
    runs_kernels = True,
    deps = [
        ":tuning",
        "//formats:file",
        "//graph/testing:matchers",
        "//kernels/cpu",
        "//kernels/libtorch:for_tests",
        "//rewrite:passes",
        "@netparity_cc//:openmp",
    ],
)
