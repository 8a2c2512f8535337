load("//tools/build:cc.bzl", "np_library", "np_test")

package(default_visibility = ["//:above_runtime"])

np_library(
    name = "memory_plan",
    srcs = ["memory_plan.cc"],
    hdrs = ["memory_plan.h"],
    visibility = ["//visibility:private"],
    deps = ["//kernels:backend"],
)

np_library(
    name = "runtime",
    srcs = [
        "context.cc",
        "plan.cc",
        "schedule.cc",
    ],
    hdrs = [
        "context.h",
        "plan.h",
        "schedule.h",
    ],
    deps = [
        ":memory_plan",
        "//kernels:backend",
        "//kernels/libtorch",
        "//kernels/libtorch:evaluate",
        "//rewrite:pipeline",
    ],
)

np_library(
    name = "workspace",
    srcs = ["workspace.cc"],
    hdrs = ["workspace.h"],
    deps = [
        ":runtime",
        "//formats/caffe2",
    ],
)
