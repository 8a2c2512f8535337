load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_check"])

np_library(
    name = "result",
    srcs = ["result.cc"],
    hdrs = [
        "loss.h",
        "result.h",
    ],
    deps = [
        "//check/data:inputs",
        "//check/numerics:compare",
    ],
)

np_library(
    name = "check",
    srcs = ["check.cc"],
    hdrs = ["check.h"],
    implementation_deps = ["//check/numerics:amplifiers"],
    deps = ["//check/questions"],
)

np_library(
    name = "timing",
    srcs = ["timing.cc"],
    hdrs = ["timing.h"],
    deps = [
        "//kernels/libtorch:evaluate",
        "//runtime",
        "//runtime/tuning:stopwatch",
    ],
)

np_test(
    name = "check_test",
    srcs = ["check_test.cc"],
    runs_kernels = True,
    deps = [
        ":check",
        "//check/data:live_weights",
        "//graph:text",
        "//graph/testing:matchers",
        "//kernels/cpu",
        "//models",
        "//rewrite:passes",
    ],
)

np_test(
    name = "blame_test",
    srcs = ["blame_test.cc"],
    runs_kernels = True,
    deps = [
        ":check",
        "//check/data:live_weights",
        "//check/strength:injection",
        "//graph:text",
        "//kernels/cpu",
        "//models",
        "//rewrite:passes",
    ],
)

np_library(
    name = "memory_need",
    srcs = ["memory_need.cc"],
    hdrs = ["memory_need.h"],
    implementation_deps = [
        "//graph:limits",
        "//kernels/libtorch:working_memory",
    ],
    deps = ["//graph"],
)
