load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//check:__subpackages__"])

np_library(
    name = "referee",
    srcs = [
        "export_referee.cc",
        "export_referee.h",
        "noise.cc",
        "noise.h",
        "referee.cc",
        "scales.cc",
        "scales.h",
        "suspects.cc",
        "suspects.h",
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
