load("//tools/build:cc.bzl", "np_library")

# Tested with real modules, in //python.
package(default_visibility = ["//:above_check"])

np_library(
    name = "original",
    srcs = ["original.cc"],
    hdrs = ["original.h"],
    implementation_deps = [
        "//formats:file",
        "//formats/npy",
        "//kernels/libtorch:evaluate",
        "@netparity_cc//:json",
    ],
    deps = ["//check/search:contest"],
)

np_library(
    name = "examples",
    srcs = ["examples.cc"],
    hdrs = ["examples.h"],
    deps = [
        "//check/search/sizes",
        "//graph:random",
    ],
)

np_library(
    name = "export_contest",
    srcs = ["export_contest.cc"],
    hdrs = ["export_contest.h"],
    implementation_deps = [
        "//check/search/judge:referee",
        "//kernels/libtorch:evaluate",
    ],
    deps = [":original"],
)
