load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//:above_check"])

np_library(
    name = "assumptions",
    srcs = ["assumptions.cc"],
    hdrs = ["assumptions.h"],
    copts = ["-O1"],
    implementation_deps = [
        "//formats:file",
        "@netparity_cc//:abseil",
        "@netparity_cc//:json",
    ],
    deps = ["//check/data:inputs"],
)

np_library(
    name = "bounds",
    srcs = ["bounds.cc"],
    hdrs = ["bounds.h"],
    implementation_deps = ["//kernels/libtorch:evaluate"],
    deps = ["//check/data:inputs"],
)

np_library(
    name = "domains",
    srcs = [
        "domains.cc",
        "uses.cc",
        "uses.h",
    ],
    hdrs = ["domains.h"],
    implementation_deps = [
        ":bounds",
        "//check/numerics:compare",
        "//kernels/libtorch:evaluate",
        "@netparity_cc//:abseil",
    ],
    deps = [":assumptions"],
)

np_library(
    name = "draws",
    srcs = [
        "draws.cc",
        "real_kinds.cc",
        "real_kinds.h",
    ],
    hdrs = ["draws.h"],
    deps = [":domains"],
)

np_library(
    name = "ordinary",
    srcs = ["ordinary.cc"],
    hdrs = ["ordinary.h"],
    implementation_deps = ["//kernels/libtorch:evaluate"],
    deps = [":draws"],
)

np_library(
    name = "early",
    srcs = ["early.cc"],
    hdrs = ["early.h"],
    implementation_deps = ["//check/paths:follow"],
    deps = [
        ":draws",
        "//formats:model",
    ],
)
