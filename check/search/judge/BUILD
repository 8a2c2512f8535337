load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//check:__subpackages__"])

np_library(
    name = "referee",
    srcs = [
        "export_referee.cc",
        "export_referee.h",
        "referee.cc",
        "scales.cc",
        "scales.h",
        "suspects.cc",
        "suspects.h",
    ],
    hdrs = ["referee.h"],
    implementation_deps = [
        ":noise",
        "//check/candidates:structure",
    ],
    deps = [
        "//check/questions:outputs",
        "//check/search:budget",
    ],
)

np_library(
    name = "noise",
    srcs = ["noise.cc"],
    hdrs = ["noise.h"],
    implementation_deps = [
        "//check/numerics:compare",
        "//check/numerics:rounding",
    ],
    visibility = ["//visibility:private"],
    deps = ["//kernels/libtorch:evaluate"],
)
