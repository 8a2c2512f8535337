load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//check/search:__subpackages__"])

np_library(
    name = "referee",
    srcs = [
        "noise.cc",
        "noise.h",
        "referee.cc",
        "scales.cc",
        "scales.h",
    ],
    hdrs = ["referee.h"],
    implementation_deps = [
        "//check/candidates:structure",
        "//check/numerics:rounding",
    ],
    deps = [
        "//check/questions:outputs",
        "//check/search:budget",
    ],
)
