load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//check/search:__subpackages__"])

np_library(
    name = "decisions",
    srcs = ["decisions.cc"],
    hdrs = ["decisions.h"],
    implementation_deps = [
        "//check/numerics:compare",
        "//kernels/libtorch:evaluate",
    ],
    deps = ["//graph"],
)

np_library(
    name = "aim",
    srcs = ["aim.cc"],
    hdrs = ["aim.h"],
    implementation_deps = ["//kernels/libtorch:autograd"],
    deps = [
        ":decisions",
        "//check/search:budget",
        "//check/search/inputs:draws",
    ],
)
