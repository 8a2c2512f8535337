load("//tools/build:cc.bzl", "np_library")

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
