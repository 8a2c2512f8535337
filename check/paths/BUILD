load("//tools/build:cc.bzl", "np_library")

# Tested through the command, in //tools/tests.
package(default_visibility = ["//:above_check"])

np_library(
    name = "path",
    srcs = ["path.cc"],
    hdrs = ["path.h"],
    deps = ["//formats:model"],
)

np_library(
    name = "follow",
    srcs = [
        "follow.cc",
        "rival.cc",
        "rival.h",
    ],
    hdrs = ["follow.h"],
    implementation_deps = [
        "//check/numerics:rounding",
        "//graph:cutter",
        "//kernels/libtorch:evaluate",
    ],
    deps = [":path"],
)

np_library(
    name = "choices",
    srcs = ["choices.cc"],
    hdrs = ["choices.h"],
    deps = [
        ":path",
        "//check:result",
        "//runtime",
    ],
)
