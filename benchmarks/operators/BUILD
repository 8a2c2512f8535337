load("//tools/build:cc.bzl", "np_binary", "np_library", "np_test")

np_library(
    name = "configs",
    srcs = ["configs.cc"],
    hdrs = ["configs.h"],
    copts = ["-O0"],
    deps = ["//graph:error"],
)

np_library(
    name = "definition",
    srcs = ["definition.cc"],
    hdrs = ["definition.h"],
    copts = ["-O0"],
    deps = [
        ":configs",
        "//graph",
    ],
)

np_library(
    name = "definitions",
    srcs = glob(["definitions/*.cc"]),
    copts = ["-O0"],
    deps = [":definition"],
    alwayslink = True,
)

np_library(
    name = "subject",
    srcs = ["subject.cc"],
    hdrs = ["subject.h"],
    copts = ["-O0"],
    deps = [
        ":definition",
        "//benchmarks/common",
        "//check/data:inputs",
        "//rewrite/gradients",
    ],
)

np_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    copts = ["-O0"],
    deps = [
        ":definition",
        "@netparity_cc//:cli11",
    ],
)

np_binary(
    name = "operators",
    srcs = [
        "main.cc",
        "printer.cc",
        "printer.h",
    ],
    deps = [
        ":definitions",
        ":flags",
        ":subject",
        "@netparity_cc//:benchmark",
    ],
)

np_test(
    name = "operators_test",
    size = "medium",
    srcs = ["operators_test.cc"],
    runs_kernels = True,
    deps = [
        ":definitions",
        ":flags",
        ":subject",
    ],
)
