load("//tools/build:cc.bzl", "np_library")

package(default_visibility = ["//:above_check"])

np_library(
    name = "questions",
    srcs = [
        "executor.cc",
        "joins.cc",
        "kernels.cc",
        "rewrites.cc",
    ],
    hdrs = [
        "executor.h",
        "joins.h",
        "kernels.h",
        "rewrites.h",
    ],
    deps = [
        ":outputs",
        ":sites",
        "//check:result",
        "//check/numerics:rounding",
        "//runtime",
    ],
)

np_library(
    name = "outputs",
    srcs = [
        "evidence.cc",
        "neighbours.cc",
        "neighbours.h",
        "outputs.cc",
    ],
    hdrs = [
        "evidence.h",
        "outputs.h",
    ],
    deps = [
        "//check:result",
        "//check/numerics:bf16",
        "//check/numerics:rounding",
        "//graph:codes",
    ],
)

np_library(
    name = "sites",
    srcs = ["sites.cc"],
    hdrs = ["sites.h"],
    visibility = ["//check:__subpackages__"],
    deps = ["//graph"],
)
